package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.Times;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.row.ValueType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one of Connect's schemas are mirrored, by its logical type.
 *
 * @param plain makes a value into a Boolean, Number, String or byte array of the mirrored type, or
 *     an {@link Inexact} one
 */
record ConnectType(ValueType mirrored, UnaryOperator<Object> plain) {
  private static final String CONNECT = "org.apache.kafka.connect.data.";
  private static final String TIME = "io.debezium.time.";
  private static final String INFINITE = "infinity became the first or last of the years 1 to 9999";
  private static final long NANOS_PER_MICRO = 1000;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  /** Debezium's numbers for PostgreSQL's infinite timestamps, in whatever unit. */
  private static final long INFINITY = 9_223_372_036_825_200_000L;

  private static final long MINUS_INFINITY = -9_223_372_036_832_400_000L;

  /** A value that its column cannot hold, and what it becomes. */
  record Inexact(@Nullable Object value, String original, String reason) {}

  private static ConnectType of(Kind kind, UnaryOperator<Object> plain) {
    return new ConnectType(ValueType.of(kind), plain);
  }

  /** SQL Server's and Oracle's times with a zone may be finer than Iceberg's, so they stay text. */
  static ConnectType of(Schema schema, String connector) {
    return switch (String.valueOf(schema.name())) {
      case CONNECT + "Decimal" -> decimal(schema);
      case "io.debezium.data.VariableScaleDecimal" ->
          of(Kind.STRING, value -> variableScale((Struct) value).toPlainString());
      case CONNECT + "Date" ->
          of(Kind.DATE, value -> Math.floorDiv(millis(value), Times.MICROS_PER_DAY / 1000));
      case CONNECT + "Timestamp" -> of(Kind.TIMESTAMP, value -> timestamp(millis(value), 1000));
      case CONNECT + "Time" -> of(Kind.STRING, value -> time(millis(value) * 1_000_000));
      case TIME + "Date" -> of(Kind.DATE, value -> value);
      case TIME + "Timestamp" -> of(Kind.TIMESTAMP, value -> timestamp((Long) value, 1000));
      case TIME + "MicroTimestamp" -> of(Kind.TIMESTAMP, value -> timestamp((Long) value, 1));
      case TIME + "NanoTimestamp" -> of(Kind.STRING, value -> nanoTimestamp((Long) value));
      case TIME + "Time" ->
          of(Kind.STRING, value -> time(((Number) value).longValue() * 1_000_000));
      case TIME + "MicroTime" -> of(Kind.STRING, value -> time((Long) value * NANOS_PER_MICRO));
      case TIME + "NanoTime" -> of(Kind.STRING, value -> time((Long) value));
      case TIME + "ZonedTimestamp" ->
          connector.matches("sqlserver|oracle")
              ? physical(schema, connector)
              : of(Kind.TIMESTAMPTZ, value -> zoned((String) value));
      default -> physical(schema, connector);
    };
  }

  private static ConnectType physical(Schema schema, String connector) {
    return switch (schema.type()) {
      case INT8, INT16, INT32 -> of(Kind.INT, value -> value);
      case INT64 -> of(Kind.LONG, value -> value);
      case FLOAT32 -> of(Kind.FLOAT, value -> value);
      case FLOAT64 -> of(Kind.DOUBLE, value -> value);
      case BOOLEAN -> of(Kind.BOOLEAN, value -> value);
      case STRING -> of(Kind.STRING, value -> value);
      case BYTES -> of(Kind.BINARY, ConnectType::bytes);
      case ARRAY, MAP, STRUCT -> {
        if (schema.type() == Schema.Type.ARRAY
            && schema.valueSchema().type() != Schema.Type.ARRAY) {
          ConnectType element = of(schema.valueSchema(), connector);
          yield new ConnectType(element.mirrored.asList(), element.plain);
        }
        yield of(Kind.STRING, value -> NestedJson.of(schema, value));
      }
    };
  }

  private static long millis(Object date) {
    return ((Date) date).toInstant().toEpochMilli();
  }

  static byte[] bytes(Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return (byte[]) value;
  }

