package dev.cdc2iceberg.tests.feeds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.testkit.KafkaBroker;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.tests.feeds.Topic.Event;
import dev.cdc2iceberg.tests.harness.Daemon;
import dev.cdc2iceberg.tests.harness.Launched;
import dev.cdc2iceberg.tests.harness.PipelineTest;
import dev.cdc2iceberg.tests.harness.Polling;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

/** Events that the test makes, in a real broker. */
class KafkaTest extends PipelineTest {
  private static final String UNCHANGED = "__debezium_unavailable_value";

  KafkaTest() {
    super(Kind.POSTGRES);
    Feeds.readKafka(pipeline);
  }

  private void assertRows(String table, String... rows) {
    pipeline.catchUp();
    assertThat(pipeline.rows(table)).containsExactlyInAnyOrder(rows);
  }

  @Test
  void mergesPartitionsAcrossTruncatesTombstonesAndChangesOfKey() {
    Topic t = new Topic(pipeline, "t", 3);
    t.send(1, t.insert(9, "truncated"));
    t.send(2, t.truncate());
    t.send(0, t.insert(1, "large"), t.insert(3, "c"), t.delete(3, null), Topic.text(null));
    assertRows("t", "1|large");

    t.send(0, t.update(1, UNCHANGED));
    Event leaves = t.delete(1, null).with("__debezium.newkey");
    t.send(1, t.insert(2, UNCHANGED).with("__debezium.oldkey"));
    t.send(0, leaves, Topic.text(null));
    assertRows("t", "2|large");

    assertThat(pipeline.mirror("t").properties().get("cdc2iceberg.position"))
        .contains("\"offsets\":[7,2,1]");
    assertThat(
            Topic.await(
                    Topic.ADMIN
                        .listConsumerGroupOffsets("cdc2iceberg-" + pipeline.name())
                        .partitionsToOffsetAndMetadata())
                .get(new TopicPartition(t.name, 0))
                .offset())
        .isEqualTo(7);
  }

  @Test
  void takesEventsThatWereSentTwiceOnceAndThoseThatWereLostTheSecondTime() {
    pipeline.configure("tables.log.mode = append");
    Topic log = new Topic(pipeline, "log", 2);
    Topic bag = new Topic(pipeline, "bag", 3);
    bag.keyless = true;
    List<Event> logged = List.of(log.insert(1, "a"), log.insert(2, "b"), log.update(1, "c"));
    List<Event> bagged =
        List.of(bag.insert(1, "a"), bag.insert(1, "a"), bag.insert(2, "b"), bag.delete(1, "a"));
    log.send(0, logged.get(0), logged.get(2));
    bag.send(0, bagged.get(0), bagged.get(1));
    bag.send(1, bagged.get(3));
    assertRows("bag", "1|a");

    log.send(0, logged.get(0), logged.get(2));
    log.send(1, logged.get(1));
    bag.send(2, bagged.get(1));
    pipeline.catchUp();
    bag.send(2, bagged.get(2), bagged.get(3), bag.insert(1, "a"));

    assertRows("bag", "1|a", "1|a", "2|b");
    assertThat(pipeline.rows("log"))
        .map(row -> row.replaceAll("^(\\d\\|\\w)\\|\\d+(\\|\\w+).*", "$1$2"))
        .containsExactly("1|a|insert", "1|c|update", "2|b|insert");
  }

  @Test
  void aRepeatedSnapshotReplacesTheRowsOnceItIsWhole() {
    pipeline.configure("tables.past.mode = history");
    pipeline.allowCopy("t", "past");
    List<Topic> both = List.of(new Topic(pipeline, "t", 2), new Topic(pipeline, "past", 2));
    both.get(0).keyless = true;
    for (Topic t : both) {
      t.send(1, t.read("first", 1, "a"), t.read("true", 2, "b"));
      t.send(0, t.read("last", 3, "c"));
    }
    assertRows("t", "1|a", "2|b", "3|c");

    for (Topic t : both) {
      t.send(0, t.read("first", 7, "interrupted"));
      t.send(1, t.read("first", 1, "a"), t.read("true", 4, "d"));
    }
    assertRows("t", "1|a", "2|b", "3|c");
    assertThat(pipeline.status("t").state()).isEqualTo(TableState.COPYING);

    both.forEach(t -> t.send(0, t.read("last_in_data_collection", 3, "changed")));
    assertRows("t", "1|a", "3|changed", "4|d");
    assertThat(pipeline.rows("past"))
        .map(row -> row.replaceAll("^(\\d\\|\\w+\\|.).*", "$1"))
        .containsExactly("1|a|n", "2|b|2", "3|changed|n", "3|c|2", "4|d|n");
  }

