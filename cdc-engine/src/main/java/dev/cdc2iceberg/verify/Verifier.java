package dev.cdc2iceberg.verify;

import dev.cdc2iceberg.copy.ChunkExecutor;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.system.DeadLetters;
import dev.cdc2iceberg.report.Progress;
import dev.cdc2iceberg.report.VerifyReport;
import dev.cdc2iceberg.report.VerifyReport.Verdict;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.source.RateLimit;
import dev.cdc2iceberg.source.SnapshotBatches;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.registry.Sources;
import dev.cdc2iceberg.util.Parallel;
import dev.cdc2iceberg.util.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Compares tables in rounds, each with a new {@link Baseline} and a new snapshot of the source. A
 * table that is locked, or whose read had to release its lock, is left for a later round.
 */
public final class Verifier {
  private static final Duration RECONNECT = Duration.ofSeconds(3);

  /** Vacuum, purge and concurrent index builds wait for a snapshot, so no table starts later. */
  private static final Duration LAST_START = Duration.ofMinutes(2);

  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);
  private static final int MAX_TRIES = 4;

  private final VerifyContext context;
  private final Source source;
  private final List<TableName> names;
  private final Map<TableName, VerifyReport.Table> results = new ConcurrentHashMap<>();
  private final Map<TableName, Integer> failedTries = new ConcurrentHashMap<>();
  private final SnapshotBatches batches = new SnapshotBatches();

  public Verifier(
      Settings settings,
      Source source,
      Lake lake,
      Progress progress,
      ChunkExecutor executor,
      List<TableName> names) {
    this.context =
        new VerifyContext(
            settings,
            lake,
            progress,
            executor,
            new RateLimit(settings.copy().maxRate()),
            DeadLetters.counts(lake),
            new ConcurrentHashMap<>());
    this.source = source;
    this.names = names;
  }

  /** The report, and those of its differing tables that need no new copy. */
  public record Result(VerifyReport report, Map<TableName, Damage> damage) {}

  public Result run() {
    for (List<TableName> left = left(); !left.isEmpty(); left = left()) {
      // A locked table could end the others' snapshot again, so they go first, without it.
      int fewest = left.stream().mapToInt(this::failedTries).min().orElseThrow();
      LockSupport.parkNanos(fewest == 0 ? 0 : RETRY_PAUSE.toNanos());
      List<TableName> next = left.stream().filter(name -> failedTries(name) == fewest).toList();
      // Refreshed tables are not in the log, so they get a snapshot of their own.
      PipelineState state = PipelineState.read(context.lake().control());
      List<TableName> streamed = next.stream().filter(name -> !state.refreshes(name)).toList();
      round(batches.next(streamed.isEmpty() ? next : streamed));
    }
    return new Result(
        new VerifyReport(
            names.stream().map(name -> Objects.requireNonNull(results.get(name))).toList(),
            source.retention().stream()
                .flatMap(retention -> retention.unpublished().stream())
                .map(TableName::toString)
                .toList()),
        Map.copyOf(context.damage()));
  }

  private List<TableName> left() {
    return names.stream().filter(this::undecided).toList();
  }

  private boolean undecided(TableName name) {
    return !results.containsKey(name);
  }

  private int failedTries(TableName name) {
    return failedTries.getOrDefault(name, 0);
  }

  private void round(List<TableName> tables) {
    try (Source pin = Sources.of(context.settings())) {
      Baseline baseline = new Baseline(context, source, pin, tables);
      baseline.unloadable().forEach(this::inconclusive);
      List<TableName> loaded = tables.stream().filter(this::undecided).toList();
      if (!loaded.isEmpty()) {
        try (SourceSnapshot snapshot =
            source.snapshot(loaded, context.settings().copy().parallelism(), baseline.purpose())) {
          batches.opened(loaded, snapshot);
          compare(snapshot, baseline);
        }
      }
    } catch (Failure failure) {
      requireBusy(failure);
      tables.stream().filter(this::undecided).forEach(name -> postpone(name, failure.getMessage()));
    }
  }

  /** Ends at the first read that releases its lock, since the snapshot may be unusable then. */
  private void compare(SourceSnapshot snapshot, Baseline baseline) {
    snapshot.postponed().forEach(this::postpone);
    if (snapshot.tables().isEmpty()) {
      return;
    }
    long opened = System.nanoTime();
    baseline.snapshotOpened();
    AtomicBoolean over = new AtomicBoolean();
    Consumer<TableName> verify =
        name -> {
          if (!over.get()) {
            try {
              results.put(name, baseline.verify(name, snapshot));
            } catch (Failure failure) {
              requireBusy(failure);
              // Only the first is at fault. Those beside it have lost their snapshot.
              if (over.compareAndSet(false, true)) {
                postpone(name, failure.getMessage());
              }
            }
            over.compareAndSet(false, System.nanoTime() - opened >= LAST_START.toNanos());
          }
        };
    Parallel.forEach(
        snapshot.tables().stream().filter(baseline::isSmall).toList(),
        context.settings().copy().parallelism(),
        verify);
    snapshot.tables().stream().filter(name -> !baseline.isSmall(name)).forEach(verify);
  }

  private static void requireBusy(Failure failure) {
    if (!failure.isBusy()) {
      throw failure;
    }
  }

  private void postpone(TableName name, String why) {
    if (failedTries.merge(name, 1, Integer::sum) >= MAX_TRIES) {
      inconclusive(name, "it could not be read in %d tries. %s".formatted(MAX_TRIES, why));
    }
  }

  private void inconclusive(TableName name, String why) {
    results.put(name, context.skipped(name, Verdict.INCONCLUSIVE, why));
  }

  /** Whether a daemon is streaming. Waits briefly, since it may be reopening its stream. */
  public static boolean daemonReturns(Source.Log log) {
    return Waits.until(RECONNECT, log::inUse);
  }
}
