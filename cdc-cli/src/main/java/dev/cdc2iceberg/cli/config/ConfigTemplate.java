package dev.cdc2iceberg.cli.config;

import com.typesafe.config.ConfigUtil;
import dev.cdc2iceberg.cli.terminal.Secrets;
import dev.cdc2iceberg.engine.Inspection;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceAddress;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Builds the config file that {@code init} writes. It never holds a password. */
public final class ConfigTemplate {
  private static final String TEMPLATE =
      """
      # docs/configuration.md lists every setting. Relative paths start at this file's folder.
      %s
      # Names the replication slot, the publication, and the Iceberg table that holds the pipeline's state.
      name = %s

      source {
      %s
      }

      # A local folder gets a SQLite catalog inside it. A bucket needs iceberg.catalog.
      iceberg.warehouse = %s

      # How often changes reach Iceberg. Shorter is fresher, and makes more files.
      commit.interval = 60s

      # Rules for every table: numbers instead of strings, PostGIS as WKB, and pgvector as lists.
      # columns.source-types { numeric = "decimal(38,9)", geometry = binary, geography = binary, vector = "list<float>" }
      # columns.exclude = [password_hash]

      # A cache. If it is lost, it is rebuilt from Iceberg. The systemd unit and the Docker image set their own.
      # state-dir = "./state"
      %s""";

  private static final String DATABASE =
      """
      url = %s

      # From the environment, as are PGPASSWORD and MYSQL_PWD. Or: password-file = "/run/secrets/db-password"
      password = ${?DB_PASSWORD}

      # Globs over schema.table. Empty lists mirror every user table.
      tables = %s
      exclude = %s%s

      # A remote host must offer TLS. Its certificate is checked against this CA file, or else Java's trust store.
      # tls.ca-file = "server-ca.pem"
      # Or, to encrypt without checking the certificate: tls.mode = require""";

  private static final String GENERATED =
      "\n# On PostgreSQL 18, mirror stored generated columns too.\ngenerated-columns = true";

  final List<String> tables = new ArrayList<>();
  final List<String> exclude = new ArrayList<>();
  private final List<String> lines = new ArrayList<>();
  private final List<String> leftOut = new ArrayList<>();
  private final List<String> unresolved = new ArrayList<>();
  @Nullable SourceAddress source;

  /** The lines of the source block for a stock connector or Kafka. */
  final List<String> feedSettings = new ArrayList<>();

  String topics = "*.*.*";
  String name = "";
  String warehouse = "./lake";
  boolean hasCatalog;
  private boolean adopted;

  /** The flags win over the imported file. */
  public static ConfigTemplate of(
      @Nullable String importFrom, @Nullable String url, @Nullable String warehouse) {
    ConfigTemplate template = new ConfigTemplate();
    SourceAddress given =
        url == null ? null : SourceUrl.parse(url, why -> Failure.user("--source " + why));
    template.source = given;
    if (importFrom != null) {
      new DebeziumImport(local("--from", importFrom), template).run();
    }
    if (given != null && !template.readsKafka() && !template.feedSettings.isEmpty()) {
      throw Failure.user(
          "--source names a database that is read natively, and --from another connector. Leave one out.");
    }
    template.source = given == null ? template.source : given;
    if (template.source == null && template.feedSettings.isEmpty()) {
      throw Failure.user(
          "init needs a database. Pass --source "
              + SourceUrl.EXAMPLE
              + ", or --from with Debezium's settings.");
    }
    template.warehouse = Objects.requireNonNullElse(warehouse, template.warehouse);
    if (LocalFiles.isRemote(template.warehouse) && !template.hasCatalog) {
      template.set(List.of("iceberg", "catalog", "type"), "hadoop");
    }
    return template;
  }

  /**
   * Takes over the other flags. A warehouse is found from the working folder, as on any command
   * line, wherever the file goes.
   */
  public void choose(Flags flags, Path workingDir) {
    if (flags.name() != null) {
      name(flags.name());
    }
    if (!flags.include().isEmpty()) {
      tables.clear();
      tables.addAll(flags.include());
    }
    exclude.addAll(flags.exclude());
    if (flags.config() != null
        && flags.warehouse() != null
        && !workingDir.equals(local("--config", flags.config()).getParent())) {
      anchorWarehouse();
    }
  }

  private void anchorWarehouse() {
    if (!hasCatalog && !LocalFiles.isRemote(warehouse)) {
      warehouse = local("--warehouse", warehouse).toString();
    }
  }

  private void name(String given) {
    if (!given.matches("[a-z0-9_]{1," + SettingsReader.NAME_LENGTH + "}")) {
      throw Failure.user(
          "--name must be at most %d lower-case letters, digits and underscores, such as shop_eu."
              .formatted(SettingsReader.NAME_LENGTH));
    }
    name = given;
  }

  /** The warehouse if it is a folder, as it is for every pipeline that runs without a file. */
  public Optional<String> localWarehouse() {
    return Optional.of(warehouse).filter(location -> !LocalFiles.isRemote(location));
  }

  /** Makes this the config of a pipeline that has run without one. */
  public void adopt(Settings running) {
    adopted = true;
    name = running.name();
    warehouse = running.iceberg().warehouse();
  }