  @Test
  void aDaemonFindsNewTopicsAndPartitionsAndSkipsAbortedTransactions() {
    Topic t = new Topic(pipeline, "t", 1);
    t.send(0, t.read("first", 1, "only row"));
    pipeline.catchUp();
    try (Daemon daemon = pipeline.daemon();
        KafkaProducer<byte[], byte[]> producer =
            Topic.producer(Map.of("transactional.id", pipeline.name()))) {
      producer.initTransactions();
      producer.beginTransaction();
      assertThat(producer.send(t.record(0, t.insert(2, "aborted"))))
          .succeedsWithin(Duration.ofMinutes(1));
      producer.abortTransaction();
      t.growTo(2);
      t.send(1, t.update(1, "moved"));
      Topic later = new Topic(pipeline, "later", 1);
      later.send(0, later.update(5, "e"));

      daemon.await(() -> assertThat(pipeline.rows("t")).containsExactly("1|moved"));
      daemon.await(() -> assertThat(pipeline.rows("later")).containsExactly("5|e"));
    }
    assertRows("t", "1|moved");
  }

  @Test
  void offsetsThatAreGoneStopOnlyTheirTableUntilASnapshot() {
    Topic t = new Topic(pipeline, "t", 1);
    Topic other = new Topic(pipeline, "other", 1);
    t.send(0, t.insert(1, "a"));
    pipeline.catchUp();
    t.send(0, t.insert(2, "b"), t.insert(3, "c"));
    t.removeBefore(2);
    other.send(0, other.insert(1, "goes on"));

    assertRefused(pipeline, "public.t", "Retention", "snapshot");
    assertRefused(pipeline, "public.t", "Retention");
    assertThat(pipeline.rows("t")).containsExactly("1|a");
    assertThat(pipeline.rows("other")).containsExactly("1|goes on");

    pipeline.allowCopy("t");
    t.send(0, t.read("first", 2, "b"), t.read("last", 3, "c"));
    assertRows("t", "2|b", "3|c");
  }

  @Test
  void anUnreadableRecordStopsItsTableOrIsADeadLetterWithoutItsContents() {
    pipeline.configure("bad-values = stop\ntables.t.mask.note = null");
    Topic t = new Topic(pipeline, "t", 1);
    t.send(0, t.insert(1, "secret"), Topic.text("{\"secret"), t.insert(2, "secret"));
    assertRefused(pipeline, "public.t", "offset=1", "bad-values");

    pipeline.configure("bad-values = dead-letter");
    assertRows("t", "1|null", "2|null");
    assertThat(pipeline.deadLetters())
        .containsExactly("public.t|topic=%s, partition=0, offset=1||".formatted(t.name));
  }

  @Test
  void refusesJsonWithoutSchemasAndCommandsThatCannotWork() {
    new Topic(pipeline, "t", 1).send(0, Topic.text("{\"after\":{\"id\":1},\"op\":\"c\"}"));

    assertThat(pipeline.engine().check())
        .filteredOn(Finding::fatal)
        .singleElement()
        .extracting(Finding::fix)
        .asString()
        .contains("value.converter.schemas.enable=true");
    assertRefused(pipeline, "public.t", "value.converter.schemas.enable=true");
    assertThatThrownBy(pipeline::verify).hasMessageContaining("verify cannot work");
    assertThatThrownBy(() -> pipeline.engine().snapshot(List.of(), false))
        .hasMessageContaining("snapshot cannot work");
    assertThatThrownBy(() -> pipeline.slots().create()).hasMessageContaining("slot cannot work");
  }

  @Test
  void followsAddedAndWidenedColumnsAndStopsAtOthers() {
    Topic t = new Topic(pipeline, "t", 1);
    t.rows = columns(Schema.OPTIONAL_INT32_SCHEMA).build();
    t.send(0, t.insert(1, 1));
    pipeline.catchUp();
    t.rows =
        columns(Schema.OPTIONAL_INT64_SCHEMA)
            .field("more", SchemaBuilder.string().optional().defaultValue("x").build())
            .build();
    t.send(0, t.insert(2, 1L << 40, null));
    assertRows("t", "1|1|x", "2|1099511627776|null");

    t.rows = columns(Schema.OPTIONAL_STRING_SCHEMA).build();
    t.send(0, t.insert(3, "text"));
    assertRefused(pipeline, "public.t", "changed from long to string", "snapshot");
  }

