package dev.cdc2iceberg.source.connector;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.source.debezium.EngineThread;
import dev.cdc2iceberg.source.events.ConnectorState;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** One run of a stock connector in Debezium's engine, whose callback queues its records. */
final class ConnectorRun implements AutoCloseable {
  /** The engine makes the stores from their class names, so they find their run by a setting. */
  private static final Map<String, ConnectorRun> RUNS = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final ConnectorState start;
  private final String prefix;
  private final BlockingQueue<List<RecordChangeEvent<SourceRecord>>> batches =
      new ArrayBlockingQueue<>(1);
  private final Map<Map<String, ?>, RecordChangeEvent<SourceRecord>> latest = new HashMap<>();
  private final Set<String> history;
  private final EngineThread engine;
  private @Nullable List<String> historyAsList;
  private volatile DebeziumEngine.@Nullable RecordCommitter<RecordChangeEvent<SourceRecord>>
      committer;
  private volatile @Nullable Throwable failure;
  private volatile boolean closed;

  /**
   * Starts it in the background. Without offsets it takes a snapshot, which begins a new history.
   */
  ConnectorRun(Map<String, String> connector, ConnectorState start) {
    this.start = start;
    this.prefix = Objects.requireNonNull(connector.get("topic.prefix"));
    this.history = new LinkedHashSet<>(start.offsets().isEmpty() ? List.of() : start.history());
    Properties settings = new Properties();
    settings.putAll(connector);
    settings.put(OffsetStore.RUN, id);
    settings.put(HistoryStore.RUN, id);
    RUNS.put(id, this);
    engine =
        new EngineThread(
            () ->
                DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                    .using(settings)
                    .notifying(this::deliver),
            error -> failure = error);
  }

  static ConnectorRun find(@Nullable String id) {
    ConnectorRun run = id == null ? null : RUNS.get(id);
    if (run == null) {
      throw new CancellationException();
    }
    return run;
  }

  ConnectorState start() {
    return start;
  }

  synchronized void record(String line) {
    if (history.add(line)) {
      historyAsList = null;
    }
  }

  /** The same list, until a record is added. */
  synchronized List<String> history() {
    if (historyAsList == null) {
      historyAsList = List.copyOf(history);
    }
    return historyAsList;
  }

  private void deliver(
      List<RecordChangeEvent<SourceRecord>> records,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> offsets)
      throws InterruptedException {
    committer = offsets;
    boolean queued = records.isEmpty();
    while (!queued && !closed) {
      queued = batches.offer(records, 100, TimeUnit.MILLISECONDS);
    }
  }

  /** Returns the next records, or none if none come in time. */
  List<SourceRecord> poll(Duration wait) {
    try {
      List<RecordChangeEvent<SourceRecord>> batch =
          batches.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
      Throwable error = failure;
      if (batch == null && error != null) {
        throw ConnectorSource.failure(Failure.rootMessage(error), error);
      }
      List<SourceRecord> records = new ArrayList<>();
      for (RecordChangeEvent<SourceRecord> event :
          Objects.requireNonNullElse(batch, List.<RecordChangeEvent<SourceRecord>>of())) {
        records.add(event.record());
        latest.put(event.record().sourcePartition(), event);
      }
      return records;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  /** Whether the connector has finished any snapshot and reads the log, as its metrics tell. */
  boolean streaming() {
    MBeanServer metrics = ManagementFactory.getPlatformMBeanServer();
    try {
      for (ObjectName name :
          metrics.queryNames(
              new ObjectName("debezium.*:type=connector-metrics,context=streaming,*"), null)) {
        if (prefix.equals(name.getKeyProperty("server"))
            && Boolean.TRUE.equals(connected(metrics, name))) {
          return true;
        }
      }
    } catch (JMException stopping) {
      return false;
    }
    return false;
  }

  /** A connector that has a bean for each database says so only in that of its task. */
  private static @Nullable Object connected(MBeanServer metrics, ObjectName name)
      throws JMException {
    return metrics.getAttributes(name, new String[] {"Connected"}).asList().stream()
        .findFirst()
        .map(Attribute::getValue)
        .orElse(null);
  }

  /** Tells the connector the offsets that are committed in Iceberg. */
  void acknowledge(ConnectorState committed) {
    DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> offsets = committer;
    if (offsets == null || failure != null || committed.offsets().equals(start.offsets())) {
      return;
    }
    try {
      for (Map<String, ?> partition : committed.offsets().keySet()) {
        RecordChangeEvent<SourceRecord> any = latest.get(partition);
        if (any != null) {
          DebeziumEngine.Offsets offset = offsets.buildOffsets();
          Objects.requireNonNull(committed.offsets().get(partition)).forEach(offset::set);
          offsets.markProcessed(any, offset);
        }
      }
      offsets.markBatchFinished();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    } catch (RuntimeException e) {
      throw Failure.outside("Cannot tell the connector its offsets", e);
    }
  }

  @Override
  public void close() {
    closed = true;
    engine.stop(() -> RUNS.remove(id), Duration.ofSeconds(20));
  }
}
