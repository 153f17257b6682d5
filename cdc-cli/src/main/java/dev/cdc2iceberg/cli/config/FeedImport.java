package dev.cdc2iceberg.cli.config;

import com.typesafe.config.ConfigUtil;
import dev.cdc2iceberg.cli.terminal.Secrets;
import dev.cdc2iceberg.source.connector.ConnectorSettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Carries a connector's settings over to a config that runs that connector, or reads its topics.
 */
record FeedImport(Map<String, String> remaining, ConfigTemplate template) {
  /**
   * The settings of Debezium Server, of Kafka Connect and of transforms, which are not the
   * connector's.
   */
  private static final Pattern NOT_ITS_OWN =
      Pattern.compile(
          "(debezium|quarkus|transforms|predicates|errors|producer|topic\\.creation|(key|value|header)\\.converter)(\\..*)?");

  private static final Pattern CONVERTER = Pattern.compile("(key|value)\\.converter(\\..*)?");

  /** Takes the connector's own settings, its filters and masks among them. */
  void runConnector(String type) {
    template.feedSettings.add("connector = " + ConfigUtil.quoteString(type));
    for (String key : List.copyOf(remaining.keySet())) {
      if (ConnectorSettings.isManaged(key) || key.equals("skipped.operations")) {
        remaining.remove(key);
        template.leaveOut(key, "the pipeline decides it");
      } else if (!NOT_ITS_OWN.matcher(key).matches()) {
        take("debezium", key);
      }
    }
  }

  /**
   * The connector keeps running in Kafka Connect, so only what tells how to read its topics is of
   * use.
   */
  void readTopics() {
    String prefix = remaining.getOrDefault("topic.prefix", "");
    if (prefix.matches("[\\w.-]+")) {
      template.topics = prefix + ".*";
    }
    List.copyOf(remaining.keySet()).stream()
        .filter(key -> CONVERTER.matcher(key).matches())
        .forEach(key -> take("kafka", key));
    if (remaining.containsKey("unavailable.value.placeholder")) {
      take("debezium", "unavailable.value.placeholder");
    }
    remaining.clear();
  }

  /** A value that is or holds a secret comes from the environment instead. */
  private void take(String block, String key) {
    String value = Objects.requireNonNull(remaining.remove(key));
    if (key.matches("(?is).*[._]with[._]salt[._].*")) {
      template.leaveUnresolved(
          key,
          "its name holds a salt, so add it to source.debezium by hand, or use mask under `tables`");
      return;
    }
    String hocon = ConfigUtil.quoteString(value);
    if ((Secrets.isCredential(key)
            && !key.equals("message.key.columns")
            && !key.endsWith("converter"))
        || value.matches("(?is).*(\\$\\{|password=|://[^/]*:[^/]*@).*")) {
      String variable =
          key.equals("database.password")
              ? "DB_PASSWORD"
              : key.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
      hocon = "${" + variable + "}";
      template.leaveOut(key, "set the environment variable " + variable);
    }
    template.feedSettings.add(block + "." + ConfigUtil.quoteString(key) + " = " + hocon);
  }
}
