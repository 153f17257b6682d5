package dev.cdc2iceberg.verify;

import dev.cdc2iceberg.audit.Keys;
import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.report.VerifyReport;
import dev.cdc2iceberg.report.VerifyReport.Verdict;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.util.Parallel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The mirrors' current Iceberg snapshots and the log from there on, to compare with one later
 * snapshot of the source. Keys that the log changes between the two are skipped; every other row
 * must be equal, so a difference is never lag.
 */
final class Baseline {
  private static final long SMALL_ROWS = 100_000;

  private final VerifyContext context;
  private final Source source;

  /** Holds the log until it is closed. */
  private final Source pin;

  private final boolean live;
  private final PipelineState state;
  private final Map<TableName, Mirror> mirrors = new HashMap<>();
  private final Map<TableName, String> unloadable = new HashMap<>();
  private final Optional<Position> resume;
  private @Nullable String unreadableLog;
  private @Nullable Map<TableName, InFlightKeys> inFlight;
  private @Nullable Boolean daemonReturned;

  /**
   * The log is pinned first, then the mirrors are read, so it reaches back to all of them.
   *
   * @param pin a source of its own, which may be closed here before the caller closes it
   */
  Baseline(VerifyContext context, Source source, Source pin, List<TableName> names) {
    this.context = context;
    this.source = source;
    this.pin = pin;
    Source.Log log = source.log();
    this.live = log.inUse();
    try {
      if (pin.observer().isEmpty()) {
        unreadableLog =
            "This source's log cannot be read to rule that out. Pause writes, let replicate catch up, and verify again.";
      } else if (log.available()) {
        pin.retention().ifPresent(LogRetention::pin);
      }
    } catch (Failure failure) {
      unreadableLog = failure.getMessage();
    }
    this.state = PipelineState.read(context.lake().control());
    this.resume =
        Optional.ofNullable(state.position())
            .map(log::position)
            .filter(position -> live || state.gap(log).isEmpty());
    List<LoadedMirror> loaded =
        Parallel.map(
            names,
            Parallel.REQUESTS,
            name ->
                LoadedMirror.of(
                    name, () -> context.settings().mirrors().mirror(context.lake(), name)));
    for (int ordinal = 0; ordinal < names.size(); ordinal++) {
      if (loaded.get(ordinal) instanceof LoadedMirror.Found found) {
        mirrors.put(names.get(ordinal), found.mirror());
      } else if (loaded.get(ordinal) instanceof LoadedMirror.Failed failed) {
        unloadable.put(names.get(ordinal), failed.explanation());
      }
    }
  }

  /** The tables whose mirrors could not be loaded, each with the cause and the fix. */
  Map<TableName, String> unloadable() {
    return unloadable;
  }

  /** Whether the table is compared on one connection, so that others can be beside it. */
  boolean isSmall(TableName name) {
    return mirrors.size() >= 2 * context.settings().copy().parallelism()
        && Objects.requireNonNull(mirrors.get(name)).rows() <= SMALL_ROWS;
  }

  /** What the source snapshot must be opened for. */
  Source.Purpose purpose() {
    return resume.isPresent() && !mirrors.keySet().stream().allMatch(state::refreshes)
        ? Source.Purpose.STREAM
        : Source.Purpose.COPY;
  }

  /**
   * Beside a daemon, reads the log at once and releases it, so that no WAL piles up while rows are
   * compared. Without one, the pipeline's own slot holds that WAL anyway.
   */
  void snapshotOpened() {
    if (live) {
      if (resume.isPresent() && unreadableLog == null) {
        inFlight();
      }
      pin.close();
    }
  }

  /**
   * Compares one table of a source snapshot, which must have been opened after this baseline was
   * taken. Safe from several threads.
   */
  VerifyReport.Table verify(TableName name, SourceSnapshot snapshot) {
    VerifyReport.Table found = judge(name, snapshot);
    return found.verdict() == Verdict.DIFFERENT && state.refreshes(name)
        ? context.skipped(
            name,
            Verdict.INCONCLUSIVE,
            "it is refreshed on a schedule, and may have changed since; refresh it now with snapshot --table")
        : found;
  }

  private VerifyReport.Table judge(TableName name, SourceSnapshot snapshot) {
    Mirror mirror = Objects.requireNonNull(mirrors.get(name));
    TableState tableState = stateOf(name);
    Optional<SourceTable> table = snapshot.table(name);
    if (table.isEmpty()) {
      return context.skipped(name, Verdict.INCONCLUSIVE, "it was dropped as verify started");
    }
    if (tableState == TableState.COPYING && (live || mirror.checkpoint().isPresent())) {
      return context.skipped(name, Verdict.INCONCLUSIVE, "it is being copied, or waits for a copy");
    }
    if (tableState == TableState.CATCHING_UP) {
      return context.skipped(
          name,
          Verdict.INCONCLUSIVE,
          "it is still replaying its backlog; verify again once it is streaming");
    }
    if (mirror.checkpoint().isEmpty()) {
      return context.skipped(name, Verdict.DIFFERENT, "it has no mirror");
    }
    boolean followed = tableState == TableState.STREAMING && resume.isPresent();
    if (!sameColumns(table.get().rowSchema(), mirror.rowSchema())) {
      return context.skipped(
          name,
          followed ? Verdict.INCONCLUSIVE : Verdict.DIFFERENT,
          "its columns differ from its mirror's");
    }
    try {
      return compare(
          name,
          new Comparison(
              name,
              snapshot,
              mirror,
              isSmall(name) ? context.settings().copy().withOneReader() : context.settings().copy(),
              context.rateLimit(),
              context.progress(),
              context.executor()),
          snapshot,
          mirror,
          followed);
    } catch (DivergedException e) {
      return context.skipped(name, Verdict.DIFFERENT, e.reason());
    }
  }

