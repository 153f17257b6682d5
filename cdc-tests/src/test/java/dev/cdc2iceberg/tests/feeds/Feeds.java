package dev.cdc2iceberg.tests.feeds;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.KafkaBroker;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Project;
import dev.cdc2iceberg.tests.harness.Pipeline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Points pipelines at Kafka or at a stock connector, starting from the examples that users copy.
 */
final class Feeds {
  private Feeds() {}

  private static void startFrom(String example, Pipeline pipeline) {
    try {
      pipeline.configure(Files.readString(Project.ROOT.resolve("config-examples/" + example)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    pipeline.configure("name = $DATABASE\nsource.password = null");
  }

  static void readKafka(Pipeline pipeline) {
    startFrom("kafka.conf", pipeline);
    pipeline.configure(
        "source { url = \"kafka://%s\", topics = [\"$DATABASE.*\"] }"
            .formatted(KafkaBroker.shared().address()));
  }

  static void runConnector(Pipeline pipeline) {
    if (pipeline.source().server().kind() == Kind.POSTGRES) {
      startFrom("connector.conf", pipeline);
    }
    pipeline.configure("source { url = null, connector = %s }".formatted(connector(pipeline)));
    settings(pipeline)
        .forEach(
            (key, value) ->
                pipeline.configure("source.debezium.%s = \"%s\"".formatted(key, value)));
  }

  /** The properties of a connector in Kafka Connect, with the settings that the docs ask for. */
  static String inConnect(Pipeline pipeline) {
    Map<String, String> settings = new HashMap<>(settings(pipeline));
    settings.putAll(
        Map.of(
            "name",
            pipeline.name(),
            "topic.prefix",
            pipeline.name(),
            "slot.name",
            pipeline.name(),
            "connector.class",
            connector(pipeline),
            "plugin.name",
            "pgoutput",
            "database.server.id",
            "18",
            "skipped.operations",
            "none",
            "bigint.unsigned.handling.mode",
            "precise",
            "schema.history.internal",
            "io.debezium.storage.file.history.FileSchemaHistory",
            "schema.history.internal.file.filename",
            "history"));
    settings.putAll(Map.of("provide.transaction.metadata", "true", "poll.interval.ms", "50"));
    return settings.entrySet().stream().map(Object::toString).collect(Collectors.joining("\n"));
  }

  private static String connector(Pipeline pipeline) {
    return pipeline.source().server().kind() == Kind.POSTGRES
        ? "io.debezium.connector.postgresql.PostgresConnector"
        : "io.debezium.connector.mysql.MySqlConnector";
  }

  private static Map<String, String> settings(Pipeline pipeline) {
    Database database = pipeline.source();
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "database.hostname",
                database.server().host(),
                "database.port",
                "" + database.server().port(),
                "database.user",
                database.user(),
                "database.password",
                database.password()));
    if (database.server().kind() == Kind.POSTGRES) {
      settings.put("database.dbname", database.name());
    } else {
      settings.putAll(
          Map.of(
              "database.include.list",
              database.name(),
              "schema.history.internal.store.only.captured.databases.ddl",
              "true"));
    }
    return settings;
  }
}