  /** Without a precision it is an unsigned 64-bit number, or money. */
  private static ConnectType decimal(Schema schema) {
    int scale = Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD));
    String given = schema.parameters().get("connect.decimal.precision");
    int precision =
        given == null
            ? ValueType.MAX_PRECISION
            : Math.max(Integer.parseInt(given) - Math.min(scale, 0), scale);
    if (precision < 1 || precision > ValueType.MAX_PRECISION || scale > precision) {
      return of(Kind.STRING, value -> ((BigDecimal) value).toPlainString());
    }
    return new ConnectType(
        ValueType.decimal(precision, Math.max(scale, 0)),
        value -> {
          BigDecimal exact = (BigDecimal) value;
          BigDecimal scaled = exact.setScale(Math.max(scale, 0), RoundingMode.DOWN);
          return scaled.precision() <= precision && scaled.compareTo(exact) == 0
              ? scaled
              : new Inexact(
                  null,
                  exact.toPlainString(),
                  "it has more digits than its schema says, so it became NULL");
        });
  }

  static BigDecimal variableScale(Struct value) {
    return new BigDecimal(new BigInteger(value.getBytes("value")), value.getInt32("scale"));
  }

  private static Object timestamp(long value, long microsPerUnit) {
    if (value >= INFINITY || value <= MINUS_INFINITY) {
      return infinity(value > 0);
    }
    return Math.abs(value) <= Long.MAX_VALUE / microsPerUnit
        ? value * microsPerUnit
        : new Inexact(
            null, value + " ms", "a timestamp ends in the year 294247, so it became NULL");
  }

  private static Inexact infinity(boolean positive) {
    return new Inexact(
        positive ? Times.LAST_INSTANT : Times.FIRST_INSTANT,
        positive ? "infinity" : "-infinity",
        INFINITE);
  }

  private static Object zoned(String text) {
    if (text.endsWith("infinity")) {
      return infinity(!text.startsWith("-"));
    }
    try {
      Instant instant = OffsetDateTime.parse(text).toInstant();
      long micros =
          Math.addExact(
              Math.multiplyExact(instant.getEpochSecond(), Times.MICROS_PER_SECOND),
              instant.getNano() / NANOS_PER_MICRO);
      return instant.getNano() % NANOS_PER_MICRO == 0
          ? micros
          : new Inexact(
              micros, text, "a timestamp has six digits of fraction, so the rest were cut");
    } catch (DateTimeException | ArithmeticException e) {
      return new Inexact(null, text, "it is no timestamp that Iceberg can hold, so it became NULL");
    }
  }

  private static String nanoTimestamp(long nanos) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
        LocalDateTime.ofInstant(Instant.EPOCH.plusNanos(nanos), ZoneOffset.UTC));
  }

  /** MySQL's times may be negative, and longer than a day. */
  private static String time(long nanos) {
    long seconds = Math.abs(nanos) / NANOS_PER_SECOND;
    String fraction =
        BigDecimal.valueOf(Math.abs(nanos) % NANOS_PER_SECOND, 9)
            .stripTrailingZeros()
            .toPlainString();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d%s",
        nanos < 0 ? "-" : "",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        fraction.substring(1));
  }

  /**
   * Adds a value's cell, in a column whose type may be wider than {@link #mirrored}.
   *
   * @return what the value had to become, if it is not exact
   */
  @Nullable Inexact write(Object value, ValueType column, RowBuilder out) {
    if (!column.list()) {
      return writeScalar(plain.apply(value), column, out);
    }
    Inexact changed = null;
    int list = out.beginList();
    for (Object element : (List<?>) value) {
      Inexact inexact = writeScalar(element == null ? null : plain.apply(element), column, out);
      changed = inexact == null ? changed : inexact;
    }
    out.endList(list);
    return changed;
  }

  private static @Nullable Inexact writeScalar(
      @Nullable Object value, ValueType column, RowBuilder out) {
    if (value == null) {
      out.nullValue();
    } else if (value instanceof Inexact inexact) {
      writeScalar(inexact.value(), column, out);
      return inexact;
    } else {
      switch (column.kind()) {
        case STRING -> out.text((String) value);
        case BOOLEAN -> out.number((Boolean) value ? 1 : 0);
        case FLOAT, DOUBLE -> out.real(((Number) value).doubleValue());
        case DECIMAL -> out.decimal(((BigDecimal) value).unscaledValue(), column);
        case BINARY -> out.bytes((byte[]) value, 0, ((byte[]) value).length);
        case INT, LONG, DATE, TIMESTAMP, TIMESTAMPTZ -> out.number(((Number) value).longValue());
      }
    }
    return null;
  }
}
