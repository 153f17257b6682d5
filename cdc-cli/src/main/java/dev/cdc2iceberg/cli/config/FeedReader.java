package dev.cdc2iceberg.cli.config;

import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.source.connector.ConnectorSettings;
import dev.cdc2iceberg.source.kafka.KafkaClients;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads the settings of a stock connector or of Kafka, and refuses those that neither can honour.
 */
final class FeedReader {
  private static final Pattern CLASS_NAME = Pattern.compile("([\\w$]+\\.)+[\\w$]+");
  private static final List<String> NATIVE_ONLY =
      List.of(
          "source.tls.mode",
          "source.tls.ca-file",
          "source.tls.cert-file",
          "source.tls.key-file",
          "source.ssh.host",
          "copy.url",
          "copy.max-rate",
          "fallback-refresh");
  private static final ConnectionSettings.Tls NO_TLS =
      new ConnectionSettings.Tls(ConnectionSettings.TlsMode.DISABLE, null, null, null, "");

  private final ConfigValues values;
  private final Setting connector;

  FeedReader(ConfigValues values) {
    this.values = values;
    this.connector = values.get("source.connector");
  }

  /** Whether the config names a stock connector or Kafka. If not, their settings are refused. */
  boolean applies() {
    boolean kafka =
        !connector.isSet()
            && url().filter(url -> url.scheme().equals(SourceAddress.KAFKA)).isPresent();
    Setting topics = values.get("source.topics");
    Setting properties = values.get("source.kafka");
    if (!kafka && !(topics.texts().isEmpty() && properties.properties().isEmpty())) {
      throw (topics.texts().isEmpty() ? properties : topics)
          .invalid("needs source.url = \"kafka://host:9092\", and no source.connector.");
    }
    return kafka || connector.isSet();
  }

  private Optional<SourceAddress> url() {
    Setting url = values.get("source.url");
    return url.isSet() ? Optional.of(SourceUrl.parse(url.text(), url::invalid)) : Optional.empty();
  }

  SourceAddress address() {
    return connector.isSet()
        ? new SourceAddress(SourceAddress.CONNECTOR, "", 0, "", "", "", Map.of())
        : url().orElseThrow();
  }

  /** The password is {@code source.password} or its file's; empty if neither is set. */
  ConnectionSettings connection(String password) {
    refuseNativeSettings();
    return connector.isSet() ? ofConnector(password) : ofKafka(password);
  }

  private void refuseNativeSettings() {
    List<Setting> given =
        new ArrayList<>(NATIVE_ONLY.stream().map(values::get).filter(Setting::isSet).toList());
    for (Setting table : values.tables().values()) {
      Stream.of("refresh").map(table::member).filter(Setting::isSet).forEach(given::add);
      Stream.of("merge", "keep-dropped-partitions")
          .map(table::member)
          .filter(Setting::flag)
          .forEach(given::add);
    }
    if (!given.isEmpty()) {
      throw given
          .get(0)
          .invalid(
              "needs a native PostgreSQL or MySQL source. Remove it. TLS and the like are set in source.%s."
                  .formatted(connector.isSet() ? "debezium" : "kafka"));
    }
  }

  private ConnectionSettings ofConnector(String password) {
    String type =
        connector.matching(
            CLASS_NAME,
            "a connector's class, such as io.debezium.connector.sqlserver.SqlServerConnector");
    Map<String, String> properties = new TreeMap<>();
    url()
        .ifPresent(
            url -> {
              if (url.scheme().equals(SourceAddress.KAFKA) || !url.parameters().isEmpty()) {
                throw values
                    .get("source.url")
                    .invalid(
                        "cannot be used with source.connector. Describe the connection in source.debezium.");
              }
              properties.putAll(
                  Map.of(
                      "database.hostname",
                      url.host(),
                      "database.port",
                      "" + url.port(),
                      "database.user",
                      url.user(),
                      "database.password",
                      url.password(),
                      url.scheme().equals("postgresql")
                          ? "database.dbname"
                          : "database.include.list",
                      url.database()));
            });
    Setting user = values.get("source.user");
    if (user.isSet()) {
      properties.put("database.user", user.text());
    }
    if (!password.isEmpty()) {
      properties.put("database.password", password);
    }
    properties.values().removeIf(String::isEmpty);
    properties.putAll(own("source.debezium", ConnectorSettings::isManaged));
    return new ConnectionSettings(
        NO_TLS, null, properties, new ConnectionSettings.Feed(type, List.of(), Map.of()));
  }

  private ConnectionSettings ofKafka(String password) {
    SourceAddress url = address();
    if (!(url.user() + url.database() + password).isEmpty()
        || !url.parameters().isEmpty()
        || values.get("source.user").isSet()) {
      throw values
          .get("source.url")
          .invalid(
              "takes only a host and a port for Kafka. Choose topics with source.topics, and log in with the consumer's properties in source.kafka.");
    }
    Setting topics = values.get("source.topics");
    if (topics.texts().isEmpty()) {
      throw topics.invalid("is not set. Give the globs of Debezium's topics, as in [\"shop.*\"].");
    }
    return new ConnectionSettings(
        NO_TLS,
        null,
        own("source.debezium", key -> !key.equals("unavailable.value.placeholder")),
        new ConnectionSettings.Feed(
            "", topics.texts(), own("source.kafka", KafkaClients::isFixed)));
  }

  private Map<String, String> own(String key, Predicate<String> refused) {
    Setting setting = values.get(key);
    Map<String, String> properties = setting.properties();
    for (String name : properties.keySet()) {
      if (refused.test(name)) {
        throw setting.invalid(
            "may not set %s, which is the pipeline's to decide or has no effect here. Remove it."
                .formatted(name));
      }
    }
    return properties;
  }
}
