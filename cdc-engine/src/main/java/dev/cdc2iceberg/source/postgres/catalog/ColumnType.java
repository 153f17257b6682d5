package dev.cdc2iceberg.source.postgres.catalog;

import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.row.ValueType.Kind;
import dev.cdc2iceberg.source.SourceType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column's type with domains and arrays resolved to their base type.
 *
 * @param base the oid of the base type
 * @param delimiter between an array's elements
 * @param parts the enum labels and composite fields within it, which decide how values print
 * @param labelled whether the base type is an enum
 * @param labelVersions each label's oid and the transaction that wrote it, which shows a label that
 *     was renamed and renamed back
 * @param declared the base type, if its oid does not say all: money, or an extension's type
 */
public record ColumnType(
    long base,
    ValueType mirrored,
    char delimiter,
    List<String> parts,
    boolean labelled,
    List<String> labelVersions,
    @Nullable SourceType declared) {
  private static final int BOOL = 16;
  private static final int BYTEA = 17;
  private static final int INT8 = 20;
  private static final int INT2 = 21;
  private static final int INT4 = 23;
  static final int TEXT = 25;
  static final int JSON = 114;
  private static final int FLOAT4 = 700;
  private static final int FLOAT8 = 701;
  static final int BPCHAR = 1042;
  static final int VARCHAR = 1043;
  private static final int DATE = 1082;
  private static final int TIMESTAMP = 1114;
  private static final int TIMESTAMPTZ = 1184;
  private static final int NUMERIC = 1700;
  static final int UUID = 2950;
  static final int JSONB = 3802;

  /** The types whose oids are the same on every server. */
  private static final Map<Long, String> BUILT_IN =
      Stream.of(
              """
              16=boolean 17=bytea 19=name 20=bigint 21=smallint 23=integer 25=text 26=oid 114=json 142=xml
              600=point 650=cidr 700=real 701=double_precision 790=money 829=macaddr 869=inet 1042=char
              1043=varchar 1082=date 1083=time 1114=timestamp 1184=timestamptz 1186=interval 1266=timetz
              1560=bit 1562=varbit 1700=numeric 2950=uuid 3614=tsvector 3802=jsonb"""
                  .split("\\s"))
          .map(pair -> pair.replace('_', ' ').split("=", 2))
          .collect(Collectors.toMap(pair -> Long.valueOf(pair[0]), pair -> pair[1]));

  /** Names it for rules, given the column's modifier. */
  SourceType sourceType(int modifier) {
    String name = declared != null ? declared.name() : labelled ? "enum" : BUILT_IN.get(base);
    if (name == null) {
      return SourceType.UNKNOWN;
    }
    if (base == NUMERIC && modifier >= 0) {
      name += "(" + precisionOf(modifier) + "," + scaleOf(modifier) + ")";
    } else if (mirrored.kind() == Kind.DECIMAL) {
      name += "(" + mirrored.precision() + "," + mirrored.scale() + ")";
    }
    return new SourceType(
        mirrored.list() ? name + "[]" : name, declared == null ? 0 : declared.moneyScale());
  }

  private static int precisionOf(int modifier) {
    return (modifier - 4) >> 16;
  }

  private static int scaleOf(int modifier) {
    return (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400;
  }

  static ValueType mirrorOf(long base, int modifier) {
    return switch ((int) base) {
      case BOOL -> ValueType.of(Kind.BOOLEAN);
      case BYTEA -> ValueType.of(Kind.BINARY);
      case INT2, INT4 -> ValueType.of(Kind.INT);
      case INT8 -> ValueType.of(Kind.LONG);
      case FLOAT4 -> ValueType.of(Kind.FLOAT);
      case FLOAT8 -> ValueType.of(Kind.DOUBLE);
      case DATE -> ValueType.of(Kind.DATE);
      case TIMESTAMP -> ValueType.of(Kind.TIMESTAMP);
      case TIMESTAMPTZ -> ValueType.of(Kind.TIMESTAMPTZ);
      case NUMERIC -> numeric(modifier);
      default -> ValueType.of(Kind.STRING);
    };
  }

  /** Postgres 15 allows a scale below zero or above the precision; Iceberg allows neither. */
  private static ValueType numeric(int modifier) {
    int precision = precisionOf(modifier);
    int scale = scaleOf(modifier);
    int digits = Math.max(precision - Math.min(scale, 0), scale);
    return precision < 0 || digits > ValueType.MAX_PRECISION
        ? ValueType.of(Kind.STRING)
        : ValueType.decimal(digits, Math.max(scale, 0));
  }

  /** Whether stored values, left as they are, mean and print the same under the next type. */
  public boolean keepsValuesAs(ColumnType next) {
    return (base == next.base || (plainText() && next.plainText()))
        && mirrored.widensTo(next.mirrored)
        && new HashSet<>(next.parts).containsAll(parts)
        && new HashSet<>(next.labelVersions).containsAll(labelVersions)
        && !gainsUncheckedLabels(next);
  }

  /**
   * Whether an enum inside a range or a composite has new labels. The stream does not look into
   * such values, so it would not notice a label that was added, written and then renamed.
   */
  private boolean gainsUncheckedLabels(ColumnType next) {
    return !labelled
        && !labelVersions.isEmpty()
        && next.labelVersions.size() > labelVersions.size();
  }

  /** An enum's label, before and after {@code RENAME VALUE}. */
  record Renaming(String from, String to) {}

  /**
   * The label that the next type has renamed, if that is all that was done to this enum. Its old
   * name then never stood for another label, whenever a row was written. With a second label
   * renamed or added, it may have for a while.
   */
  Optional<Renaming> renamingTo(ColumnType next) {
    if (!labelled
        || mirrored.list()
        || base != next.base
        || !mirrored.equals(next.mirrored)
        || labelVersions.size() != next.labelVersions.size()
        || labelVersions.stream()
                .filter(Predicate.not(Set.copyOf(next.labelVersions)::contains))
                .count()
            != 1) {
      return Optional.empty();
    }
    Set<String> before = labels();
    Set<String> after = next.labels();
    return before.stream()
        .filter(label -> !after.contains(label))
        .findFirst()
        .flatMap(
            from ->
                after.stream()
                    .filter(label -> !before.contains(label))
                    .findFirst()
                    .map(to -> new Renaming(from, to)));
  }

  /** The labels of an enum or of an array's enum; none for any other type. */
  public Set<String> labels() {
    return labelled
        ? parts.stream()
            .map(part -> part.substring(part.indexOf('=') + 1))
            .collect(Collectors.toSet())
        : Set.of();
  }

  /** Whether it is one number in the mirror, which sorts as the source's values do. */
  boolean ordered() {
    return !mirrored.list()
        && switch (mirrored.kind()) {
          case INT, LONG, DATE, TIMESTAMP, TIMESTAMPTZ -> true;
          default -> false;
        };
  }

  /** Whether values that are equal at the source are equal in the mirror, and stay so. */
  boolean comparable() {
    return ordered() || (!mirrored.list() && (plainText() || base == BOOL || base == UUID));
  }

  private boolean plainText() {
    return base == TEXT || base == VARCHAR;
  }
}
