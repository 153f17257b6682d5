package dev.cdc2iceberg.cli.config;

import dev.cdc2iceberg.cli.terminal.Secrets;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.source.debezium.PassedSettings;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Translates Debezium's settings into the new config, and lists every one that it cannot. */
final class DebeziumImport {
  private static final String SINK = "debezium.sink.iceberg.";
  private static final Pattern CATALOG_KEY =
      Pattern.compile(
          "type|catalog-impl|uri|io-impl|credential|token|scope|oauth2-server-uri|(s3|gcs|adls|glue|client|rest|header|jdbc)\\..+");

  /** Settings that narrow or protect what is captured, however their keys are spelled. */
  private static final Pattern PROTECTIVE_KEY =
      Pattern.compile(
          "(?i).*((table|schema|database|column)[._]((in|ex)clude[._]list|whitelist|blacklist)|column[._](mask|truncate)"
              + "|select[._]statement[._]overrides|gtid[._]source[._](in|ex)cludes|initial[._]statements|publication[._]name|[._]sse[._]|encrypt|kms).*");

  private static final Pattern TRANSFORM_KEY =
      Pattern.compile("(?i)(.*[._])?transforms[._].+[._]type");

  /** The transforms that are known to drop and mask nothing. */
  private static final Pattern HARMLESS_TRANSFORM =
      Pattern.compile(
          "(io\\.debezium|org\\.apache\\.kafka)\\..*\\.(ExtractNewRecordState|ExtractNewDocumentState|ByLogicalTableRouter|ToLogicalTopicRouter|RegexRouter|TimestampRouter"
              + "|PartitionRouting|InsertField|InsertHeader|TimezoneConverter|ExtractChangedRecordState|SetSchemaMetadata)(\\$\\w+)?");

  private final Path file;
  private final ConfigTemplate template;
  private final Map<String, String> remaining;

  DebeziumImport(Path file, ConfigTemplate template) {
    this.file = file;
    this.template = template;
    this.remaining = DebeziumFile.read(file);
  }

  void run() {
    String connector = take("connector.class").orElse("");
    if (!connector.matches("([\\w$]+\\.)*[\\w$]+") || connector.endsWith("SinkConnector")) {
      throw Failure.user(
          file
              + " has no connector.class of a source connector. Pass the source connector's settings.");
    }
    template.name = remaining.getOrDefault("topic.prefix", remaining.getOrDefault("name", ""));
    remaining.remove("name");
    if (template.readsKafka()) {
      new FeedImport(remaining, template).readTopics();
    } else if (connector.matches("(?i).*(postgres|mysql|mariadb).*")) {
      remaining.remove("topic.prefix");
      source(connector.toLowerCase(Locale.ROOT).contains("postgres"));
      publication();
      new DebeziumFilters(remaining, template).run();
    } else {
      new FeedImport(remaining, template).runConnector(connector);
    }
    sink();
    remaining.forEach(
        (key, value) -> {
          if (mayHideData(key, value)) {
            template.leaveUnresolved(
                key,
                "it may have filtered or masked data, so do the same with source.exclude or `tables`");
          } else {
            template.leaveOut(key, reason(key));
          }
        });
  }

  /** Keeps the publication's name, since a user's own publication may be the only table filter. */
  private void publication() {
    boolean usersOwn = "disabled".equalsIgnoreCase(remaining.get("publication.autocreate.mode"));
    String name = literal("publication.name", usersOwn ? "dbz_publication" : "");
    if (!name.isEmpty()) {
      template.set(List.of("source", "publication"), name);
    }
  }

  /**
   * Whether a setting may filter or mask data, as any unknown transform, converter or
   * post-processor may.
   */
  private boolean mayHideData(String key, String value) {
    if (value.isBlank()) {
      return false;
    }
    if (key.equals("converters") || key.equals("post.processors")) {
      return Stream.of(value.split(",", -1))
          .map(
              name ->
                  remaining.getOrDefault(
                      name.strip() + ".type",
                      remaining.getOrDefault(key + "." + name.strip() + ".type", "")))
          .anyMatch(type -> !type.startsWith("io.debezium."));
    }
    return TRANSFORM_KEY.matcher(key).matches()
        ? !HARMLESS_TRANSFORM.matcher(value).matches()
        : PROTECTIVE_KEY.matcher(key).matches();
  }

  private Optional<String> take(String key) {
    return Optional.ofNullable(remaining.remove(key)).filter(value -> !value.isEmpty());
  }

  /**
   * Takes a value, unless it is a placeholder such as <code>${env:HOST}</code>, which is reported
   * as not carried over.
   */
  private String literal(String key, String otherwise) {
    return remaining.getOrDefault(key, "").contains("${") ? otherwise : take(key).orElse(otherwise);
  }

  private void source(boolean postgres) {
    for (String needed : List.of("database.hostname", "database.user")) {
      if (remaining.getOrDefault(needed, "").isEmpty()) {
        template.leaveOut(needed, "it is missing, so correct source.url");
      }
    }
    Map<String, String> parameters = new LinkedHashMap<>();
    take("database.sslmode")
        .or(() -> take("database.ssl.mode"))
        .ifPresent(mode -> parameters.put("sslmode", mode));
    Stream.of("sslrootcert", "sslcert", "sslkey")
        .forEach(name -> take("database." + name).ifPresent(path -> parameters.put(name, path)));
    String usualPort = postgres ? "5432" : "3306";
    String port =
        remaining.getOrDefault("database.port", "").matches("\\d{1,5}")
            ? literal("database.port", usualPort)
            : usualPort;
    template.source =
        new SourceAddress(
            postgres ? "postgresql" : "mysql",
            literal("database.hostname", "localhost"),
            Integer.parseInt(port),
            literal("database.dbname", postgres ? "postgres" : ""),
            literal("database.user", ""),
            "",
            parameters);
  }

  private void sink() {
    template.warehouse = literal(SINK + "warehouse", template.warehouse);
    boolean append = take(SINK + "upsert").filter("false"::equalsIgnoreCase).isPresent();
    boolean keep = take(SINK + "upsert-keep-deletes").filter("true"::equalsIgnoreCase).isPresent();
    if (append || keep) {
      template.set(List.of("mode"), append ? "append" : "keep-deletes");
    }
    for (String key : List.copyOf(remaining.keySet())) {
      String name = key.startsWith(SINK) ? key.substring(SINK.length()) : "";
      String value = remaining.getOrDefault(key, "");
      boolean catalogNamed =
          remaining.containsKey(SINK + "type")
              || remaining.containsKey(SINK + "catalog-impl")
              || template.hasCatalog;
      if (catalogNamed && CATALOG_KEY.matcher(name).matches()) {
        remaining.remove(key);
        template.hasCatalog = true;
        if (Secrets.isCredential(name)
            || value.matches("(?is).*(\\$\\{|password=|://[^/]*:[^/]*@).*")) {
          String variable = "ICEBERG_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
          template.setRaw(List.of("iceberg", "catalog", name), "${?" + variable + "}");
          template.leaveOut(key, "set the environment variable " + variable);
        } else {
          template.set(List.of("iceberg", "catalog", name), value);
        }
      }
    }
  }

  private String reason(String key) {
    if (key.equals("database.password")) {
      return "set the environment variable DB_PASSWORD";
    }
    if (key.equals("slot.name")) {
      return "the pipeline makes its own slot, so drop Debezium's when you retire it";
    }
    if (remaining.getOrDefault(key, "").contains("${")) {
      return "its value is a placeholder, so fill it in by hand";
    }
    return PassedSettings.refusal(key).orElse("it has no counterpart");
  }
}
