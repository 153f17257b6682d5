package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.mode.Mode;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import dev.cdc2iceberg.pipeline.backlog.FileRange;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.table.CatchUp;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.pipeline.table.TableWriteException;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.source.transform.NewlyHiddenColumns;
import dev.cdc2iceberg.util.Parallel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Resumes a pipeline's tables where the control table says that an earlier run left them. */
final class Recovery {
  /** A table whose mirror cannot be loaded holds the others up for this many starts. */
  private static final int MOST_FAILED_STARTS = 4;

  private final CommitCoordinator pipeline;
  private final Workspace workspace;
  private final TableRegistry tables;
  private final PipelineState saved;
  private final @Nullable String gap;
  private final Instant now;

  /** The positions of a feed's tables that go on after a stop or an unfinished copy. */
  private final List<Position> resumed = new ArrayList<>();

  /** The gap says why the tables' positions are of no use, if so. */
  Recovery(CommitCoordinator pipeline, PipelineState saved, @Nullable String gap) {
    this.pipeline = pipeline;
    this.workspace = pipeline.workspace;
    this.tables = pipeline.tables;
    this.saved = saved;
    this.gap = gap;
    this.now = workspace.clock().instant();
  }

  /**
   * Fills the registry.
   *
   * @param suspects how often each table has ended a run of this process. Those start beside the
   *     stream, where a further failure is theirs alone.
   */
  void run(Map<TableName, Integer> suspects) {
    List<PipelineState.Entry> entries = saved.tables();
    List<LoadedMirror> loaded =
        Parallel.map(
            entries,
            Parallel.REQUESTS,
            entry -> LoadedMirror.of(entry.source(), () -> workspace.mirror(entry.source())));
    Map<PipelineState.Entry, Mirror> mirrors = new LinkedHashMap<>();
    for (int ordinal = 0; ordinal < entries.size(); ordinal++) {
      PipelineState.Entry entry = entries.get(ordinal);
      if (loaded.get(ordinal) instanceof LoadedMirror.Found found) {
        mirrors.put(entry, found.mirror());
      } else if (loaded.get(ordinal) instanceof LoadedMirror.Failed failed) {
        unloadable(entry, failed.failure(), suspects.getOrDefault(entry.source(), 0));
      }
    }
    forgetHiddenValues(mirrors);
    Map<List<FileRange>, CatchUp> catchUps = new HashMap<>();
    mirrors.forEach((entry, mirror) -> restore(entry, mirror, catchUps));
    workspace.source().feed().ifPresent(feed -> pipeline.rewind(feed, resumed));
    suspects.keySet().stream()
        .filter(name -> tables.find(name) != null)
        .forEach(name -> tables.divert(name, "a write to its Iceberg table failed"));
  }

  private void unloadable(PipelineState.Entry entry, Failure failure, int failedStarts) {
    boolean resting = entry.state() == TableState.STOPPED || entry.state() == TableState.DROPPED;
    if (!resting && TableRegistry.retryable(failure) && failedStarts < MOST_FAILED_STARTS) {
      throw new TableWriteException(entry.source(), failure);
    }
    ReplicatedTable table =
        add(entry, resting ? resting(entry) : ReplicatedTable.waiting(null), null);
    if (!resting) {
      tables.stop(
          table, new LoadedMirror.Failed(table.name, failure).cause(), failure.kind(), Instant.MIN);
    }
  }

  /**
   * Finishes the purges that an earlier run left, and takes newly masked or excluded values out of
   * the key index and the dead letters. That is repeated at each start until the table is copied.
   */
  private void forgetHiddenValues(Map<PipelineState.Entry, Mirror> mirrors) {
    Map<TableName, Set<String>> hidden = new HashMap<>();
    mirrors.forEach(
        (entry, mirror) -> {
          mirror.purgeOrWarn();
          if (entry.state() != TableState.DROPPED) {
            hidden.put(entry.source(), NewlyHiddenColumns.columns(mirror, workspace.source()));
          }
        });
    if (!hidden.values().stream().allMatch(Set::isEmpty)) {
      workspace.keys().erase();
      pipeline.systemTables.deadLetters().redact(hidden);
    }
  }

