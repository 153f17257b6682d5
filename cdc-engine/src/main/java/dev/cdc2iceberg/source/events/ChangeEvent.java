package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * One of Debezium's change events. A MongoDB document is made to look like a row of two columns.
 */
public final class ChangeEvent {
  /** The header of the delete that a change of key begins with. */
  private static final String NEW_KEY_HEADER = "__debezium.newkey";

  /** The header of the insert that a change of key ends with. */
  private static final String OLD_KEY_HEADER = "__debezium.oldkey";

  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final Pattern NO_CHANGE =
      Pattern.compile(
          ".*\\.(Heartbeat|SchemaChangeValue|TransactionMetadataValue|MessageValue|Notification)");
  private static final Schema DOCUMENT_KEY =
      SchemaBuilder.struct().field("_id", Schema.STRING_SCHEMA).build();
  private static final Schema DOCUMENT =
      SchemaBuilder.struct()
          .field("_id", Schema.STRING_SCHEMA)
          .field("document", Schema.OPTIONAL_STRING_SCHEMA)
          .build();

  /** In the order that events of one place come in. */
  enum Op {
    TRUNCATE,
    DELETE,
    UPDATE,
    INSERT
  }

  /** A row's part in a snapshot of a whole table, in the order that they come in. */
  enum Snapshot {
    FIRST,
    MIDDLE,
    LAST,
    NONE
  }

  final Op op;
  final Snapshot snapshot;
  final String connector;
  final Schema rowSchema;
  final @Nullable Struct key;
  final @Nullable Struct before;
  final @Nullable Struct after;

  /** Null for a snapshot's row, or if it is not known. */
  final @Nullable LogPlace place;

  /** When the connector made the event, in nanoseconds. */
  final long sentAt;

  /** Whether it is half of a change of key. */
  final boolean movesKey;

  private final TableName table;
  private final Instant time;
  private final String transaction;
  private final boolean inTransaction;
  private final boolean read;

  /**
   * Reads an envelope.
   *
   * @param movesKey whether it has either of the headers of a change of key
   * @throws DataException if it is malformed
   */
  public ChangeEvent(@Nullable Object key, Struct envelope, boolean movesKey) {
    Struct source = required(envelope, "source", Struct.class);
    String letter = required(envelope, "op", String.class);
    this.movesKey = movesKey;
    read = letter.equals("r");
    op =
        switch (letter) {
          case "c", "r" -> Op.INSERT;
          case "u" -> Op.UPDATE;
          case "d" -> Op.DELETE;
          case "t" -> Op.TRUNCATE;
          default -> throw new DataException("its op is unknown");
        };
    snapshot =
        switch (read ? String.valueOf(field(source, "snapshot")) : "") {
          case "first", "first_in_data_collection" -> Snapshot.FIRST;
          case "last", "last_in_data_collection" -> Snapshot.LAST;
          case "true" -> Snapshot.MIDDLE;
          default -> Snapshot.NONE;
        };
    connector = String.valueOf(field(source, "connector"));
    table =
        new TableName(
            first(source, "schema", "db", "keyspace"), first(source, "table", "collection"));
    if (table.table().isEmpty() || table.schema().isEmpty()) {
      throw new DataException("its source block names no table");
    }
    place = read ? null : LogPlace.of(connector, source);
    sentAt = nanos(envelope);
    long committedAt = nanos(source);
    time = Instant.EPOCH.plusNanos(committedAt == 0 ? sentAt : committedAt);
    Object block = field(envelope, "transaction");
    inTransaction = block != null;
    // PostgreSQL's transaction block has another id for each row.
    String known = first(source, "txId", "gtid", "commit_lsn");
    transaction =
        known.isEmpty() && block instanceof Struct metadata ? first(metadata, "id") : known;
    if (op != Op.TRUNCATE && key != null && !(key instanceof Struct)) {
      throw new DataException("its key is not a struct");
    }
    Struct keyStruct = key instanceof Struct struct ? struct : null;
    Field row = envelope.schema().field("after");
    if (row != null && row.schema().type() == Schema.Type.STRUCT) {
      this.rowSchema = row.schema();
      this.key = keyStruct;
      this.before = field(envelope, "before") instanceof Struct struct ? struct : null;
      this.after =
          op == Op.INSERT || op == Op.UPDATE ? required(envelope, "after", Struct.class) : null;
    } else if (keyStruct != null && op != Op.TRUNCATE) {
      String id = required(keyStruct, "id", String.class);
      this.rowSchema = DOCUMENT;
      this.key = new Struct(DOCUMENT_KEY).put("_id", id);
      this.before = null;
      this.after =
          op == Op.DELETE
              ? null
              : new Struct(DOCUMENT).put("_id", id).put("document", document(envelope));
    } else if (op == Op.TRUNCATE) {
      this.rowSchema = DOCUMENT;
      this.key = null;
      this.before = null;
      this.after = null;
    } else {
      throw new DataException("it has neither a row nor a document's key");
    }
  }

