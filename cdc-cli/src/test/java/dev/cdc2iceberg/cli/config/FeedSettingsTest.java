package dev.cdc2iceberg.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The configs of stock connectors and of Kafka, as written by hand and by {@code init}. */
class FeedSettingsTest {
  private static final String KAFKA =
      "source { url = \"kafka://broker\", topics = [\"shop.*\"] }\n";
  private static final String CONNECTOR = "source.connector = com.example.Connector\n";
  private static final String SQL_SERVER =
      """
      {"name": "shop", "config": {
        "connector.class": "io.debezium.connector.sqlserver.SqlServerConnector",
        "database.hostname": "db", "database.user": "cdc", "database.password": "hunter2",
        "database.names": "shop", "topic.prefix": "shop", "column.exclude.list": "dbo\\\\.users\\\\.ssn",
        "schema.history.internal.kafka.topic": "history", "skipped.operations": "t",
        "value.converter": "com.example.AvroConverter", "value.converter.basic.auth.user.info": "me:hunter3"}}""";

  @TempDir Path folder;

  private Settings load(String config) throws IOException {
    Files.writeString(folder.resolve("new.conf"), config + "\niceberg.warehouse = lake");
    Map<String, String> environment =
        Map.of("DB_PASSWORD", "pw", "VALUE_CONVERTER_BASIC_AUTH_USER_INFO", "me:pw");
    return new SettingsReader(new Flags("new.conf", null, null), folder, environment).settings();
  }

  private SourceSettings imported(String url) throws IOException {
    String old = Files.writeString(folder.resolve("old.json"), SQL_SERVER).toString();
    String config = ConfigTemplate.of(old, url, null).text();
    assertThat(config).doesNotContain("hunter");
    return load(config).source();
  }

  @Test
  void initKeepsAConnectorThatHasNoNativeSource() throws IOException {
    ConnectionSettings connection = imported(null).connection();

    assertThat(connection.feed().connector())
        .isEqualTo("io.debezium.connector.sqlserver.SqlServerConnector");
    assertThat(connection.debezium())
        .isEqualTo(
            Map.of(
                "database.hostname", "db",
                "database.user", "cdc",
                "database.password", "pw",
                "database.names", "shop",
                "topic.prefix", "shop",
                "column.exclude.list", "dbo\\.users\\.ssn"));
  }

  @Test
  void initReadsAConnectorsTopicsWithItsConverters() throws IOException {
    SourceSettings source = imported("kafka://broker:9093");

    assertThat(source.address().port()).isEqualTo(9093);
    assertThat(source.connection().feed())
        .isEqualTo(
            new ConnectionSettings.Feed(
                "",
                List.of("shop.*"),
                Map.of(
                    "value.converter", "com.example.AvroConverter",
                    "value.converter.basic.auth.user.info", "me:pw")));
  }

  @Test
  void neitherIsAudited() throws IOException {
    assertThat(load(KAFKA).audit().enabled()).isFalse();
    assertThat(load(CONNECTOR).audit().enabled()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          kafka     | source.topics = []                            | Give the globs
          kafka     | source.password = hunter2                     | only a host and a port
          kafka     | source.kafka.enable.auto.commit = true        | may not set enable.auto.commit
          kafka     | source.debezium.snapshot.mode = never         | may not set snapshot.mode
          kafka     | source.tls.mode = require                     | source.kafka
          kafka     | tables.t.merge = true                         | native PostgreSQL or MySQL
          connector | source.topics = [a]                           | kafka://host:9092
          connector | source.connector = sqlserver                  | a connector's class
          connector | source.debezium.offset.storage.topic = a      | may not set offset.storage.topic
          connector | tables.t.refresh = 1h                         | native PostgreSQL or MySQL
          """)
  void refusesWhatCannotWork(String source, String line, String message) {
    assertThatThrownBy(() -> load((source.equals("kafka") ? KAFKA : CONNECTOR) + line))
        .isInstanceOf(Failure.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter");
  }
}
