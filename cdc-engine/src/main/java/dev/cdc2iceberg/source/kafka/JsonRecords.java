package dev.cdc2iceberg.source.kafka;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cdc2iceberg.source.events.UnfitEventException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys or the values of one topic, as Connect's {@code JsonConverter} writes them. Most
 * of each record is its schema, which that would parse every time. Here it is parsed only when its
 * bytes differ from the last one's.
 */
final class JsonRecords {
  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
              .build());

  private final JsonConverter schemas;
  private final String side;

  /** The last record, up to its payload. */
  private byte[] head = {};

  private @Nullable Schema schema;

  /** The side is {@code key} or {@code value}. */
  JsonRecords(JsonConverter schemas, String side) {
    this.schemas = schemas;
    this.side = side;
  }

  /**
   * Returns a record's value.
   *
   * @throws DataException if it is malformed
   */
  @Nullable Object read(byte[] record) {
    try {
      if (schema == null
          || record.length < head.length
          || !Arrays.equals(record, 0, head.length, head, 0, head.length)) {
        return readWhole(record);
      }
      return payload(record, head.length, schema);
    } catch (IOException e) {
      throw new DataException("it is not valid JSON, or does not fit its schema");
    }
  }

  private @Nullable Object readWhole(byte[] record) throws IOException {
    JsonNode described = null;
    int payloadAt = -1;
    boolean schemaFirst = false;
    try (JsonParser in = JSON.createParser(record)) {
      JsonToken start = in.nextToken();
      if (start == JsonToken.VALUE_NULL) {
        return null;
      }
      require(start == JsonToken.START_OBJECT);
      for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
        in.nextToken();
        if (name.equals("schema")) {
          described = in.readValueAsTree();
        } else if (name.equals("payload")) {
          payloadAt = (int) in.currentTokenLocation().getByteOffset();
          schemaFirst = described != null;
        }
        in.skipChildren();
      }
    }
    if (payloadAt >= 0 && record[payloadAt] == 'n') {
      return null;
    }
    if (payloadAt < 0 || described == null || !described.isObject()) {
      throw new UnfitEventException(
          "its records' %ss are JSON without schemas, which does not tell the columns' types"
              .formatted(side),
          "Set %s.converter.schemas.enable=true for the connector.".formatted(side));
    }
    Schema parsed = schemas.asConnectSchema(described);
    schema = schemaFirst ? parsed : null;
    head = Arrays.copyOf(record, payloadAt);
    return payload(record, payloadAt, parsed);
  }

  private static @Nullable Object payload(byte[] record, int from, Schema schema)
      throws IOException {
    try (JsonParser in = JSON.createParser(record, from, record.length - from)) {
      in.nextToken();
      return value(schema, in);
    }
  }

  private static void require(boolean wellFormed) throws IOException {
    if (!wellFormed) {
      throw new IOException("unexpected token");
    }
  }

  /** A null stays null, even where the schema has a default. */
  private static @Nullable Object value(Schema schema, JsonParser in) throws IOException {
    JsonToken token = in.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      return null;
    }
    require(token != null);
    String logical = schema.name();
    return switch (schema.type()) {
      case STRUCT -> struct(schema, in);
      case STRING -> {
        require(token == JsonToken.VALUE_STRING);
        yield in.getText();
      }
      case INT64 -> {
        require(token == JsonToken.VALUE_NUMBER_INT);
        yield Timestamp.LOGICAL_NAME.equals(logical)
            ? Timestamp.toLogical(schema, in.getLongValue())
            : in.getLongValue();
      }
      case INT32 -> {
        require(token == JsonToken.VALUE_NUMBER_INT);
        yield Date.LOGICAL_NAME.equals(logical)
            ? Date.toLogical(schema, in.getIntValue())
            : Time.LOGICAL_NAME.equals(logical)
                ? Time.toLogical(schema, in.getIntValue())
                : in.getIntValue();
      }
      case INT16 -> in.getShortValue();
      case INT8 -> in.getByteValue();
      case BOOLEAN -> in.getBooleanValue();
      // NaN and the infinities are strings.
      case FLOAT32 -> Float.parseFloat(in.getText());
      case FLOAT64 -> Double.parseDouble(in.getText());
      case BYTES ->
          !Decimal.LOGICAL_NAME.equals(logical)
              ? in.getBinaryValue()
              : token.isNumeric()
                  ? in.getDecimalValue()
                  : Decimal.toLogical(schema, in.getBinaryValue());
      case ARRAY -> list(schema, in);
      case MAP -> map(schema, in);
    };
  }

  private static Struct struct(Schema schema, JsonParser in) throws IOException {
    require(in.isExpectedStartObjectToken());
    Struct struct = new Struct(schema);
    for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
      Field field = schema.field(name);
      in.nextToken();
      Object value = field == null ? null : value(field.schema(), in);
      if (value != null) {
        struct.put(field, value);
      }
      in.skipChildren();
    }
    return struct;
  }

  private static List<@Nullable Object> list(Schema schema, JsonParser in) throws IOException {
    require(in.isExpectedStartArrayToken());
    List<@Nullable Object> list = new ArrayList<>();
    while (in.nextToken() != JsonToken.END_ARRAY) {
      list.add(value(schema.valueSchema(), in));
    }
    return list;
  }

  /** An object if its keys are strings, and otherwise an array of pairs. */
  private static Map<@Nullable Object, @Nullable Object> map(Schema schema, JsonParser in)
      throws IOException {
    Map<@Nullable Object, @Nullable Object> map = new HashMap<>();
    if (in.isExpectedStartObjectToken()) {
      for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
        in.nextToken();
        map.put(key, value(schema.valueSchema(), in));
      }
      return map;
    }
    require(in.isExpectedStartArrayToken());
    while (in.nextToken() == JsonToken.START_ARRAY) {
      in.nextToken();
      Object key = value(schema.keySchema(), in);
      in.nextToken();
      map.put(key, value(schema.valueSchema(), in));
      require(in.nextToken() == JsonToken.END_ARRAY);
    }
    return map;
  }
}
