package dev.cdc2iceberg.tests.feeds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.KafkaBroker;
import dev.cdc2iceberg.tests.harness.Pipeline;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/** A table's topic, and events for it as Debezium's PostgreSQL connector makes them. */
final class Topic {
  static final String BROKER = KafkaBroker.shared().address();
  static final Admin ADMIN = Admin.create(Map.of("bootstrap.servers", BROKER));
  static final Schema NOTES =
      SchemaBuilder.struct()
          .optional()
          .field("id", Schema.INT32_SCHEMA)
          .field("note", Schema.OPTIONAL_STRING_SCHEMA)
          .build();

  private static final KafkaProducer<byte[], byte[]> PRODUCER = producer(Map.of());
  private static final Schema KEY = SchemaBuilder.struct().field("id", Schema.INT32_SCHEMA).build();
  private static final Schema SOURCE =
      SchemaBuilder.struct()
          .field("connector", Schema.STRING_SCHEMA)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .field("snapshot", Schema.OPTIONAL_STRING_SCHEMA)
          .field("sequence", Schema.STRING_SCHEMA)
          .field("schema", Schema.STRING_SCHEMA)
          .field("table", Schema.STRING_SCHEMA)
          .field("txId", Schema.INT64_SCHEMA)
          .build();

  final String name;
  Schema rows = NOTES;
  boolean keyless;
  private final String table;
  private final JsonConverter json = new JsonConverter();
  private long lsn;

  /** An event that is made, and may be sent late, or more than once. */
  record Event(byte[] key, byte[] value, String header) {
    Event with(String name) {
      return new Event(key, value, name);
    }
  }

  Topic(Pipeline pipeline, String table, int partitions) {
    this.table = table;
    this.name = pipeline.name() + ".public." + table;
    json.configure(Map.of("replace.null.with.default", "false"), false);
    await(ADMIN.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
  }

  static KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
    Map<String, Object> properties = new HashMap<>(more);
    properties.putAll(
        Map.of("bootstrap.servers", BROKER, "linger.ms", 0, "metadata.max.age.ms", 500));
    return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
  }

  static <T> T await(KafkaFuture<T> answer) {
    return answer.toCompletionStage().toCompletableFuture().join();
  }

  Struct row(Object... values) {
    Struct row = new Struct(rows);
    rows.fields().forEach(field -> row.put(field, values[field.index()]));
    return row;
  }

  Event insert(Object... values) {
    return event("c", null, null, row(values));
  }

  Event update(Object... values) {
    return event("u", null, null, row(values));
  }

  Event delete(Object... values) {
    return event("d", null, row(values), null);
  }

  Event truncate() {
    return event("t", null, null, null);
  }

  Event read(String flag, Object... values) {
    return event("r", flag, null, row(values));
  }

  /** Each is a transaction of its own, a second after the last. */
  Event event(String op, String flag, Struct before, Struct after) {
    long time = 1_700_000_000_000L + 1000 * ++lsn;
    Schema envelope =
        SchemaBuilder.struct()
            .field("before", rows)
            .field("after", rows)
            .field("source", SOURCE)
            .field("op", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.INT64_SCHEMA)
            .build();
    Struct source =
        new Struct(SOURCE)
            .put("connector", "postgresql")
            .put("ts_ms", time)
            .put("snapshot", flag)
            .put("sequence", "[\"%d\",\"%d\"]".formatted(lsn - 1, lsn))
            .put("schema", "public")
            .put("table", table)
            .put("txId", lsn);
    Struct value =
        new Struct(envelope)
            .put("before", before)
            .put("after", after)
            .put("source", source)
            .put("op", op)
            .put("ts_ms", time);
    Struct row = after == null ? before : after;
    byte[] key =
        keyless || row == null
            ? null
            : json.fromConnectData(name, KEY, new Struct(KEY).put("id", row.get("id")));
    return new Event(key, json.fromConnectData(name, envelope, value), null);
  }

  ProducerRecord<byte[], byte[]> record(int partition, Event event) {
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(name, partition, event.key(), event.value());
    if (event.header() != null) {
      record.headers().add(event.header(), new byte[0]);
    }
    return record;
  }

  void send(int partition, Event... events) {
    List<Future<?>> sent =
        Stream.of(events).<Future<?>>map(event -> PRODUCER.send(record(partition, event))).toList();
    sent.forEach(each -> assertThat(each).succeedsWithin(Duration.ofMinutes(1)));
  }

  static Event text(String value) {
    return new Event(null, value == null ? null : value.getBytes(StandardCharsets.UTF_8), null);
  }

  void growTo(int partitions) {
    await(ADMIN.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all());
  }

  /** Does what retention would. */
  void removeBefore(long offset) {
    await(
        ADMIN
            .deleteRecords(
                Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(offset)))
            .all());
  }
}
