package dev.cdc2iceberg.source.postgres.catalog;

import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.Times;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.source.decode.RowAssembler;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/**
 * Turns the binary form of the common types into cells, which spares both sides the work of text. A
 * value that its column cannot hold goes through {@link PostgresValues}, which alone decides what
 * becomes of it.
 */
public final class BinaryValues {
  private static final VarHandle SHORT =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  /** PostgreSQL counts from the year 2000. */
  private static final long EPOCH_DAY = 10_957;

  private static final long EPOCH_MICROS = EPOCH_DAY * Times.MICROS_PER_DAY;
  private static final long TOO_LATE =
      (PostgresValues.LAST_WHOLE_DAY + 1 - EPOCH_DAY) * Times.MICROS_PER_DAY;
  private static final int NUMERIC_BASE = 10_000;
  private static final int NUMERIC_BASE_DIGITS = 4;
  private static final int NUMERIC_NEGATIVE = 0x4000;
  private static final int UUID_BYTES = 16;
  private static final byte[] HEX = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);

  /** How a column's values are sent. */
  public enum Form {
    BOOLEAN,
    INTEGER,
    FLOAT,
    DOUBLE,
    NUMERIC,
    DATE,
    TIMESTAMP,
    UUID,
    JSONB,
    /** Binary, or text whose binary form is the same. */
    BYTES,
    /** The query must ask for the text that the type prints. */
    TEXT;

    public static Form of(ColumnType type) {
      ValueType mirrored = type.mirrored();
      if (mirrored.list()) {
        return TEXT;
      }
      return switch (mirrored.kind()) {
        case BOOLEAN -> BOOLEAN;
        case INT, LONG -> INTEGER;
        case FLOAT -> FLOAT;
        case DOUBLE -> DOUBLE;
        case DECIMAL -> mirrored.precision() <= ValueType.MAX_LONG_PRECISION ? NUMERIC : TEXT;
        case DATE -> DATE;
        case TIMESTAMP, TIMESTAMPTZ -> TIMESTAMP;
        case BINARY -> BYTES;
        case STRING ->
            switch ((int) type.base()) {
              case ColumnType.TEXT, ColumnType.VARCHAR, ColumnType.BPCHAR, ColumnType.JSON -> BYTES;
              case ColumnType.JSONB -> JSONB;
              case ColumnType.UUID -> UUID;
              default -> type.labelled() ? BYTES : TEXT;
            };
      };
    }
  }

  private final RowAssembler row;
  private final RowBuilder cells;
  private final byte[] uuid = new byte[2 * UUID_BYTES + 4];

  public BinaryValues(RowAssembler row) {
    this.row = row;
    this.cells = row.cells();
  }

  public static short int16(byte[] bytes, int at) {
    return (short) SHORT.get(bytes, at);
  }

  public static int int32(byte[] bytes, int at) {
    return (int) INT.get(bytes, at);
  }

  /** Reads an integer of 2, 4 or 8 bytes. */
  public static long integer(byte[] bytes, int at, int length) {
    return switch (length) {
      case Long.BYTES -> (long) LONG.get(bytes, at);
      case Integer.BYTES -> int32(bytes, at);
      case Short.BYTES -> int16(bytes, at);
      default -> throw new IllegalArgumentException("not an integer");
    };
  }

  /**
   * Adds the cell of a value that is not NULL.
   *
   * @throws IllegalArgumentException or IndexOutOfBoundsException if it is not of the form
   */
  public void decode(int ordinal, ColumnType type, Form form, byte[] bytes, int at, int length) {
    switch (form) {
      case BYTES -> cells.bytes(bytes, at, length);
      case INTEGER -> cells.number(integer(bytes, at, length));
      case BOOLEAN -> cells.number(bytes[at]);
      case FLOAT -> cells.real(Float.intBitsToFloat((int) integer(bytes, at, length)));
      case DOUBLE -> cells.real(Double.longBitsToDouble(integer(bytes, at, length)));
      case NUMERIC -> numeric(ordinal, type, bytes, at);
      case DATE -> date(ordinal, type, integer(bytes, at, length));
      case TIMESTAMP -> timestamp(ordinal, type, integer(bytes, at, length));
      case UUID -> uuid(bytes, at);
      case JSONB -> {
        if (length == 0 || bytes[at] != 1) {
          throw new IllegalArgumentException("an unknown version of jsonb");
        }
        cells.bytes(bytes, at + 1, length - 1);
      }
      case TEXT -> PostgresValues.decode(ordinal, type, bytes, at, at + length, row);
    }
  }

  private void date(int ordinal, ColumnType type, long day) {
    if (day == Integer.MAX_VALUE || day == Integer.MIN_VALUE) {
      infinity(ordinal, type, day);
    } else {
      cells.number(day + EPOCH_DAY);
    }
  }

  private void timestamp(int ordinal, ColumnType type, long micros) {
    if (micros == Long.MAX_VALUE || micros == Long.MIN_VALUE) {
      infinity(ordinal, type, micros);
    } else if (micros >= TOO_LATE) {
      LocalDateTime time =
          LocalDate.ofEpochDay(EPOCH_DAY).atStartOfDay().plus(micros, ChronoUnit.MICROS);
      String text =
          DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).substring(1).replace('T', ' ');
      PostgresValues.decode(
          ordinal,
          type,
          type.mirrored().kind() == ValueType.Kind.TIMESTAMPTZ ? text + "+00" : text,
          row);
    } else {
      cells.number(micros + EPOCH_MICROS);
    }
  }

  private void infinity(int ordinal, ColumnType type, long sign) {
    PostgresValues.decode(ordinal, type, sign < 0 ? "-infinity" : "infinity", row);
  }

  /**
   * The number of digits, the first one's weight, the sign, the scale, and digits in base 10,000.
   */
  private void numeric(int ordinal, ColumnType type, byte[] bytes, int at) {
    int sign = int16(bytes, at + 4);
    if (sign != 0 && sign != NUMERIC_NEGATIVE) {
      PostgresValues.decode(ordinal, type, "NaN", row);
      return;
    }
    // The power of ten, in units of the column's last place, that the value so far stands for.
    int exponent = (int16(bytes, at + 2) + 1) * NUMERIC_BASE_DIGITS + type.mirrored().scale();
    long value = 0;
    for (int left = int16(bytes, at), next = at + 8; left > 0; left--, next += Short.BYTES) {
      int digit = int16(bytes, next);
      int base = NUMERIC_BASE;
      for (exponent -= NUMERIC_BASE_DIGITS; exponent < 0 && base > 1; exponent++) {
        digit /= 10;
        base /= 10;
      }
      value = Math.addExact(Math.multiplyExact(value, base), digit);
    }
    for (; exponent > 0 && value != 0; exponent--) {
      value = Math.multiplyExact(value, 10);
    }
    cells.number(sign == 0 ? value : -value);
  }

  private void uuid(byte[] bytes, int at) {
    for (int from = 0, to = 0; from < UUID_BYTES; from++) {
      if (from == 4 || from == 6 || from == 8 || from == 10) {
        uuid[to++] = '-';
      }
      uuid[to++] = HEX[bytes[at + from] >> 4 & 0xF];
      uuid[to++] = HEX[bytes[at + from] & 0xF];
    }
    cells.bytes(uuid, 0, uuid.length);
  }
}
