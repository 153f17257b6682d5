package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.cdc2iceberg.iceberg.table.StoredName;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Replacement;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.util.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;

/**
 * A table as its events' schemas have shown it.
 *
 * @param lastId the highest column id that it has used
 */
record EventTable(@Override TableName name, @Override RowSchema rowSchema, int lastId)
    implements SourceTable {
  /** The JSON names are part of the state's format. */
  private record Stored(
      @JsonProperty("name") StoredName name,
      @JsonProperty("columns") List<StoredColumn> columns,
      @JsonProperty("key") List<Integer> key,
      @JsonProperty("lastId") int lastId) {}

  private record StoredColumn(
      @JsonProperty("id") int id,
      @JsonProperty("name") String name,
      @JsonProperty("kind") ValueType.Kind kind,
      @JsonProperty("precision") int precision,
      @JsonProperty("scale") int scale,
      @JsonProperty("list") boolean list) {}

  static EventTable of(ChangeEvent event) {
    return new EventTable(event.table(), new RowSchema(List.of(), List.of()), 0).shapedAs(event);
  }

  /**
   * Returns the table with the event's columns. Those are matched by name, and never narrowed.
   *
   * @throws UnfitEventException if the stored rows would then be wrong
   */
  EventTable evolvedBy(ChangeEvent event) {
    EventTable next = shapedAs(event);
    if (!names(next.rowSchema.key().stream().map(next.rowSchema.columns()::get))
        .equals(names(rowSchema.key().stream().map(rowSchema.columns()::get)))) {
      throw new UnfitEventException("its key has changed", "");
    }
    Set<String> gone = names(rowSchema.columns().stream());
    gone.removeAll(names(next.rowSchema.columns().stream()));
    Set<String> added =
        names(next.rowSchema.columns().stream().filter(column -> column.id() > lastId));
    if (!gone.isEmpty() && !added.isEmpty()) {
      throw new UnfitEventException(
          "its events lost the columns %s and gained %s, and do not say whether that was a rename"
              .formatted(gone, added),
          "");
    }
    return next;
  }

  private static Set<String> names(Stream<Column> columns) {
    return columns.map(Column::name).collect(Collectors.toCollection(TreeSet::new));
  }

  private EventTable shapedAs(ChangeEvent event) {
    Map<String, Column> known =
        rowSchema.columns().stream().collect(Collectors.toMap(Column::name, column -> column));
    List<Column> columns = new ArrayList<>();
    int id = lastId;
    for (Field field : event.rowSchema.fields()) {
      ValueType type = ConnectType.of(field.schema(), event.connector).mirrored();
      Column old = known.get(field.name());
      if (old != null && !old.type().widensTo(type) && !type.widensTo(old.type())) {
        throw new UnfitEventException(
            "its column %s changed from %s to %s".formatted(old.name(), old.type(), type), "");
      }
      columns.add(
          old == null
              ? new Column(++id, field.name(), type)
              : old.type().widensTo(type) ? new Column(old.id(), old.name(), type) : old);
    }
    List<Integer> key = new ArrayList<>();
    for (Field part : event.key == null ? List.<Field>of() : event.key.schema().fields()) {
      Field column = event.rowSchema.field(part.name());
      if (column == null) {
        throw new UnfitEventException(
            "its key has the field %s, which its rows lack".formatted(part.name()),
            "Have the connector send that column.");
      }
      key.add(column.index());
    }
    return new EventTable(name, new RowSchema(columns, key), id);
  }

  /** Gives the earlier rows the defaults of the columns that the event has added. */
  List<Replacement> fillsSince(EventTable earlier, ChangeEvent event) {
    List<Replacement> fills = new ArrayList<>();
    for (Field field : event.rowSchema.fields()) {
      Column column = rowSchema.columns().get(field.index());
      Object value = field.schema().defaultValue();
      RowBuilder cell = new RowBuilder();
      if (column.id() > earlier.lastId
          && value != null
          && ConnectType.of(field.schema(), event.connector).write(value, column.type(), cell)
              == null
          && !standsForNow(field.schema(), value)) {
        fills.add(Replacement.fill(field.index(), cell.build()));
      }
    }
    return fills;
  }

  /** Debezium gives the start of 1970 for a default such as {@code CURRENT_TIMESTAMP}. */
  private static boolean standsForNow(Schema schema, Object value) {
    return String.valueOf(schema.name()).matches(".*(Date|Time|Timestamp)")
        && (value instanceof java.util.Date date
            ? date.toInstant().equals(Instant.EPOCH)
            : value.toString().matches("0|1970-01-01T00:00:00(\\.0*)?Z"));
  }

  static EventTable read(String text) {
    Stored stored = FeedPosition.parse(text, Stored.class);
    List<Column> columns =
        stored.columns().stream()
            .map(
                c ->
                    new Column(
                        c.id(),
                        c.name(),
                        new ValueType(c.kind(), c.precision(), c.scale(), c.list())))
            .toList();
    return new EventTable(
        stored.name().toName(), new RowSchema(columns, stored.key()), stored.lastId());
  }

  @Override
  public String text() {
    List<StoredColumn> columns =
        rowSchema.columns().stream()
            .map(
                c ->
                    new StoredColumn(
                        c.id(),
                        c.name(),
                        c.type().kind(),
                        c.type().precision(),
                        c.type().scale(),
                        c.type().list()))
            .toList();
    return Json.write(new Stored(StoredName.of(name), columns, rowSchema.key(), lastId));
  }
}