  private ReplicatedTable add(PipelineState.Entry entry, Phase phase, @Nullable Mirror mirror) {
    TableName mirrorName = workspace.mirrorName(entry.source());
    Optional<Checkpoint> checkpoint = Optional.ofNullable(mirror).flatMap(Mirror::checkpoint);
    Instant shows =
        entry.state() == TableState.STREAMING && saved.time() != null
            ? Instant.parse(saved.time())
            : checkpoint.map(Checkpoint::sourceTime).orElse(now);
    ReplicatedTable table =
        new ReplicatedTable(
            entry.source(),
            mirrorName,
            phase,
            mirrorName.equals(entry.mirror()) ? entry.commits() : 0,
            shows);
    tables.add(table, entry.state() == TableState.COPYING && checkpoint.isEmpty());
    if (mirror != null && phase instanceof Phase.Streaming) {
      table.writtenWith(mirror);
    } else if (mirror != null) {
      table.loaded(mirror);
    }
    return table;
  }

  private static Phase resting(PipelineState.Entry entry) {
    String reason = Objects.requireNonNullElse(entry.reason(), "");
    return entry.state() == TableState.DROPPED
        ? new Phase.Dropped(reason)
        : new Phase.Stopped(reason, Failure.Kind.USER, Instant.MIN);
  }

  private void restore(
      PipelineState.Entry entry, Mirror mirror, Map<List<FileRange>, CatchUp> catchUps) {
    Optional<EventFeed> feed = workspace.source().feed();
    if (feed.isPresent()
        && entry.state() != TableState.CATCHING_UP
        && saved.stateOf(entry, mirror) != TableState.STREAMING) {
      restoreIdle(feed.get(), entry, mirror);
      return;
    }
    if (entry.state() == TableState.STOPPED || entry.state() == TableState.DROPPED) {
      add(entry, resting(entry), mirror);
      return;
    }
    if (entry.state() == TableState.REFRESHING) {
      resumeRefreshes(entry, mirror);
      return;
    }
    if (entry.state() == TableState.COPYING && !entry.copyCommittedTo(mirror)) {
      add(
          entry,
          resumedCopy(entry).orElseGet(() -> ReplicatedTable.waiting(entry.reason())),
          mirror);
      return;
    }
    carryOn(entry, mirror, catchUps);
  }

  /**
   * A feed's table that was not streaming goes on from its own position, if its events still exist.
   */
  private void restoreIdle(EventFeed feed, PipelineState.Entry entry, Mirror mirror) {
    boolean copying = entry.state() == TableState.COPYING;
    if (!workspace.settings().source().chooses(entry.source()) || (!feed.rereads() && !copying)) {
      add(entry, resting(entry), mirror);
    } else if (mirror.checkpoint().isEmpty()) {
      // The stream brings it in again.
      return;
    } else if (!feed.rereads() && entry.reason() != null) {
      tables.recopy(add(entry, new Phase.Copied(), mirror), "its snapshot was interrupted", now);
    } else {
      carryOn(entry, mirror, new HashMap<>());
      if (tables.get(entry.source()).phase() instanceof Phase.Streaming phase) {
        resumed.add(phase.applier().position());
      }
    }
  }

