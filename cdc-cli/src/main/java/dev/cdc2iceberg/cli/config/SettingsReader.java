package dev.cdc2iceberg.cli.config;

import com.typesafe.config.ConfigValueFactory;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.catalog.LakeSettings;
import dev.cdc2iceberg.iceberg.catalog.NameRule;
import dev.cdc2iceberg.iceberg.maintenance.MaintenanceSettings;
import dev.cdc2iceberg.settings.AuditSettings;
import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.CopySettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.registry.Sources;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Builds the engine's settings from the config file and flags. A bad value is a user error. */
public final class SettingsReader {
  static final int NAME_LENGTH = 48;
  private static final int SLOT_LENGTH = 63;
  private static final int MOST_READERS = 256;
  private static final int SLOWEST_RATE = 1000;
  private static final int MOST_SNAPSHOTS = 1_000_000;

  private final ConfigValues values;

  /**
   * Reads the config file, if the flags name one, and checks its keys.
   *
   * @param workingDir an absolute path
   */
  public SettingsReader(Flags flags, Path workingDir, Map<String, String> environment) {
    values = new ConfigValues(flags, workingDir, environment);
    Setting unresolved = values.get("unresolved-imports");
    if (!unresolved.texts().isEmpty()) {
      throw unresolved.invalid(
          "lists Debezium settings that may have filtered or masked data, and that init could not carry over."
              + " Do the same with source.tables, source.exclude or a `tables` block, then delete the list.");
    }
  }

  /** All settings of a pipeline. */
  public Settings settings() {
    return new Settings(
        source(),
        LakeReader.read(values),
        new MirrorsReader(values).read(NameRule.of(LakeReader.read(values))),
        maintenance(),
        values.get("commit.interval").duration(),
        copy(),
        new AuditSettings(
            values.get("audit.enabled").flag() && !new FeedReader(values).applies(),
            values.get("audit.interval").duration(),
            values.get("audit.max-percent").integer(1, 100)),
        values.stateDir(LakeReader.read(values).warehouse()),
        values
            .get("bad-values")
            .matching(Pattern.compile("dead-letter|stop"), "dead-letter or stop")
            .equals("stop"));
  }

  /** The warehouse and catalog alone. */
  public LakeSettings lake() {
    return LakeReader.read(values);
  }

  /** Opens the pipeline's tables, for commands that need no source. The caller closes it. */
  public Lake openLake() {
    String name = slotName(values.get("name"), NAME_LENGTH);
    return new Lake(lake(), name, values.get("state-dir").path().resolve(name));
  }

  /** The source alone, for commands that need no warehouse. */
  public SourceSettings source() {
    String name = slotName(values.get("name"), NAME_LENGTH);
    FeedReader feed = new FeedReader(values);
    SourceSettings.Endpoint endpoint =
        feed.applies()
            ? new SourceSettings.Endpoint(
                feed.address(), feed.connection(givenPassword().orElse("")))
            : database();
    SourceAddress url = endpoint.address();
    return new SourceSettings(
        name,
        url,
        endpoint.connection(),
        values.get("source.tables").texts(),
        values.excluded(),
        MirrorsReader.insertOnly(values, Sources.provider(url)),
        slotName(values.get("source.slot"), SLOT_LENGTH),
        values.get("source.publication").text(),
        values.get("source.harmless-statements").texts(),
        values.get("source.generated-columns").flag(),
        feed.applies() ? null : replica(address()),
        MirrorsReader.refresh(values));
  }

  private SourceSettings.Endpoint database() {
    SourceAddress url = address();
    ConnectionReader reader = new ConnectionReader(values, url);
    ConnectionSettings connection = reader.read();
    return new SourceSettings.Endpoint(
        new SourceAddress(
            url.scheme(),
            url.host(),
            url.port(),
            url.database(),
            url.user(),
            url.password(),
            reader.parameters()),
        connection);
  }

