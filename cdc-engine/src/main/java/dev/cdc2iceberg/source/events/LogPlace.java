package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Where in its database's log an event comes from. A connector sends a table's events in this
 * order, and gives an event the same place when it sends it again. Several may share one.
 *
 * @param origin places of different origins cannot be compared
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({"origin", "order"})
@SuppressWarnings("ArrayRecordComponent") // It is compared with compareTo.
record LogPlace(String origin, long[] order) implements Comparable<LogPlace> {
  /** Null if the connector is unknown, or the source block lacks its position. */
  static @Nullable LogPlace of(String connector, Struct source) {
    return switch (connector) {
      // Rows' LSNs are out of order across transactions. This pairs each with the commit before.
      case "postgresql" -> of(source, "", 10, "sequence");
      case "mysql", "mariadb" -> of(source, "server_id", 10, "file", "pos", "row");
      case "sqlserver" -> of(source, "", 16, "commit_lsn", "change_lsn", "event_serial_no");
      case "db2" -> of(source, "", 16, "commit_lsn", "change_lsn");
      case "oracle" -> of(source, "redo_thread", 10, "commit_scn");
      case "mongodb" -> of(source, "rs", 10, "ts_ms", "ord");
      default -> null;
    };
  }

  private static @Nullable LogPlace of(Struct source, String origin, int radix, String... fields) {
    LongStream.Builder order = LongStream.builder();
    for (String field : fields) {
      Object value = ChangeEvent.field(source, field);
      if (value == null) {
        return null;
      } else if (value instanceof Number number) {
        order.add(number.longValue());
      } else {
        addNumbers(value.toString().replace("null", "0"), radix, order);
      }
    }
    return new LogPlace(
        Objects.toString(ChangeEvent.field(source, origin), ""), order.build().toArray());
  }

  private static void addNumbers(String text, int radix, LongStream.Builder order) {
    long number = -1;
    for (int at = 0; at <= text.length(); at++) {
      int digit = at == text.length() ? -1 : Character.digit(text.charAt(at), radix);
      if (digit >= 0) {
        number = Math.max(number, 0) * radix + digit;
      } else if (number >= 0) {
        order.add(number);
        number = -1;
      }
    }
  }

  boolean comparableTo(@Nullable LogPlace other) {
    return other != null && origin.equals(other.origin);
  }

  @Override
  public int compareTo(LogPlace other) {
    return Arrays.compare(order, other.order);
  }
}
