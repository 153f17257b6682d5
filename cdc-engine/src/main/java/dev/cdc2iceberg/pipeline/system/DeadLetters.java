package dev.cdc2iceberg.pipeline.system;

import dev.cdc2iceberg.copy.BadValues;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.index.IndexStore;
import dev.cdc2iceberg.iceberg.table.Owner;
import dev.cdc2iceberg.row.CellCursor;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.row.RowText;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.source.BadValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/** The table of values that their columns could not hold. */
public final class DeadLetters implements BadValues {

  private static final ValueType TEXT = ValueType.of(ValueType.Kind.STRING);
  private static final RowSchema ROW_SCHEMA =
      new RowSchema(
          List.of(
              new Column(1, "source_table", TEXT),
              new Column(2, "row_key", TEXT),
              new Column(3, "column_name", TEXT),
              new Column(4, "original", TEXT),
              new Column(5, "reason", TEXT)),
          List.of(0, 1, 2, 3));

  final SystemTableWriter systemTable;
  private final boolean stop;
  private final Map<TableName, Long> uncounted = new ConcurrentHashMap<>();

  DeadLetters(Lake lake, Owner owner, IndexStore keys, boolean stop) {
    this.systemTable = new SystemTableWriter(lake, table(lake), ROW_SCHEMA, owner, keys);
    this.stop = stop;
  }

  public static TableName table(Lake lake) {
    return lake.ownTable("dead_letters");
  }

  /** How many there are for each source table. */
  public static ToLongFunction<TableName> counts(Lake lake) {
    Mirror letters = lake.mirror(table(lake));
    Map<String, Long> counts = new HashMap<>();
    if (!letters.foreign()) {
      letters
          .parts()
          .forEach(part -> part.accept(row -> counts.merge(row.cell(0).text(), 1L, Long::sum)));
    }
    return table -> counts.getOrDefault(table.toString(), 0L);
  }

  @Override
  public void record(TableName table, RowSchema rowSchema, Row row, List<BadValue> values) {
    String key = key(rowSchema, row, values);
    for (BadValue value : values) {
      String column = rowSchema.columns().get(value.ordinal()).name();
      if (stop) {
        throw Failure.user(
            "Cannot replicate %s: its column %s cannot hold the value of the row %s (by default, %s).\n"
                    .formatted(table, column, key, value.reason())
                + "  Correct the value at the source, or set bad-values = dead-letter.");
      }
      uncounted.merge(table, 1L, Long::sum);
      systemTable.put(
          new RowBuilder()
              .text(table.toString())
              .text(key)
              .text(column)
              .text(value.original())
              .text(value.reason())
              .build());
    }
  }

  /** Records a whole record that could not be read, without its contents. */
  public void recordUnreadable(TableName table, String where, String reason) {
    if (stop) {
      throw Failure.user(
          "Cannot replicate %s: the record at %s cannot be read: %s.\n  To skip it, set bad-values = dead-letter and restart."
              .formatted(table, where, reason));
    }
    uncounted.merge(table, 1L, Long::sum);
    systemTable.put(
        new RowBuilder().text(table.toString()).text(where).text("").text("").text(reason).build());
  }

  /**
   * Removes the dead letters that show values of these columns, as the original or in the row's
   * key.
   */
  public void redact(Map<TableName, Set<String>> hidden) {
    Map<String, Set<String>> byTable = new HashMap<>();
    hidden.forEach((table, columns) -> byTable.put(table.toString(), columns));
    systemTable.redact(
        letter ->
            byTable.getOrDefault(letter.cell(0).text(), Set.of()).stream()
                .anyMatch(
                    column ->
                        letter.cell(2).text().equals(column)
                            || (", " + letter.cell(1).text()).contains(", " + column + "=")));
  }

  /** How many have been recorded for a table since the last call. */
  public long takeCount(TableName table) {
    return Objects.requireNonNullElse(uncounted.remove(table), 0L);
  }

  /** With the original text of any value that was changed, so that two keys never look alike. */
  private static String key(RowSchema rowSchema, Row row, List<BadValue> values) {
    StringJoiner key = new StringJoiner(", ");
    int[] identity = rowSchema.identity();
    CellCursor cells = row.project(identity).cells();
    for (int ordinal : identity) {
      cells.next();
      Column column = rowSchema.columns().get(ordinal);
      String text =
          values.stream()
              .filter(value -> value.ordinal() == ordinal)
              .map(BadValue::original)
              .findFirst()
              .orElseGet(() -> RowText.value(column.type(), cells));
      key.add(column.name() + "=" + text);
    }
    return key.toString();
  }

  @Override
  public void commit() {
    systemTable.commit();
  }
}