  private static String document(Struct envelope) {
    if (field(envelope, "after") instanceof String json) {
      return json;
    }
    throw new DataException(
        "it has no document: either that was deleted since, or capture.mode is not change_streams_update_full");
  }

  /** Whether a value is one of Debezium's that change no table, such as a heartbeat. */
  public static boolean changesNothing(Struct value) {
    return value.schema().field("after") == null
        && NO_CHANGE.matcher(String.valueOf(value.schema().name())).matches();
  }

  /** Whether a record with these headers is half of a change of key. */
  public static boolean movesKey(Predicate<String> hasHeader) {
    return hasHeader.test(NEW_KEY_HEADER) || hasHeader.test(OLD_KEY_HEADER);
  }

  /** Fails unless the value is a whole envelope, and not a row that a transform took out of one. */
  public static Struct envelope(Object value) {
    if (value instanceof Struct struct
        && struct.schema().field("op") != null
        && struct.schema().field("source") != null) {
      return struct;
    }
    throw new UnfitEventException(
        "its records are not Debezium's change events, with op, source and after",
        "Remove any transform that flattens them, such as ExtractNewRecordState.");
  }

  /** A field's value, and never its default; null if there is no such field. */
  public static @Nullable Object field(Struct struct, String name) {
    return struct.schema().field(name) == null ? null : struct.getWithoutDefault(name);
  }

  private static <T> T required(Struct struct, String name, Class<T> type) {
    Object value = field(struct, name);
    if (!type.isInstance(value)) {
      throw new DataException("it lacks its " + name);
    }
    return type.cast(value);
  }

  private static String first(Struct struct, String... names) {
    for (String name : names) {
      String value = Objects.toString(field(struct, name), "");
      if (!value.isEmpty()) {
        return value;
      }
    }
    return "";
  }

  private static long nanos(Struct timed) {
    return field(timed, "ts_ns") instanceof Long nanos
        ? nanos
        : field(timed, "ts_ms") instanceof Long millis ? millis * NANOS_PER_MILLI : 0;
  }

  public TableName table() {
    return table;
  }

  /** Its transaction, whose id is empty if the connector gives none. */
  public Change.Begin begin() {
    return new Change.Begin(transaction, time);
  }

  Instant time() {
    return time;
  }

  public boolean ofSnapshot() {
    return snapshot != Snapshot.NONE;
  }

  public boolean truncates() {
    return op == Op.TRUNCATE;
  }

  /** Whether the connector will report the end of its transaction. The binlog has none for DDL. */
  public boolean awaitsEnd() {
    return inTransaction && !read && !(op == Op.TRUNCATE && connector.matches("mysql|mariadb"));
  }

  /** Whether {@link #sentAt} is finer than a millisecond, and so tells two events apart. */
  boolean finelyTimed() {
    return sentAt % NANOS_PER_MILLI != 0;
  }

  /** Whether another change of the same place may have the same values. */
  boolean mayHaveTwin() {
    return switch (connector) {
      case "postgresql" -> key == null && op == Op.INSERT;
      case "oracle", "mongodb" -> true;
      default -> false;
    };
  }

  /**
   * Whether it happened before another event of its table, which was read from another partition.
   */
  public boolean precedes(ChangeEvent other) {
    int order =
        place != null && other.place != null && place.comparableTo(other.place)
            ? place.compareTo(other.place)
            : 0;
    if (order == 0) {
      order = Long.compare(sentAt, other.sentAt);
    }
    if (order == 0) {
      order =
          ofSnapshot() || other.ofSnapshot()
              ? snapshot.compareTo(other.snapshot)
              : op.compareTo(other.op);
    }
    return order < 0;
  }
}
