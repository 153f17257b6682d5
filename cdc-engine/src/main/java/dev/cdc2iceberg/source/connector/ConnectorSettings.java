package dev.cdc2iceberg.source.connector;

import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.settings.SourceSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/** The settings that a stock connector runs with. */
public final class ConnectorSettings {
  /** Where offsets and history go, and the order of events, are the pipeline's to decide. */
  private static final Pattern MANAGED =
      Pattern.compile(
          "name|connector\\.class|tasks\\.max|errors\\.max\\.retries|lsn\\.flush\\.mode|flush\\.lsn\\.source|(offset\\.(storage|flush)|record\\.processing).*"
              + "|schema\\.history\\.internal(\\.(kafka|producer|consumer|file|jdbc|redis|s3|azure|run)\\b.*)?");

  private static final Map<String, String> FIXED =
      Map.of(
          "tasks.max", "1",
          // A restart inside the engine would replay changes onto the writer's open batch.
          "errors.max.retries", "0",
          "record.processing.threads", "1",
          "lsn.flush.mode", "connector",
          "offset.flush.interval.ms", "0",
          "offset.storage", OffsetStore.class.getName(),
          "schema.history.internal", HistoryStore.class.getName());

  /** In place of Debezium's own, which lose changes or values, or are slow. */
  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(
          Map.entry("skipped.operations", "none"),
          Map.entry("event.converting.failure.handling.mode", "fail"),
          Map.entry("bigint.unsigned.handling.mode", "precise"),
          Map.entry("enable.time.adjuster", "false"),
          Map.entry("include.unknown.datatypes", "true"),
          Map.entry("interval.handling.mode", "string"),
          Map.entry("lob.enabled", "true"),
          Map.entry("plugin.name", "pgoutput"),
          Map.entry("publication.autocreate.mode", "filtered"),
          Map.entry("provide.transaction.metadata", "true"),
          Map.entry("heartbeat.interval.ms", "1000"),
          Map.entry("max.queue.size.in.bytes", Long.toString(MemoryBudget.FEED_BYTES / 2)),
          Map.entry("poll.interval.ms", "20"),
          Map.entry("tombstones.on.delete", "false"),
          Map.entry("include.schema.changes", "false"),
          Map.entry("extended.headers.enabled", "false"),
          Map.entry("statistics.metrics.enabled", "false"));

  private ConnectorSettings() {}

  /** Whether the user may not set a key. */
  public static boolean isManaged(String key) {
    return MANAGED.matcher(key).matches();
  }

  static Map<String, String> of(SourceSettings settings) {
    Map<String, String> all = new HashMap<>(DEFAULTS);
    all.put("topic.prefix", settings.pipeline());
    all.put("slot.name", settings.slot());
    all.put("publication.name", settings.publication());
    all.put(
        "database.server.id",
        Long.toString(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31)));
    all.putAll(settings.connection().debezium());
    all.putAll(FIXED);
    all.put("name", settings.pipeline());
    all.put("connector.class", Objects.requireNonNull(settings.connection().feed()).connector());
    return all;
  }
}