  /** Refreshes a table that cannot be streamed, and leaves out one that cannot be copied either. */
  public void workAround(Inspection.Obstacle obstacle) {
    Finding why = obstacle.why();
    String table = obstacle.table().toString();
    lines.add("");
    comment(why.message());
    if (!obstacle.copyable()) {
      comment("So it is in source.exclude.");
      exclude.add(table);
      return;
    }
    if (!why.sql().isEmpty()) {
      comment("To stream it, delete this block and run:");
      why.sql().forEach(fix -> comment("  " + fix.head() + ";"));
    }
    setRaw(List.of("tables", table, "refresh"), "1h");
  }

  private static Path local(String flag, String file) {
    return LocalFiles.resolve(
        file, Path.of("").toAbsolutePath(), why -> Failure.user(flag + " " + why));
  }

  void set(List<String> key, String value) {
    setRaw(key, ConfigUtil.quoteString(value));
  }

  void setRaw(List<String> key, String hocon) {
    lines.add(ConfigUtil.joinPath(key) + " = " + hocon);
  }

  void comment(String text) {
    lines.add("# " + text.replaceAll("\\p{Cc}", "?"));
  }

  void leaveOut(String key, String why) {
    leftOut.add(line(key, why));
  }

  /** Leaves out a setting whose loss may expose data, so the config will not run as it is. */
  void leaveUnresolved(String key, String why) {
    leaveOut(key, why);
    unresolved.add(line(key, why).replace("${", "$ {"));
  }

  /** Formats one such setting, without the salt that a {@code column.mask.hash} key ends in. */
  private static String line(String key, String why) {
    return (key.replaceFirst("(?is)[._]with[._]salt[._].*", "") + ": " + why + ".")
        .replaceAll("\\p{Cc}", "?");
  }

  /** Whether the config runs as it is written. */
  public boolean resolved() {
    return unresolved.isEmpty();
  }

  /** The imported settings that have no counterpart, each with the reason. */
  public List<String> leftOut() {
    return leftOut;
  }

  public String text() {
    String word =
        (name.isEmpty() && source != null ? source.database() : name)
            .toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9_]", "_");
    return TEMPLATE.formatted(
        preamble(),
        ConfigUtil.quoteString(
            word.isEmpty()
                ? "cdc2iceberg"
                : word.substring(0, Math.min(word.length(), SettingsReader.NAME_LENGTH))),
        sourceBlock().indent(2).stripTrailing(),
        ConfigUtil.quoteString(warehouse),
        lines.isEmpty() ? "" : "\n" + String.join("\n", lines).strip() + "\n");
  }

  /** Whether the source is a Kafka cluster. */
  public boolean readsKafka() {
    return source != null && source.scheme().equals(SourceAddress.KAFKA);
  }

  private String sourceBlock() {
    SourceAddress address = source;
    if (address != null && !readsKafka()) {
      return DATABASE.formatted(
          ConfigUtil.quoteString(url(address)),
          list(tables),
          list(exclude),
          address.scheme().startsWith("postgres") && !adopted ? GENERATED : "");
    }
    List<String> block =
        new ArrayList<>(List.of("# docs/debezium.md says what holds for this source."));
    if (address != null) {
      block.add(
          "url = " + ConfigUtil.quoteString("kafka://" + address.host() + ":" + address.port()));
      block.add("topics = " + list(List.of(topics)));
      block.add(
          "# TLS and SASL take the consumer's own properties, as in: kafka.security.protocol = SSL");
    }
    block.addAll(feedSettings);
    block.addAll(List.of("tables = " + list(tables), "exclude = " + list(exclude)));
    return String.join("\n", block);
  }

  private String preamble() {
    String comments =
        leftOut.stream()
            .collect(Collectors.joining("\n#   ", "#\n# Not carried over:\n#   ", "\n"));
    String stop =
        unresolved.stream()
            .map(ConfigUtil::quoteString)
            .collect(
                Collectors.joining(
                    "\n  ",
                    "\n# These Debezium settings may have filtered or masked data. Nothing runs until you replace them and delete the list.\nunresolved-imports = [\n  ",
                    "\n]\n"));
    return (leftOut.isEmpty() ? "" : comments) + (resolved() ? "" : stop);
  }

  static String list(List<String> texts) {
    return texts.stream().map(ConfigUtil::quoteString).collect(Collectors.joining(", ", "[", "]"));
  }

  private static String url(SourceAddress address) {
    String parameters =
        address.parameters().entrySet().stream()
            .filter(parameter -> !Secrets.isCredential(parameter.getKey()))
            .map(
                parameter ->
                    parameter.getKey() + "=" + encode(parameter.getValue()).replace("%2F", "/"))
            .collect(Collectors.joining("&"));
    return "%s://%s@%s:%d/%s%s"
        .formatted(
            address.scheme(),
            encode(address.user().isEmpty() ? "cdc" : address.user()),
            address.host(),
            address.port(),
            encode(address.database()),
            parameters.isEmpty() ? "" : "?" + parameters);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }

  public void write(String file) {
    try {
      Files.writeString(local("--config", file), text(), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw Failure.user(file + " exists, and init does not overwrite files. Name a new file.");
    } catch (IOException e) {
      throw Failure.user(
          "Cannot write "
              + file
              + ". Check that its folder exists, and that this user may write there.");
    }
  }
}
