package dev.cdc2iceberg.source.connector;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.events.ChangeEvent;
import dev.cdc2iceberg.source.events.ConnectorState;
import dev.cdc2iceberg.source.events.FeedOutput;
import dev.cdc2iceberg.source.events.FeedPosition;
import dev.cdc2iceberg.source.events.Partitions;
import dev.cdc2iceberg.source.events.TableFeed;
import dev.cdc2iceberg.source.events.UnfitEventException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A stock connector's records as changes. Its position moves only at the end of a transaction or of
 * a snapshot, so a snapshot that is interrupted leaves nothing behind.
 */
final class ConnectorStream implements ChangeStream {
  /** A connector that streams and has been silent for this long counts as caught up. */
  private static final Duration QUIET = Duration.ofSeconds(3);

  /** Other connectors report a transaction's end only when the next one begins. */
  private static final Pattern ENDS_AT_ONCE =
      Pattern.compile("(?i).*(postgres|mysql|mariadb|oracle).*");

  private static final Duration LONGEST_PAUSE_IN_TRANSACTION = Duration.ofSeconds(10);

  private final SourceSettings settings;
  private final FeedOutput out;
  private final ConnectorRun run;
  private final boolean endsAtOnce;
  private final Map<TableName, TableFeed> tables = new HashMap<>();
  private final Map<TableName, Boolean> chosen = new HashMap<>();
  private final Set<TableFeed> copying = new LinkedHashSet<>();
  private final AtomicReference<@Nullable Mark> mark = new AtomicReference<>();

  /** Those of the last record. */
  private Map<Map<String, ?>, Map<String, ?>> offsets;

  /** True until the first snapshot of a connector without offsets has ended. */
  private boolean fresh;

  private boolean inSnapshot;
  private boolean inTransaction;
  private @Nullable TableFeed last;
  private Instant heardAt = Instant.now();
  private Instant changedAt = Instant.MIN;
  private boolean streaming;

  private record Mark(String token, Instant requested) {}

  ConnectorStream(SourceSettings settings, Map<String, String> connector, FeedOutput out) {
    this.settings = settings;
    this.out = out;
    this.offsets = out.position().connector().offsets();
    this.fresh = offsets.isEmpty();
    this.endsAtOnce = ENDS_AT_ONCE.matcher(connector.getOrDefault("connector.class", "")).matches();
    out.saved().values().forEach(progress -> table(progress.table().toName()));
    this.run = new ConnectorRun(connector, out.position().connector());
  }

  private TableFeed table(TableName name) {
    return tables.computeIfAbsent(name, any -> out.table(name.toString(), name));
  }

  @Override
  public List<Change> poll(Duration wait) {
    List<SourceRecord> records = run.poll(wait);
    records.forEach(this::accept);
    if (inTransaction && !endsAtOnce && silentFor(LONGEST_PAUSE_IN_TRANSACTION)) {
      inTransaction = false;
      commit();
    }
    if (inSnapshot) {
      out.commitInPlace();
    }
    Mark pending = mark.get();
    if (pending != null
        && !inSnapshot
        && !inTransaction
        && (last == null || !last.midChange())
        && caughtUp(pending)) {
      mark.set(null);
      out.mark(pending.token());
    }
    return out.drain();
  }

  private boolean silentFor(Duration time) {
    return Instant.now().isAfter(heardAt.plus(time));
  }

  private boolean caughtUp(Mark pending) {
    if (!streaming) {
      streaming = run.streaming();
      heardAt = Instant.now();
    }
    return changedAt.isAfter(pending.requested()) || (streaming && silentFor(QUIET));
  }