  private SourceSettings.@Nullable Endpoint replica(SourceAddress source) {
    Setting setting = values.get("copy.url");
    if (!setting.isSet()) {
      return null;
    }
    SourceAddress url = SourceUrl.parse(setting.text(), setting::invalid);
    if (!url.scheme().equals(source.scheme())) {
      throw setting.invalid(
          "names another kind of database than source.url. Name a replica of the source.");
    }
    if (!url.database().isEmpty() && !url.database().equals(source.database())) {
      throw setting.invalid("names another database than source.url. Give both the same one.");
    }
    ConnectionReader reader = ConnectionReader.ofReplica(values, url, source);
    ConnectionSettings connection = reader.read();
    return new SourceSettings.Endpoint(
        new SourceAddress(
            url.scheme(),
            url.host(),
            url.port(),
            source.database(),
            url.user().isEmpty() ? source.user() : url.user(),
            url.password().isEmpty() ? source.password() : url.password(),
            reader.parameters()),
        connection);
  }

  /** The settings for metrics, probes and notifications, which only {@code replicate} reads. */
  public MonitorSettings monitoring() {
    return MonitorSettings.read(values);
  }

  /** Empty without a {@code bigquery} block. */
  public Optional<BigQuerySettings> bigQuery() {
    return BigQuerySettings.read(values);
  }

  /** Reads a flag's value as a setting's would be. */
  public static Duration duration(String flag, String text) {
    return new Setting(flag, ConfigValueFactory.fromAnyRef(text), ConfigFile.NONE, Path.of(""))
        .duration();
  }

  private static String slotName(Setting setting, int length) {
    return setting.matching(
        Pattern.compile("[a-z0-9_]{1," + length + "}"),
        "at most " + length + " lower-case letters, digits and underscores, such as shop_eu");
  }

  private SourceAddress address() {
    Setting setting = values.required("source.url", SourceUrl.EXAMPLE);
    SourceAddress url = SourceUrl.parse(setting.text(), setting::invalid);
    Setting user = values.get("source.user");
    if (!user.isSet() && url.user().isEmpty()) {
      throw setting.invalid(
          "names no user. Add one, as in " + SourceUrl.EXAMPLE + ", or set source.user.");
    }
    return new SourceAddress(
        url.scheme(),
        url.host(),
        url.port(),
        url.database(),
        user.isSet() ? user.text() : url.user(),
        password(url),
        url.parameters());
  }

  private String password(SourceAddress url) {
    return givenPassword()
        .orElseGet(
            () -> url.password().isEmpty() ? values.ambientPassword(url.scheme()) : url.password());
  }

  private Optional<String> givenPassword() {
    Setting password = values.get("source.password");
    Setting file = values.get("source.password-file");
    if (!file.isSet()) {
      return password.isSet() ? Optional.of(password.verbatim()) : Optional.empty();
    }
    if (password.isSet()) {
      throw file.invalid("and source.password are both set. Keep one.");
    }
    return Optional.of(
        LocalFiles.read(file.path(), "source.password-file").replaceFirst("[\r\n]+\\z", ""));
  }

  private MaintenanceSettings maintenance() {
    return new MaintenanceSettings(
        values.get("maintenance.automatic").flag(),
        values.get("maintenance.snapshot-age").duration(),
        values.get("maintenance.snapshot-count").integer(1, MOST_SNAPSHOTS),
        values.get("maintenance.orphan-age").duration(),
        tags());
  }

  private MaintenanceSettings.@Nullable Tags tags() {
    Setting interval = values.get("maintenance.tag-interval");
    Duration retention = values.get("maintenance.tag-retention").duration();
    if (!interval.isSet()) {
      return null;
    }
    if (interval.duration().toSeconds() == 0) {
      throw interval.invalid("must be at least 1s, as tags are named by the second.");
    }
    return new MaintenanceSettings.Tags(interval.duration(), retention);
  }

  private CopySettings copy() {
    Setting parallelism = values.get("copy.parallelism");
    return new CopySettings(
        parallelism.isSet()
            ? parallelism.integer(1, MOST_READERS)
            : defaultParallelism(Runtime.getRuntime().availableProcessors()),
        values.get("copy.chunk-size").bytes(),
        maxRate());
  }

  /**
   * Reads {@code copy.max-rate}; 0 means no limit. A tiny rate is refused, as HOCON reads a bare 20
   * as 20 bytes.
   */
  private long maxRate() {
    Setting setting = values.get("copy.max-rate");
    if (!setting.isSet()) {
      return 0;
    }
    long rate = setting.bytes();
    if (rate < SLOWEST_RATE) {
      throw setting.invalid(
          "is in bytes a second, and must be at least 1kB. Give a unit, as in 20MB.");
    }
    return rate;
  }

  static int defaultParallelism(int cores) {
    return Math.max(2, Math.min(8, cores));
  }
}