  private static SchemaBuilder columns(Schema type) {
    return SchemaBuilder.struct().optional().field("id", Schema.INT32_SCHEMA).field("n", type);
  }

  @Test
  void aDroppedTableIsReadAgainFromTheStartOfItsTopic() {
    Topic t = new Topic(pipeline, "t", 1);
    t.send(0, t.insert(1, "a"));
    pipeline.catchUp();
    pipeline.engine().tag("before", false, null);
    pipeline.engine().drop(List.of("t"), plan -> {});
    pipeline.configure("mode = keep-deletes");
    t.send(0, t.insert(1, "again"), t.delete(2, null));

    assertRows("t", "1|again|false|null");
  }

  @Test
  void theHeapDoesNotGrowWithTheTopicsWhoseRecordsAwaitTheirTurn() {
    String note = "x".repeat(20_000);
    try (KafkaProducer<byte[], byte[]> compressing =
        Topic.producer(Map.of("compression.type", "zstd"))) {
      for (int table = 0; table < 24; table++) {
        Topic t = new Topic(pipeline, "t" + table, 2);
        t.send(0, IntStream.range(0, 160).mapToObj(n -> t.update(1, note)).toArray(Event[]::new));
        IntStream.range(0, 450)
            .mapToObj(n -> compressing.send(t.record(1, t.update(2, n < 449 ? note : "last"))))
            .toList()
            .forEach(sent -> assertThat(sent).succeedsWithin(Duration.ofMinutes(1)));
      }
    }

    try (Launched run = pipeline.launchWithHeap("160m", "replicate", "--until-caught-up")) {
      run.exits(0);
    }
    assertThat(pipeline.rows("t23")).containsExactlyInAnyOrder("1|" + note, "2|last");
  }

  @Test
  void aPositionTellsNothingOfAMaskedValue() {
    pipeline.configure("tables.\"*\".mask.note = null");
    for (String table : List.of("a", "b")) {
      Topic t = new Topic(pipeline, table, 1);
      t.send(0, t.insert(1, "secret of " + table));
    }
    pipeline.catchUp();

    assertThat(
            Stream.of("a", "b")
                .map(table -> pipeline.mirror(table).properties().get("cdc2iceberg.position"))
                .map(position -> position.substring(position.indexOf("\"marks\"")))
                .distinct())
        .hasSize(1);
  }

  @Test
  void warnsOfABlockThatMatchesNoTable() {
    Topic t = new Topic(pipeline, "t", 1);
    t.send(0, t.insert(1, "a"));
    pipeline.configure("tables.misspelt.mode = append");

    try (Launched run = pipeline.launch("replicate", "--until-caught-up")) {
      Polling.eventually(() -> assertThat(run.output()).contains("misspelt", "matches no table"));
    }
  }

  @Test
  void logsInWithSaslAndUsesAnotherConverter() {
    Topic t = new Topic(pipeline, "t", 1);
    t.send(0, t.insert(1, "a"));
    String login =
        """
        source.url = "kafka://%s"
        source.kafka {
          security.protocol = SASL_PLAINTEXT, sasl.mechanism = PLAIN
          sasl.jaas.config = "org.apache.kafka.common.security.plain.PlainLoginModule required username=%s password=\\"%%s\\";"
          "value.converter" = "%s"
          "value.converter.counted" = yes
        }"""
            .formatted(
                KafkaBroker.shared().saslAddress(),
                KafkaBroker.USER,
                CountingConverter.class.getName());
    pipeline.configure(login.formatted("wrong"));
    assertRefused(pipeline, "refuses this client", "source.kafka");

    pipeline.configure(login.formatted(KafkaBroker.PASSWORD));
    assertRows("t", "1|a");
    assertThat(CountingConverter.RECORDS).hasValue(1);
  }

  /** Stands in for a converter from the ext folder. */
  public static final class CountingConverter extends JsonConverter {
    static final AtomicInteger RECORDS = new AtomicInteger();

    @Override
    public void configure(Map<String, ?> properties, boolean isKey) {
      assertThat(properties.get("counted")).isEqualTo("yes");
      super.configure(properties, isKey);
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte[] value) {
      RECORDS.incrementAndGet();
      return super.toConnectData(topic, value);
    }
  }
}
