package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.copy.ChunkExecutor;
import dev.cdc2iceberg.copy.CopyContext;
import dev.cdc2iceberg.copy.Subscription;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.report.Monitor;
import dev.cdc2iceberg.report.PipelineReport;
import dev.cdc2iceberg.report.Progress;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Position;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The writer's loop: it routes the stream's changes and, between transactions, makes cuts and moves
 * the tables through their phases. It waits on no lock of the source, and the stream only moves
 * forward.
 */
final class ReplicationLoop implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration LONG_ENOUGH = Duration.ofMinutes(5);

  /** The least time before a cut that only a table's phase asks for, while copies run or not. */
  private static final Duration EARLY_CUT_BUSY = Duration.ofSeconds(1);

  private static final Duration EARLY_CUT = Duration.ofMillis(50);

  /** When the loop ends by itself. */
  enum Goal {
    FOLLOW,
    CATCH_UP,
    /** Catches up only to bring finished copies to one cut and to mend rows, and starts no copy. */
    RECONCILE
  }

  /** Why the loop has ended. */
  enum End {
    STOPPED,
    CAUGHT_UP,
    /** A table needs a stream that is opened anew, at the position that has been reached. */
    REOPEN
  }

  private final CommitCoordinator pipeline;
  private final TableRegistry tables;
  private final Workspace workspace;
  private final List<Monitor> monitors;
  private final Goal goal;
  private final Workers workers = new Workers();
  private final MaintenanceScheduler maintenance;
  private final MetadataScheduler metadata;
  private final FeedTables feedTables;
  private final ChangeRouter router;
  private final ChangeStream stream;
  private final Surveyor surveyor;
  private final Renames renames;
  private final CopyScheduler copies;
  private final CatchUpScheduler catchUps;
  private final AuditScheduler audits;
  private final CatchUpProgress progress;
  private final RequestWatch requests;
  private final Instant started;
  private Instant cutStart;
  private Instant cutEnd;
  private long surveyAtCut;
  private int cuts;

  /** Opens the stream. */
  ReplicationLoop(CommitCoordinator pipeline, Progress display, List<Monitor> monitors, Goal goal) {
    this.pipeline = pipeline;
    this.tables = pipeline.tables;
    this.workspace = pipeline.workspace;
    this.monitors = monitors;
    this.goal = goal;
    Position.Timed from = pipeline.resume().orElseThrow();
    this.progress = new CatchUpProgress(display, workspace.source().log(), from.position());
    this.stream = tables.follow(from.position());
    this.metadata = new MetadataScheduler(pipeline);
    this.surveyor = new Surveyor(workspace, stream, workers, metadata.comments);
    this.renames = new Renames(pipeline, goal != Goal.RECONCILE);
    this.feedTables = new FeedTables(pipeline, stream, workers);
    this.router = new ChangeRouter(tables, from, this::cut, surveyor::marked, feedTables::accept);
    CopyContext copying = pipeline.copyContext(display, ChunkExecutor.local());
    this.copies =
        new CopyScheduler(
            tables, workspace, workers, copying, new Subscription(stream, from.position()));
    this.catchUps = new CatchUpScheduler(pipeline, workers, goal != Goal.FOLLOW);
    this.audits =
        new AuditScheduler(pipeline, router, surveyor, workers, copying.rateLimit(), goal);
    this.maintenance = new MaintenanceScheduler(pipeline);
    this.requests = new RequestWatch(workspace);
    this.started = workspace.clock().instant();
    this.cutStart = started;
    this.cutEnd = started;
  }

  /** Whether it has got anywhere, so that a failure is not simply the last one again. */
  boolean progressed() {
    return (cuts > 1 && surveyAtCut > 0)
        || workspace.clock().instant().isAfter(started.plus(LONG_ENOUGH));
  }

  End run(BooleanSupplier stopping) {
    return run(stopping, () -> false);
  }

  /** {@code reloading} is asked between transactions, and ends the loop with a cut. */
  End run(BooleanSupplier stopping, BooleanSupplier reloading) {
    pipeline.acceptRepairs();
    pipeline.save(workers);
    report(null);
    while (!stopping.getAsBoolean()) {
      monitors.forEach(Monitor::alive);
      pipeline.copyProgress.report(monitors);
      List<Change> changes = stream.poll(POLL);
      for (Change change : changes) {
        if (!renames.takes(change)) {
          router.accept(change);
        }
        if (change instanceof Change.Commit commit && renames.save(commit.cut())) {
          cut();
          return End.REOPEN;
        }
      }
      if (router.midTransaction()) {
        continue;
      }
      betweenTransactions(changes.isEmpty());
      if (renames.contested() || reloading.getAsBoolean()) {
        cut();
        return End.REOPEN;
      }
      if (goalReached()) {
        cut();
        // The commit itself can show that a table needs a new copy.
        if (goalReached()) {
          metadata.beforeExit(stopping);
          maintenance.beforeExit(stopping);
          return End.CAUGHT_UP;
        }
      }
      if (copies.unfollowed() && surveyAtCut > 0 && followableFromLastCut()) {
        return End.REOPEN;
      }
    }
    if (!router.midTransaction()) {
      cut();
    }
    return End.STOPPED;
  }

  private boolean goalReached() {
    return goal != Goal.FOLLOW
        && surveyor.concluded() > 0
        && !audits.repairing()
        && tables.all().stream().noneMatch(this::awaited);
  }

  /** Whether the goal needs work on the table. A copy from this run has all that was asked for. */
  private boolean awaited(ReplicatedTable table) {
    if (goal == Goal.RECONCILE) {
      return table.phase() instanceof Phase.CatchingUp;
    }
    return table.unsettled()
        && !(goal == Goal.CATCH_UP
            && table.phase() instanceof Phase.Waiting
            && table.copiedInThisRun());
  }

  private boolean followableFromLastCut() {

    Position from = pipeline.resume().orElseThrow().position();
    return tables.where(table -> table.unsettled() && !table.refresh.active()).stream()
        .allMatch(table -> LogRetention.canFollow(workspace.source(), table.name, from));
  }

  private void betweenTransactions(boolean drained) {
    workers.drain(Duration.ZERO);
    if (surveyor.concluded() == 0) {
      progress.reached(router.lastCut().position());
    }
    surveyor.conclude().ifPresent(this::conclude);
    tables.requestRefreshes(
        table -> goal == Goal.FOLLOW || (goal == Goal.CATCH_UP && !table.copiedInThisRun()));
    copies.startDue(this::awaited);
    catchUps.advance(
        new CatchUpScheduler.Standing(
            router.lastCut(),
            pipeline.resume().orElseThrow(),
            surveyAtCut,
            surveyor.concluded(),
            surveyor.begun()),
        table -> true);
    if (cutIsDue(drained)) {
      cut();
    }
    audits.advance(copies.busy());
    boolean obstructed =
        tables.all().stream()
            .anyMatch(table -> table.unsettled() && table.retries.obstacle() != null);
    surveyor.startIfDue(
        catchUps.wantsSurvey() || audits.wantsSurvey()
            ? Surveyor.Urgency.AT_ONCE
            : obstructed ? Surveyor.Urgency.SOON : Surveyor.Urgency.ROUTINE,
        tables);
  }

  /**
   * After a commit that took long, the stream is read until it is drained, or for as long again. So
   * batches grow until they keep up, however short the interval.
   */
  private boolean cutIsDue(boolean drained) {
    Instant now = workspace.clock().instant();
    if (!drained && now.isBefore(cutEnd.plus(Duration.between(cutStart, cutEnd)))) {
      return false;
    }
    boolean wanted =
        catchUps.wantsCut()
            || audits.wantsCut()
            || requests.wantsCut()
            || (goal == Goal.FOLLOW && tables.changed())
            || (surveyAtCut < surveyor.concluded()
                && (copies.unfollowed() || (surveyAtCut == 0 && goal == Goal.FOLLOW)));
    return !now.isBefore(cutStart.plus(workspace.settings().commitInterval()))
        || (wanted && !now.isBefore(cutEnd.plus(copies.busy() ? EARLY_CUT_BUSY : EARLY_CUT)));
  }

  /** The stream has come to where the survey was taken, so what it found is now true here too. */
  private void conclude(Survey survey) {
    progress.close();
    if (workspace.source().feed().isPresent()) {
      if (surveyor.concluded() == 1) {
        feedTables.caughtUp();
      }
      return;
    }
    if (renames.contests(survey.selection())) {
      return;
    }
    Set<TableName> accepted = Set.copyOf(survey.selection().accepted());
    if (tables.all().stream()
        .anyMatch(
            t ->
                t.phase() instanceof Phase.Streaming phase
                    && phase.applier().dirty()
                    && !accepted.contains(t.name))) {
      cut();
    }
    Admission.retain(
        Set.copyOf(survey.selection().names())::contains, tables, router.lastCut().time());
    Admission.admit(survey, tables, workspace, pipeline.systemTables.history());
  }

  private void cut() {
    cutStart = workspace.clock().instant();
    Position.Timed cut = router.lastCut();
    requests.beforeCut();
    pipeline.cut(router, workers);
    cuts++;
    surveyAtCut = surveyor.concluded();
    stream.acknowledge(pipeline.resume().orElseThrow().position());
    report(
        new PipelineReport.Cut(
            cut.position().text(),
            cut.time(),
            Duration.between(cutStart, workspace.clock().instant())));
    maintenance.afterCut();
    audits.afterCut();
    metadata.afterCut();
    cutEnd = workspace.clock().instant();
  }

  private void report(PipelineReport.@Nullable Cut cut) {
    PipelineReport report = pipeline.report(cut);
    monitors.forEach(monitor -> monitor.running(report));
  }

  @Override
  public void close() {
    try (stream;
        requests;
        workers;
        surveyor;
        copies;
        audits;
        metadata;
        maintenance) {
      progress.close();
    }
  }
}
