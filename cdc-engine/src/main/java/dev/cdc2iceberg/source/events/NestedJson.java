package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.RowText;
import dev.cdc2iceberg.row.ValueType;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Prints nested values as JSON, with decimals as exact numbers, times in ISO 8601 and bytes in
 * Base64.
 */
final class NestedJson {
  private static final JsonFactory JSON = new JsonFactory();

  private NestedJson() {}

  static String of(Schema schema, Object value) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(text)) {
      write(schema, value, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static void write(Schema schema, @Nullable Object value, JsonGenerator out)
      throws IOException {
    if (value == null) {
      out.writeNull();
    } else if (value instanceof BigDecimal decimal) {
      out.writeNumber(decimal.toPlainString());
    } else if (value instanceof Struct struct
        && "io.debezium.data.VariableScaleDecimal".equals(schema.name())) {
      out.writeNumber(ConnectType.variableScale(struct).toPlainString());
    } else if (value instanceof Struct struct) {
      out.writeStartObject();
      for (Field field : schema.fields()) {
        out.writeFieldName(field.name());
        write(field.schema(), struct.getWithoutDefault(field.name()), out);
      }
      out.writeEndObject();
    } else if (value instanceof List<?> list) {
      out.writeStartArray();
      for (Object element : list) {
        write(schema.valueSchema(), element, out);
      }
      out.writeEndArray();
    } else if (value instanceof Map<?, ?> map) {
      writeMap(schema, map, out);
    } else {
      writeScalar(schema, value, out);
    }
  }

  /** In the order of the keys, so that equal maps print alike. */
  private static void writeMap(Schema schema, Map<?, ?> map, JsonGenerator out) throws IOException {
    Map<String, @Nullable Object> sorted = new TreeMap<>();
    map.forEach(
        (key, value) ->
            sorted.put(key instanceof String text ? text : of(schema.keySchema(), key), value));
    out.writeStartObject();
    for (String key : sorted.keySet()) {
      out.writeFieldName(key);
      write(schema.valueSchema(), sorted.get(key), out);
    }
    out.writeEndObject();
  }

  private static void writeScalar(Schema schema, Object value, JsonGenerator out)
      throws IOException {
    ConnectType type = ConnectType.of(schema, "");
    Object plain = type.plain().apply(value);
    if (plain instanceof ConnectType.Inexact inexact) {
      out.writeString(inexact.original());
    } else if (type.mirrored().kind() == ValueType.Kind.DATE
        || type.mirrored().kind().name().startsWith("TIMESTAMP")) {
      out.writeString(
          RowText.value(
              type.mirrored(),
              new RowBuilder().number(((Number) plain).longValue()).build().cell(0)));
    } else {
      out.writeObject(plain);
    }
  }
}
