package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cdc2iceberg.testkit.ConnectWorker;
import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.KafkaBroker;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A million of Debezium's events from Kafka, beside Iceberg's own sink appending the same topic.
 */
class KafkaBench {
  private static final int ROUNDS = 1000;
  private static final int EVENTS = ROUNDS * 1000;
  private static final String TOPIC = "bench.public.orders";
  private static final Pattern ADDED = Pattern.compile("\"total-records\" ?: ?\"(\\d+)\"");

  @Test
  void aMillionEvents(@TempDir Path folder) throws Exception {
    try (Server server = Orders.server();
        KafkaBroker broker = new KafkaBroker()) {
      Database database = server.newDatabase();
      produce(database, broker);
      Ours ours =
          Ours.create(
              database,
              folder,
              "kafka",
              "source { url = \"kafka://%s\", password = null, topics = [\"%s\"] }"
                  .formatted(broker.address(), TOPIC));

      Timing timing = ours.catchUp();

      assertThat(rows(ours)).isEqualTo(database.value("SELECT count(*) FROM orders"));
      Results.report(
          "Kafka, a million events",
          timing,
          "iceberg-kafka-connect",
          sink(broker, folder.resolve("sink")),
          0.5);
    }
  }

  /** Half are a snapshot's rows, and the rest inserts, updates and deletes. */
  private static void produce(Database database, KafkaBroker broker) {
    Orders orders = Orders.PLAIN.sized("orders", EVENTS / 2);
    orders.load(database);
    String connector =
        """
        name=bench
        connector.class=io.debezium.connector.postgresql.PostgresConnector
        plugin.name=pgoutput
        topic.prefix=bench
        tombstones.on.delete=false
        poll.interval.ms=20
        producer.override.compression.type=lz4
        producer.override.batch.size=1000000
        producer.override.linger.ms=20
        database.hostname=%s
        database.port=%d
        database.dbname=%s
        database.user=%s
        database.password=%s
        """
            .formatted(
                database.server().host(),
                database.server().port(),
                database.name(),
                database.user(),
                database.password());
    try (ConnectWorker worker =
            new ConnectWorker(broker, List.of("-Xmx2g", "-XX:+UseParallelGC"), connector);
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()))) {
      await(worker, () -> records(admin) == EVENTS / 2);
      orders.churn(database, ROUNDS / 2, Orders.LARGE, "");
      await(worker, () -> records(admin) == EVENTS);
    }
  }

  private static void await(ConnectWorker worker, Callable<Boolean> condition) {
    Awaitility.await()
        .ignoreExceptions()
        .failFast(() -> assertThat(worker.log()).doesNotContain("ERROR"))
        .pollInterval(Duration.ofMillis(250))
        .atMost(Duration.ofMinutes(20))
        .until(condition);
  }

  private static long records(Admin admin) throws Exception {
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    admin
        .describeTopics(List.of(TOPIC))
        .allTopicNames()
        .get()
        .get(TOPIC)
        .partitions()
        .forEach(
            each -> ends.put(new TopicPartition(TOPIC, each.partition()), OffsetSpec.latest()));
    return admin.listOffsets(ends).all().get().values().stream()
        .mapToLong(end -> end.offset())
        .sum();
  }

  private static String rows(Ours ours) throws IOException {
    Process status =
        Timing.process(ours.database(), ours.folder(), ours.command("status", "--json")).start();
    return new ObjectMapper().readTree(status.getInputStream()).at("/tables/0/rows").asText();
  }

  /** From when its worker is up until the last record is committed. It gets four times our heap. */
  private static double sink(KafkaBroker broker, Path warehouse) {
    String connector =
        """
        name=sink
        connector.class=org.apache.iceberg.connect.IcebergSinkConnector
        topics=%s
        iceberg.tables=public.orders
        iceberg.tables.auto-create-enabled=true
        iceberg.control.commit.interval-ms=5000
        iceberg.catalog.type=hadoop
        iceberg.catalog.warehouse=%s
        iceberg.kafka.bootstrap.servers=%s
        """
            .formatted(TOPIC, warehouse, broker.address());
    try (ConnectWorker worker =
        new ConnectWorker(broker, List.of("-Xmx2g", "-XX:+UseParallelGC"), connector)) {
      long start = System.nanoTime();
      Path metadata = warehouse.resolve("public/orders/metadata");
      await(
          worker,
          () -> {
            String version = Files.readString(metadata.resolve("version-hint.text")).strip();
            return ADDED
                .matcher(Files.readString(metadata.resolve("v" + version + ".metadata.json")))
                .results()
                .anyMatch(total -> Long.parseLong(total.group(1)) >= EVENTS);
          });
      return (System.nanoTime() - start) / 1e9;
    }
  }
}