  private void carryOn(
      PipelineState.Entry entry, Mirror mirror, Map<List<FileRange>, CatchUp> catchUps) {
    ReplicatedTable table = add(entry, new Phase.Copied(), mirror);
    Optional<String> loss = loss(entry, mirror);
    if (loss.isPresent()) {
      tables.recopy(table, loss.get(), now);
    } else if (saved.position() != null
        && entry.state() != TableState.COPIED
        && !tables.stopIfTampered(table)) {
      Checkpoint checkpoint = mirror.checkpoint().orElseThrow();
      SourceTable definition = workspace.source().table(checkpoint.definition());
      Optional<String> misfit = misfit(definition, mirror);
      PipelineState.SavedBacklog backlog = entry.backlog();
      if (misfit.isPresent()) {
        tables.recopy(table, misfit.get(), now);
      } else if (backlog == null) {
        stream(entry, table, mirror);
      } else {
        CatchUp work =
            catchUps.computeIfAbsent(
                backlog.files(),
                files ->
                    CatchUp.of(
                        List.of(), tables.restoreBacklog(backlog), tables.newReplay(table.name)));
        work.enter(
            new FollowedTable(
                definition, workspace.source().log().position(checkpoint.position())));
        work.backlog().admit(workspace.source().table(backlog.definition()));
        add(entry, new Phase.CatchingUp(entry.reason(), entry.copy(), work), mirror);
      }
    }
  }

  /** The mirror's own time is that of its last refresh. One that was interrupted starts over. */
  private void resumeRefreshes(PipelineState.Entry entry, Mirror mirror) {
    Checkpoint last = mirror.checkpoint().orElse(null);
    if (last == null || (entry.copy() != null && !entry.copyCommittedTo(mirror))) {
      add(entry, ReplicatedTable.waiting(entry.reason()), mirror).refresh.resume(Instant.MIN);
      return;
    }
    ReplicatedTable table = add(entry, new Phase.Copied(), mirror);
    table.refresh.resume(last.sourceTime());
    loss(entry, mirror)
        .or(() -> misfit(workspace.source().table(last.definition()), mirror))
        .or(() -> mirror.externalWrite().map(what -> "its Iceberg table " + what))
        .ifPresent(why -> tables.recopy(table, why, now));
  }

  private void stream(PipelineState.Entry entry, ReplicatedTable table, Mirror mirror) {
    try {
      add(
          entry,
          new Phase.Streaming(TableApplier.resume(mirror, workspace, pipeline.systemTables)),
          mirror);
    } catch (Failure | DivergedException e) {
      if (e instanceof Failure failure && TableRegistry.retryable(e)) {
        throw failure;
      }
      table.writtenWith(mirror);
      tables.fail(table, e, now);
    }
  }

  private Optional<Phase> resumedCopy(PipelineState.Entry entry) {
    String notes = entry.notes();
    if (notes == null
        || gap != null
        || !workspace.mirrorName(entry.source()).equals(entry.mirror())) {
      return Optional.empty();
    }
    String id = Objects.requireNonNullElseGet(entry.copy(), () -> UUID.randomUUID().toString());
    try {
      return TableCopy.resume(
              entry.source(), id, notes, () -> workspace.mirror(entry.source()), workspace.source())
          .map(
              copy -> {
                PipelineState.SavedBacklog kept = entry.backlog();
                Backlog backlog = kept == null ? tables.newBacklog() : tables.restoreBacklog(kept);
                backlog.admit(
                    kept == null ? copy.definition() : workspace.source().table(kept.definition()));
                return new Phase.Copying(entry.reason(), copy, backlog);
              });
    } catch (DivergedException unfit) {
      return Optional.empty();
    }
  }

  /** Why the mirror's position is of no use, if so. */
  private Optional<String> loss(PipelineState.Entry entry, Mirror mirror) {
    if (!mirror.name().equals(entry.mirror())) {
      return Optional.of("its name in Iceberg has changed");
    }
    return mirror.checkpoint().isEmpty()
        ? Optional.of("its Iceberg table was dropped")
        : Optional.ofNullable(gap);
  }

  /** Why the mirror's rows are not what today's settings would make, if so. */
  private Optional<String> misfit(SourceTable definition, Mirror mirror) {
    if (definition.outdated()) {
      return Optional.of("the settings of its columns have changed");
    }
    Mode wanted = workspace.settings().mirrors().of(definition.name()).options().mode();
    return mirror.mode() != wanted && !mirror.mode().evolvesTo(wanted)
        ? Optional.of("its mode has changed")
        : definition.problem();
  }
}
