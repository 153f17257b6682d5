package dev.cdc2iceberg.tests.feeds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.ConnectWorker;
import dev.cdc2iceberg.testkit.KafkaBroker;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Server;
import dev.cdc2iceberg.tests.harness.Daemon;
import dev.cdc2iceberg.tests.harness.Launched;
import dev.cdc2iceberg.tests.harness.Pipeline;
import dev.cdc2iceberg.tests.harness.Polling;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Debezium's own connectors under writes and schema changes, while their processes are killed. */
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 8, unit = TimeUnit.MINUTES)
class KillsTest {
  private static final int KILLS = 3;

  @Test
  void throughKafkaConnect() {
    try (Pipeline mysql = new Pipeline(Server.shared(Kind.MYSQL));
        Pipeline postgres = new Pipeline(Server.shared(Kind.POSTGRES))) {
      List<Pipeline> both = List.of(mysql, postgres);
      List<Shop> shops = both.stream().map(Shop::new).toList();
      both.forEach(Feeds::readKafka);
      both.forEach(pipeline -> pipeline.allowCopy("*"));
      try (ConnectWorker worker =
          new ConnectWorker(
              KafkaBroker.shared(),
              List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"),
              Feeds.inConnect(mysql),
              Feeds.inConnect(postgres))) {
        both.forEach(KillsTest::awaitMirrored);
        shops.forEach(Shop::startWriting);
        for (int kill = 0; kill < KILLS; kill++) {
          for (Shop shop : shops) {
            shop.migrate(kill);
          }
          both.forEach(KillsTest::killAfterACommit);
          worker.crash();
        }
        shops.forEach(Shop::close);
        both.forEach(KillsTest::awaitMirrored);
      } finally {
        shops.forEach(Shop::close);
      }
    }
  }

  @Test
  void inTheEmbeddedEngine() {
    try (Pipeline pipeline = new Pipeline(Server.shared(Kind.MYSQL))) {
      try (Shop shop = new Shop(pipeline)) {
        Feeds.runConnector(pipeline);
        shop.startWriting();
        for (int kill = 0; kill < KILLS; kill++) {
          killAfterACommit(pipeline);
          shop.migrate(kill);
        }
        killAfterACommit(pipeline);
      }
      pipeline.loseState();
      awaitMirrored(pipeline);
    }
  }

  private static void killAfterACommit(Pipeline pipeline) {
    try (Launched daemon = pipeline.launch("replicate")) {
      Polling.eventually(
          () -> assertThat(daemon.output()).containsPattern("(?s)Committed.*Committed"));
      assertThat(daemon.output()).doesNotContain("stopped");
    }
  }

  private static void awaitMirrored(Pipeline pipeline) {
    try (Daemon daemon = pipeline.daemon()) {
      daemon.await(pipeline::assertMirrored);
    }
  }
}
