package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.source.BadValue;
import dev.cdc2iceberg.source.decode.RowAssembler;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Turns structs of one schema into rows of some columns, which it finds by name. */
final class RowDecoder {
  private final Schema schema;
  private final List<Column> columns;
  private final @Nullable ConnectType[] types;
  private final RowAssembler row = new RowAssembler();

  /** A column that the schema lacks, or has with an unrelated type, is NULL. */
  RowDecoder(Schema schema, List<Column> columns, String connector) {
    this.schema = schema;
    this.columns = columns;
    this.types = new ConnectType[columns.size()];
    for (int ordinal = 0; ordinal < types.length; ordinal++) {
      Field field = schema.field(columns.get(ordinal).name());
      ConnectType type = field == null ? null : ConnectType.of(field.schema(), connector);
      types[ordinal] =
          type != null && type.mirrored().widensTo(columns.get(ordinal).type()) ? type : null;
    }
  }

  /** Converters keep their schemas, so most events have the very same object as the last. */
  @SuppressWarnings("ReferenceEquality")
  boolean reads(Schema other) {
    return schema == other || schema.equals(other);
  }

  /** With a placeholder, a value that it stands for is unchanged. */
  Row decode(Struct struct, @Nullable Placeholder placeholder) {
    RowBuilder cells = row.cells();
    cells.clear();
    row.badValues();
    for (int ordinal = 0; ordinal < types.length; ordinal++) {
      Column column = columns.get(ordinal);
      ConnectType type = types[ordinal];
      Object value = type == null ? null : struct.getWithoutDefault(column.name());
      if (type == null || value == null) {
        cells.nullValue();
      } else if (placeholder != null && placeholder.matches(value)) {
        cells.unchanged();
      } else {
        ConnectType.Inexact inexact = type.write(value, column.type(), cells);
        if (inexact != null) {
          row.changed(new BadValue(ordinal, inexact.original(), inexact.reason()));
        }
      }
    }
    return row.row();
  }

  /** Those of the last row. */
  List<BadValue> badValues() {
    return row.badValues();
  }
}
