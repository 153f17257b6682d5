package dev.cdc2iceberg.copy;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.SchemaRules;
import dev.cdc2iceberg.source.SnapshotBatches;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.util.ThreadPools;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Copies some tables for a few minutes, over connections of its own, and gives each exactly one
 * outcome. Only a table that must be read from one snapshot can keep it running for longer.
 */
public final class CopyJob implements Runnable {
  /** Vacuum, purge and concurrent index builds wait for a snapshot, so none is kept for long. */
  private static final Duration LAST_START = Duration.ofMinutes(2);

  private static final Duration LAST_READ = Duration.ofMinutes(3);

  private final CopyContext context;
  private final int readers;
  private final @Nullable Subscription subscription;
  private final Consumer<CopyOutcome> outcomes;

  private final Map<TableName, TableCopy> left = new ConcurrentSkipListMap<>();
  private final SnapshotBatches batches = new SnapshotBatches();
  private volatile boolean cancelled;
  private volatile @Nullable Source source;
  private volatile @Nullable SourceSnapshot snapshot;
  private volatile @Nullable SnapshotPass pass;

  /**
   * Does nothing until it is run.
   *
   * @param subscription null if no stream runs beside it
   * @param outcomes called from several threads
   */
  public CopyJob(
      CopyContext context,
      List<TableCopy> tables,
      int readers,
      @Nullable Subscription subscription,
      Consumer<CopyOutcome> outcomes) {
    this.context = context;
    this.readers = readers;
    this.subscription = subscription;

    this.outcomes = outcomes;
    tables.forEach(table -> left.put(table.name(), table));
  }

  @Override
  public void run() {
    try (Source own = context.sources().get()) {
      source = own;
      if (subscription != null) {
        attach(own, subscription);
      }
      while (!left.isEmpty() && !cancelled) {
        copyFromOneSnapshot(own);
      }
    } catch (RuntimeException e) {
      // Nothing says whose fault it is, so no table is stopped for it at once.
      RuntimeException shared =
          left.size() > 1 && e instanceof Failure failure && failure.kind() == Failure.Kind.USER
              ? Failure.outside(failure.getMessage())
              : e;
      List.copyOf(left.values()).forEach(table -> report(new CopyOutcome.Failed(table, shared)));
    }
  }

  private void report(CopyOutcome outcome) {
    if (left.remove(outcome.copy().name()) != null) {
      outcomes.accept(outcome);
    }
  }

  private void attach(Source own, Subscription to) {
    List<TableName> fresh =
        left.values().stream()
            .filter(table -> !table.planned() && !table.partial())
            .map(TableCopy::name)
            .toList();
    Map<TableName, FollowedTable> found =
        own.current(fresh).stream().collect(Collectors.toMap(m -> m.table().name(), m -> m));
    for (TableName name : fresh) {
      TableCopy table = Objects.requireNonNull(left.get(name));
      FollowedTable start = found.get(name);
      if (start == null) {
        report(new CopyOutcome.Vanished(table));
      } else if (!LogRetention.canFollow(own, name, to.openedAt())) {
        report(new CopyOutcome.Unfollowed(table));
      } else if (start.table().problem().isPresent()) {
        Finding refusal = SchemaRules.misconfigured(start.table(), start.table().problem().get());
        report(new CopyOutcome.Failed(table, Failure.user(refusal.explanation())));
      } else {
        table.attach(to.stream(), start);
      }
    }
  }

  private void copyFromOneSnapshot(Source own) {
    List<Future<?>> deadlines = new ArrayList<>();
    List<TableName> batch = batches.next(List.copyOf(left.keySet()));
    try (SourceSnapshot open =
        own.snapshot(
            batch,
            context.executor().snapshotConnections(readers),
            context.log() ? Source.Purpose.STREAM : Source.Purpose.COPY)) {
      snapshot = open;
      batches.opened(batch, open);
      open.postponed()
          .forEach(
              (name, why) ->
                  report(
                      new CopyOutcome.Failed(
                          Objects.requireNonNull(left.get(name)), Failure.busy(why))));
      SnapshotPass reading = new SnapshotPass(open, context, this::report);
      pass = reading;
      if (context.log() && context.executor().renewsSnapshots()) {
        deadlines.add(
            ThreadPools.timer()
                .schedule(reading::age, LAST_START.toMillis(), TimeUnit.MILLISECONDS));
        deadlines.add(
            ThreadPools.timer()
                .schedule(reading::expire, LAST_READ.toMillis(), TimeUnit.MILLISECONDS));
      }
      if (!cancelled) {
        reading.run(
            open.tables().stream().map(left::get).toList(), own, readers, subscription != null);
      }
    } finally {
      deadlines.forEach(deadline -> deadline.cancel(false));
    }
  }

  /** How many connections it has work for. Safe from any thread. */
  public int busyReaders() {
    SnapshotPass reading = pass;
    return left.isEmpty() ? 0 : reading == null ? readers : reading.busyReaders(readers);
  }

  /** Makes {@link #run} end soon, without outcomes to rely on. Safe from any thread. */
  public void cancel() {
    cancelled = true;
    left.values().forEach(TableCopy::cancel);
    Optional.ofNullable(source).ifPresent(Source::interrupt);
    Optional.ofNullable(snapshot).ifPresent(SourceSnapshot::close);
  }
}