  private TableState stateOf(TableName name) {
    return state
        .entry(name)
        .map(entry -> state.stateOf(entry, Objects.requireNonNull(mirrors.get(name))))
        .orElse(live ? TableState.COPYING : TableState.DROPPED);
  }

  private static boolean sameColumns(RowSchema a, RowSchema b) {
    return a.columns().stream()
        .map(c -> List.of(c.name(), c.type()))
        .toList()
        .equals(b.columns().stream().map(c -> List.of(c.name(), c.type())).toList());
  }

  /** A quiet source is compared without its log, which is read only to explain a difference. */
  private VerifyReport.Table compare(
      TableName name,
      Comparison comparison,
      SourceSnapshot snapshot,
      Mirror mirror,
      boolean followed) {
    InFlightKeys lag = new InFlightKeys(mirror.rowSchema());
    Comparison.Sums sums = null;
    if (!followed || !live || unreadableLog != null) {
      sums = comparison.sum(lag);
    }
    if (followed && (sums == null || !sums.differing().isEmpty())) {
      if (unreadableLog != null) {
        return context.skipped(
            name, Verdict.INCONCLUSIVE, "rows differ, which may be lag. " + unreadableLog);
      }
      lag = Objects.requireNonNull(inFlight().get(name));
      if (lag.obstacle() != null) {
        return context.skipped(name, Verdict.INCONCLUSIVE, lag.obstacle());
      }
    }
    if (sums == null || lag.keys() > 0) {
      sums = comparison.sum(lag);
    }
    long letters = context.deadLetters().applyAsLong(name);
    if (!sums.differing().isEmpty()) {
      Comparison.Explanation found = comparison.explain(sums, lag);
      if (followed && !snapshot.isolates(name) && keysChangedSoFar(name, mirror) != lag.keys()) {
        return context.skipped(
            name,
            Verdict.INCONCLUSIVE,
            "it has no consistent reads, and was written to while it was read; verify again");
      }
      if (followed
          && !mirror.rowSchema().keyless()
          && mirror.externalWrite().isEmpty()
          && mirror.commits() >= state.entry(name).orElseThrow().commits()
          && !context.settings().source().insertOnly().matches(name)) {
        context
            .damage()
            .put(name, new Damage(Keys.basis(mirror.copyId(), mirror.rowSchema()), found.keys()));
      }
      return new VerifyReport.Table(
          name.toString(),
          Verdict.DIFFERENT,
          sums.rows(),
          lag.keys(),
          letters,
          found.rows(),
          found.examples(),
          null);
    }
    boolean behind = lag.keys() > 0 && !live && !daemonReturns();
    return new VerifyReport.Table(
        name.toString(),
        behind ? Verdict.INCONCLUSIVE : Verdict.EQUAL,
        sums.rows(),
        lag.keys(),
        letters,
        0,
        List.of(),
        behind ? "the mirror is behind the source; run replicate, then verify again" : null);
  }

  /** Reads the log again, up to its present end. -1 if that tells nothing of the table. */
  private synchronized int keysChangedSoFar(TableName name, Mirror mirror) {
    InFlightKeys keys =
        Objects.requireNonNull(
            InFlightKeys.read(
                    source.observer().orElseThrow(),
                    resume.orElseThrow(),
                    List.of(followed(mirror.checkpoint().orElseThrow())))
                .get(name));
    return keys.obstacle() == null ? keys.keys() : -1;
  }

  private FollowedTable followed(Checkpoint at) {
    return new FollowedTable(source.table(at.definition()), source.log().position(at.position()));
  }

  private synchronized boolean daemonReturns() {
    if (daemonReturned == null) {
      daemonReturned = Verifier.daemonReturns(source.log());
    }
    return daemonReturned;
  }

  private synchronized Map<TableName, InFlightKeys> inFlight() {
    if (inFlight == null) {
      List<FollowedTable> followed = new ArrayList<>();
      mirrors.forEach(
          (name, mirror) -> {
            Optional<Checkpoint> at = mirror.checkpoint();
            if (stateOf(name) == TableState.STREAMING && at.isPresent()) {
              followed.add(followed(at.get()));
            }
          });
      inFlight =
          followed.isEmpty()
              ? Map.of()
              : InFlightKeys.read(pin.observer().orElseThrow(), resume.orElseThrow(), followed);
    }
    return inFlight;
  }
}