  private void accept(SourceRecord record) {
    Object value = record.value();
    if (value == null) {
      return;
    }
    Map<String, ?> offset =
        Objects.requireNonNullElse(record.sourceOffset(), Map.<String, Object>of());
    boolean ofSnapshot =
        offset.get("snapshot") != null
            && !"false".equals(offset.get("snapshot").toString())
            && !Boolean.TRUE.equals(offset.get("snapshot_completed"));
    if (value instanceof Struct struct && ChangeEvent.changesNothing(struct)) {
      Object status = ChangeEvent.field(struct, "status");
      // Before its first change, a transaction is as good as not begun. Its offset might skip it.
      if ("BEGIN".equals(status)) {
        return;
      }
      inTransaction &= !"END".equals(status);
    } else {
      try {
        ofSnapshot = change(record, value);
      } catch (DataException e) {
        unreadable(record, e);
      }
    }
    if (inSnapshot && !ofSnapshot) {
      endSnapshot();
    }
    inSnapshot = ofSnapshot;
    if (!ofSnapshot && record.sourcePartition() != null) {
      offsets = new HashMap<>(offsets);
      offsets.put(record.sourcePartition(), resumable(offset));
      commit();
    }
  }

  /** Returns whether it is a row of a snapshot that has more. */
  private boolean change(SourceRecord record, Object value) {
    ChangeEvent event = event(record, value);
    heardAt = Instant.now();
    if (!event.ofSnapshot()) {
      endSnapshot();
      changedAt = event.begin().time();
      inTransaction = event.awaitsEnd();
    }
    TableFeed table = table(event.table());
    out.begin(event.begin());
    if (!chosen.computeIfAbsent(event.table(), settings::chooses)) {
      // So that it is known to have missed changes, if it is chosen later.
      table.advance();
    } else {
      if (event.ofSnapshot() && copying.add(table)) {
        table.beginCopy(event);
      }
      table.accept(event, Partitions.ONE);
      last = table;
    }
    inSnapshot |= event.ofSnapshot();
    return event.ofSnapshot()
        && !"last".equals(ChangeEvent.field(((Struct) value).getStruct("source"), "snapshot"));
  }

  private void unreadable(SourceRecord record, DataException why) {
    TableName name = TableFeed.presumedName(String.valueOf(record.topic()));
    if (settings.chooses(name)) {
      table(name).unreadable("offset=" + record.sourceOffset(), String.valueOf(why.getMessage()));
    }
  }

  private static ChangeEvent event(SourceRecord record, Object value) {
    try {
      boolean movesKey = ChangeEvent.movesKey(name -> record.headers().lastWithName(name) != null);
      return new ChangeEvent(record.key(), ChangeEvent.envelope(value), movesKey);
    } catch (UnfitEventException e) {
      throw Failure.user("Cannot use the connector: %s. %s".formatted(e.getMessage(), e.fix()));
    }
  }

  /** A snapshot of all tables has shown that those without a row are empty. */
  private void endSnapshot() {
    if (fresh && !copying.isEmpty()) {
      tables.values().stream()
          .filter(table -> settings.chooses(table.name()) && copying.add(table))
          .forEach(TableFeed::copyAsEmpty);
    }
    fresh &= copying.isEmpty() && offsets.isEmpty();
    copying.forEach(TableFeed::endCopy);
    copying.clear();
    inSnapshot = false;
  }

  /**
   * Given the LSN of the last row, Debezium would skip rows of a transaction that was interleaved
   * with it.
   */
  private static Map<String, ?> resumable(Map<String, ?> offset) {
    if (offset.get("lsn_commit") == null) {
      return offset;
    }
    Map<String, Object> atCommit = new HashMap<>(offset);
    atCommit.keySet().removeAll(List.of("lsn_proc", "lsn_events_processed", "messageType"));
    atCommit.put("lsn", offset.get("lsn_commit"));
    return atCommit;
  }

  private void commit() {
    if (!inTransaction && (last == null || !last.midChange())) {
      out.commit(new ConnectorState(offsets, run.history()));
    }
  }

  @Override
  public void mark(String token) {
    mark.set(new Mark(token, Instant.now()));
  }

  @Override
  public void attach(FollowedTable table, String token) {
    table(table.table().name()).followed(true);
  }

  @Override
  public void detach(TableName table) {
    table(table).followed(false);
  }

  @Override
  public void acknowledge(Position position) {
    run.acknowledge(((FeedPosition) position).connector());
  }

  @Override
  public void close() {
    run.close();
  }
}
