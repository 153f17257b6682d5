package dev.cdc2iceberg.source.postgres.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.decode.RowAssembler;
import dev.cdc2iceberg.source.postgres.catalog.BinaryValues;
import dev.cdc2iceberg.source.postgres.catalog.BinaryValues.Form;
import dev.cdc2iceberg.source.postgres.catalog.ColumnType;
import dev.cdc2iceberg.source.postgres.catalog.PostgresColumn;
import dev.cdc2iceberg.source.postgres.catalog.PostgresTable;
import dev.cdc2iceberg.source.postgres.jdbc.PostgresQuoting;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the messages of {@code COPY}'s binary format into rows. A message that does not fit the
 * columns throws a {@link Failure}, after which the parser must not be used again.
 */
final class CopyParser {
  /** The signature, no flags and no extension. */
  private static final byte[] HEADER =
      "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(StandardCharsets.ISO_8859_1);

  private static final int TRAILER = -1;
  private static final int NULL = -1;

  private final PostgresTable table;
  private final ColumnType[] types;
  private final Form[] forms;
  private final int[] key;
  private final SourceSnapshot.RowSink sink;
  private final RowAssembler row = new RowAssembler();
  private final BinaryValues values = new BinaryValues(row);

  /** Where each value's length is in the last row's message. */
  private final int[] starts;

  private byte @Nullable [] last;
  private boolean begun;

  /** It can tell the last row's values of the given key columns. */
  CopyParser(PostgresTable table, List<PostgresColumn> key, SourceSnapshot.RowSink sink) {
    this.table = table;
    this.types = table.columns().stream().map(PostgresColumn::type).toArray(ColumnType[]::new);
    this.forms = Stream.of(types).map(Form::of).toArray(Form[]::new);
    this.key = key.stream().mapToInt(table.columns()::indexOf).toArray();
    this.starts = new int[types.length];
    this.sink = sink;
    for (int ordinal : this.key) {
      // A key's value goes back to the server as text, so only one that is easy to print stays
      // binary.
      forms[ordinal] = forms[ordinal] == Form.INTEGER ? Form.INTEGER : Form.TEXT;
    }
  }

  /** The select list that gives the values in the forms that it expects. */
  String selectList() {
    StringJoiner list = new StringJoiner(", ");
    for (int ordinal = 0; ordinal < forms.length; ordinal++) {
      String name = PostgresQuoting.name(table.columns().get(ordinal).name());
      // A cast to text may print otherwise than the type does, and IS NULL looks into composites.
      list.add(
          forms[ordinal] == Form.TEXT
              ? "CASE pg_catalog.num_nulls(%s) WHEN 0 THEN pg_catalog.concat(%1$s) END"
                  .formatted(name)
              : name);
    }
    return list.toString();
  }

  /** The key of the last row, as the server prints it; empty before the first. */
  Optional<List<String>> lastKey() {
    return Optional.ofNullable(last)
        .map(message -> IntStream.of(key).mapToObj(ordinal -> text(message, ordinal)).toList());
  }

  private String text(byte[] message, int ordinal) {
    int length = BinaryValues.int32(message, starts[ordinal]);
    int at = starts[ordinal] + Integer.BYTES;
    return forms[ordinal] == Form.INTEGER
        ? Long.toString(BinaryValues.integer(message, at, length))
        : new String(message, at, length, StandardCharsets.UTF_8);
  }

  /** Takes one message: a row or the trailer, which the first time follows the header. */
  void accept(byte[] message) {
    try {
      if (!split(message)) {
        return;
      }
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | ArithmeticException
        | NegativeArraySizeException e) {
      // The cause is left out, as it may quote the value of a masked column.
      throw malformed();
    }
    Row next = row.row();
    last = key.length == 0 ? null : withoutHugeValues(message);
    sink.accept(next, row.badValues());
  }

  /**
   * A huge row's message must not stay in the heap while the next is read, so only its key is kept.
   */
  private byte[] withoutHugeValues(byte[] message) {
    if (message.length < MemoryBudget.HUGE_ROW_BYTES) {
      return message;
    }
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    for (int ordinal : key) {
      int start = starts[ordinal];
      starts[ordinal] = kept.size();
      kept.write(message, start, Integer.BYTES + BinaryValues.int32(message, start));
    }
    return kept.toByteArray();
  }

  private Failure malformed() {
    return Failure.outside(
        "COPY sent a row of %s that does not fit the table's columns. If this repeats, check any proxy between here and the source."
            .formatted(table.name()));
  }

  /** Returns whether the message is a row. */
  private boolean split(byte[] message) {
    int at = begun ? 0 : HEADER.length;
    if (!begun && !Arrays.equals(message, 0, at, HEADER, 0, at)) {
      throw malformed();
    }
    begun = true;
    int count = BinaryValues.int16(message, at);
    at += Short.BYTES;
    for (int ordinal = 0; count == types.length && ordinal < count; ordinal++) {
      starts[ordinal] = at;
      int length = BinaryValues.int32(message, at);
      at += Integer.BYTES;
      if (length == NULL) {
        row.cells().nullValue();
      } else {
        Objects.checkFromIndexSize(at, length, message.length);
        values.decode(ordinal, types[ordinal], forms[ordinal], message, at, length);
        at += length;
      }
    }
    if (at != message.length || (count != types.length && count != TRAILER)) {
      throw malformed();
    }
    return count != TRAILER;
  }
}
