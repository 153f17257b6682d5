package dev.cdc2iceberg.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.source.Fuzz;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonRecordsTest {
  private static final Schema SCHEMA =
      SchemaBuilder.struct()
          .field("i8", Schema.INT8_SCHEMA)
          .field("i16", Schema.INT16_SCHEMA)
          .field("i64", Schema.INT64_SCHEMA)
          .field("f32", Schema.FLOAT32_SCHEMA)
          .field("f64", Schema.FLOAT64_SCHEMA)
          .field("flag", Schema.BOOLEAN_SCHEMA)
          .field("text", SchemaBuilder.string().optional().defaultValue("default").build())
          .field("bytes", Schema.BYTES_SCHEMA)
          .field("decimal", Decimal.schema(3))
          .field("time", Time.SCHEMA)
          .field("at", Timestamp.SCHEMA)
          .field("list", SchemaBuilder.array(Schema.OPTIONAL_INT32_SCHEMA).build())
          .field("named", SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.INT32_SCHEMA).build())
          .field("numbered", SchemaBuilder.map(Schema.INT32_SCHEMA, Schema.STRING_SCHEMA).build())
          .build();

  private final JsonConverter converter = new JsonConverter();
  private final JsonRecords records = new JsonRecords(converter, "value");
  private final Random random = new Random(1);

  private Struct sample() {
    return new Struct(SCHEMA)
        .put("i8", (byte) random.nextInt())
        .put("i16", (short) random.nextInt())
        .put("i64", random.nextLong())
        .put("f32", Float.intBitsToFloat(random.nextInt()))
        .put("f64", Double.longBitsToDouble(random.nextLong()))
        .put("flag", random.nextBoolean())
        .put("text", random.nextBoolean() ? null : "\"é😀\n")
        .put("bytes", new byte[] {(byte) random.nextInt()})
        .put("decimal", new BigDecimal(new BigInteger(100, random).negate(), 3))
        .put("time", new Date(random.nextInt(86_400_000)))
        .put("at", new Date(random.nextLong()))
        .put("list", Arrays.asList(random.nextInt(), null))
        .put("named", Map.of("a", 1))
        .put("numbered", Map.of(1, "a"));
  }

  private byte[] json(Object struct) {
    return converter.fromConnectData("topic", ((Struct) struct).schema(), struct);
  }

  @ParameterizedTest
  @ValueSource(strings = {"BASE64", "NUMERIC"})
  void readsWhatJsonConverterWrote(String decimals) {
    converter.configure(
        Map.of("replace.null.with.default", "false", "decimal.format", decimals), false);
    for (int round = 0; round < 2000; round++) {
      byte[] written =
          json(round % 100 == 0 ? new Struct(SchemaBuilder.struct().build()) : sample());

      assertThat(json(records.read(written))).isEqualTo(written);
    }
  }

  @Test
  void corruptRecordsAreReadOrRefused() {
    converter.configure(Map.of(), false);

    Fuzz.bytes(List.of(json(sample())), records::read, RuntimeException.class);
  }
}
