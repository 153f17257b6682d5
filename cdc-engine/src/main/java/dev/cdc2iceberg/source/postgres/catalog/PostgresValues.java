package dev.cdc2iceberg.source.postgres.catalog;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import ch.randelshofer.fastdoubleparser.JavaFloatParser;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.Times;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.source.BadValue;
import dev.cdc2iceberg.source.decode.Ascii;
import dev.cdc2iceberg.source.decode.RowAssembler;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Turns values in Postgres's text form, as {@link PostgresConnections} has sessions print them,
 * into cells. The stream comes through here, and so do the copy and verify, but for the {@link
 * BinaryValues}.
 */
public final class PostgresValues {
  private static final String INFINITE = "infinity became the first or last of the years 1 to 9999";
  private static final String NOT_A_DECIMAL = "a decimal cannot hold NaN, so it became NULL";
  private static final String TOO_LATE = "a timestamp ends in the year 294247, so it became NULL";
  private static final String NESTED = "a list has one dimension, so the array became NULL";
  private static final String REBASED = "a list has no lower bound, so only the elements were kept";
  private static final byte[] NULL = "NULL".getBytes(StandardCharsets.US_ASCII);
  static final long LAST_WHOLE_DAY = Long.MAX_VALUE / Times.MICROS_PER_DAY - 1;

  private PostgresValues() {}

  public static void decode(
      int ordinal, ColumnType type, byte[] text, int from, int to, RowAssembler row) {
    String changed =
        type.mirrored().list()
            ? array(type, text, from, to, row.cells())
            : scalar(type.mirrored(), text, from, to, row.cells());
    if (changed != null) {
      String original = new String(text, from, to - from, StandardCharsets.UTF_8);
      row.changed(new BadValue(ordinal, original, changed));
    }
  }

  /** Text, which may be huge, is not copied on the way. */
  public static void decode(int ordinal, ColumnType type, String text, RowAssembler row) {
    if (type.mirrored().kind() == ValueType.Kind.STRING && !type.mirrored().list()) {
      row.cells().text(text);
    } else {
      byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
      decode(ordinal, type, utf8, 0, utf8.length, row);
    }
  }

  /** Returns why the value had to be changed, if it did. */
  private static @Nullable String scalar(
      ValueType type, byte[] text, int from, int to, RowBuilder out) {
    switch (type.kind()) {
      case STRING -> out.bytes(text, from, to - from);
      case INT, LONG -> out.number(Ascii.integer(text, from, to));
      case BOOLEAN -> out.number(text[from] == 't' ? 1 : 0);
      case FLOAT -> out.real(JavaFloatParser.parseFloat(text, from, to - from));
      case DOUBLE -> out.real(JavaDoubleParser.parseDouble(text, from, to - from));
      case BINARY -> binary(text, from + 2, to, out);
      case DECIMAL -> {
        if (text[to - 1] > '9') {
          out.nullValue();
          return NOT_A_DECIMAL;
        }
        if (type.precision() > ValueType.MAX_LONG_PRECISION) {
          requireNoExponent(text, from, to);
        }
        Ascii.decimal(text, from, to, type, out);
      }
      case DATE, TIMESTAMP, TIMESTAMPTZ -> {
        return temporal(type.kind() == ValueType.Kind.DATE, text, from, to, out);
      }
    }
    return null;
  }

  /** PostgreSQL prints none, and BigDecimal would expand one to any number of digits. */
  private static void requireNoExponent(byte[] text, int from, int to) {
    for (int at = from; at < to; at++) {
      if (text[at] > '9') {
        throw new NumberFormatException("not a plain decimal");
      }
    }
  }

  private static void binary(byte[] hex, int from, int to, RowBuilder out) {
    byte[] bytes = new byte[(to - from) / 2];
    for (int ordinal = 0, at = from; ordinal < bytes.length; ordinal++, at += 2) {
      bytes[ordinal] =
          (byte) (HexFormat.fromHexDigit(hex[at]) << 4 | HexFormat.fromHexDigit(hex[at + 1]));
    }
    out.bytes(bytes, 0, bytes.length);
  }

  /** {@code Y-MM-DD[ HH:MM:SS[.f][+00]][ BC]}, with a year of four or more digits. */
  private static @Nullable String temporal(
      boolean dateOnly, byte[] text, int from, int to, RowBuilder out) {
    if (text[to - 1] == 'y') {
      long first = dateOnly ? Times.FIRST_DAY : Times.FIRST_INSTANT;
      long last = dateOnly ? Times.LAST_DAY : Times.LAST_INSTANT;
      out.number(text[from] == '-' ? first : last);
      return INFINITE;
    }
    int dash = from + 4;
    while (text[dash] != '-') {
      dash++;
    }
    long year = Ascii.digits(text, from, dash);
    long day =
        Ascii.epochDay(
            text[to - 1] == 'C' ? 1 - year : year,
            Ascii.twoDigits(text, dash + 1),
            Ascii.twoDigits(text, dash + 4));
    if (dateOnly) {
      out.number(day);
    } else if (day > LAST_WHOLE_DAY) {
      out.nullValue();
      return TOO_LATE;
    } else {
      out.number(day * Times.MICROS_PER_DAY + Ascii.timeOfDay(text, dash + 7, to));
    }
    return null;
  }

  private static @Nullable String array(
      ColumnType type, byte[] text, int from, int to, RowBuilder out) {
    int at = from;
    while (text[at] != '{') {
      at++;
    }
    String changed = at == from ? null : REBASED;
    if (text[++at] == '{') {
      out.nullValue();
      return NESTED;
    }
    int list = out.beginList();
    byte[] unquoted = null;
    for (int end = to - 1; at < end; at++) {
      String element = null;
      if (text[at] == '"') {
        unquoted = unquoted == null ? new byte[to - at] : unquoted;
        int length = 0;
        for (at++; text[at] != '"'; at++) {
          unquoted[length++] = text[at] == '\\' ? text[++at] : text[at];
        }
        at++;
        element = scalar(type.mirrored(), unquoted, 0, length, out);
      } else {
        int start = at;
        while (at < end && text[at] != type.delimiter()) {
          at++;
        }
        if (Arrays.equals(text, start, at, NULL, 0, NULL.length)) {
          out.nullValue();
        } else {
          element = scalar(type.mirrored(), text, start, at, out);
        }
      }
      changed = element == null ? changed : element;
    }
    out.endList(list);
    return changed;
  }
}
