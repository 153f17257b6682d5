package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.copy.ChunkExecutor;
import dev.cdc2iceberg.copy.CopyContext;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.TableWriteException;
import dev.cdc2iceberg.report.CopyReport;
import dev.cdc2iceberg.report.Progress;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.Source.Purpose;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** One consistent copy that replaces some tables. It also recovers from a gap in the log. */
public final class Snapshotter {
  private static final Duration POLL = Duration.ofMillis(20);

  private Snapshotter() {}

  /**
   * Copies the tables that {@code narrow} picks from the chosen.
   *
   * @param keepLog whether to have the source keep its log even if it does not yet
   */
  public static CopyReport run(
      Settings settings,
      Source source,
      Lake lake,
      Progress progress,
      ChunkExecutor executor,
      Function<Selection, List<TableName>> narrow,
      boolean keepLog) {
    Purpose purpose = keepLog || source.log().available() ? Purpose.STREAM : Purpose.COPY;
    PipelineOpener opener =
        new PipelineOpener(settings, Environment.beside(source, settings), source, lake, purpose);
    List<TableName> names = narrow.apply(opener.selection());
    opener.require(names);
    try (PipelineLock claim = new PipelineLock(settings)) {
      CommitCoordinator pipeline = opener.open(claim, true, Map.of());
      List<ReplicatedTable> tables = names.stream().map(pipeline.tables::get).toList();
      tables.forEach(table -> request(pipeline, table));
      boolean apart =
          copy(
              pipeline,
              Set.copyOf(tables),
              opener.selection().accepted(),
              pipeline.copyContext(progress, executor));
      if (purpose == Purpose.STREAM
          && (apart || tables.stream().anyMatch(ReplicatedTable::unsettled))) {
        try (ReplicationLoop loop =
            new ReplicationLoop(pipeline, progress, List.of(), ReplicationLoop.Goal.RECONCILE)) {
          loop.run(() -> false);
        }
      }
      CommentSync comments = new CommentSync(pipeline.workspace);
      comments.read(source, names);
      comments.apply(CommentSync.mirrors(tables), () -> false);
      return report(tables, purpose == Purpose.STREAM);
    } catch (TableWriteException failure) {
      throw failure.failure();
    }
  }

  /** Starts a feed's connector without offsets, and returns once its snapshot is committed. */
  public static CopyReport restartFeed(
      Settings settings, Source source, Lake lake, Progress progress) {
    PipelineOpener opener =
        new PipelineOpener(
            settings, Environment.beside(source, settings), source, lake, Purpose.STREAM);
    try (PipelineLock claim = new PipelineLock(settings)) {
      CommitCoordinator pipeline = opener.open(claim, true, Map.of());
      try (ReplicationLoop loop =
          new ReplicationLoop(pipeline, progress, List.of(), ReplicationLoop.Goal.CATCH_UP)) {
        loop.run(() -> false);
      }
      return report(List.copyOf(pipeline.tables.all()), true);
    } catch (TableWriteException failure) {
      throw failure.failure();
    }
  }

  /** Catches up, and carries out the requests of {@code verify --repair} that need no new copy. */
  public static void mend(Settings settings, Source source, Lake lake, Progress progress) {
    PipelineOpener opener =
        new PipelineOpener(
            settings, Environment.beside(source, settings), source, lake, Purpose.STREAM);
    try (PipelineLock claim = new PipelineLock(settings);
        ReplicationLoop loop =
            new ReplicationLoop(
                opener.open(claim, false, Map.of()),
                progress,
                List.of(),
                ReplicationLoop.Goal.RECONCILE)) {
      loop.run(() -> false);
    } catch (TableWriteException failure) {
      throw failure.failure();
    }
  }

  private static void request(CommitCoordinator pipeline, ReplicatedTable table) {
    Source source = pipeline.workspace.source();
    if (pipeline
        .resume()
        .filter(
            from ->
                !table.refresh.active()
                    && !LogRetention.canFollow(source, table.name, from.position()))
        .isPresent()) {
      throw Failure.user(
          "%s cannot be copied until the stream has caught up. Run replicate, which copies it."
              .formatted(table.name));
    }
    boolean due = table.phase() instanceof Phase.Waiting || table.phase() instanceof Phase.Copying;
    pipeline.tables.restartCopy(
        table, due ? null : "the snapshot command was run", pipeline.workspace.clock().instant());
  }

  /**
   * Reads the tables with no stream, and commits each that came from one snapshot.
   *
   * @return whether some table needed a later snapshot than the first
   */
  private static boolean copy(
      CommitCoordinator pipeline,
      Set<ReplicatedTable> tables,
      List<TableName> accepted,
      CopyContext context) {
    try (Workers workers = new Workers();
        CopyScheduler copies =
            new CopyScheduler(pipeline.tables, pipeline.workspace, workers, context, null)) {
      CatchUpScheduler commits = new CatchUpScheduler(pipeline, workers, true);
      pipeline.save(workers);
      while (tables.stream().anyMatch(table -> table.unsettled() && !awaitsStream(table))) {
        if (context.log()
            && !copies.busy()
            && tables.stream()
                .anyMatch(
                    table ->
                        table.phase() instanceof Phase.Waiting
                            && table.retries.obstacle() != null
                            && table.retries.due(pipeline.workspace.clock().instant()))) {
          // A table that was locked may not be published yet.
          pipeline.workspace.source().retention().ifPresent(slot -> slot.publish(accepted));
        }
        copies.startDue(tables::contains);
        workers.drain(POLL);
        pipeline.copyProgress.report(List.of());
        commits.advance(new CatchUpScheduler.Standing(null, null, 0, 0, 0), tables::contains);
        if (commits.wantsCut()) {
          pipeline.save(workers);
        }
      }
      pipeline.save(workers);
      return copies.interrupted();
    }
  }

  private static boolean awaitsStream(ReplicatedTable table) {
    return table.phase() instanceof Phase.CatchingUp phase && phase.work().needsStream();
  }

  private static CopyReport report(List<ReplicatedTable> tables, boolean continuable) {
    CommitCoordinator.requireNoneStopped(tables);
    for (ReplicatedTable table : tables) {
      if (table.unsettled()) {
        throw Failure.outside(
            "%s must be copied again: %s.".formatted(table.name, table.phase().reason()));
      }
    }
    return new CopyReport(
        tables.stream()
            .filter(ReplicatedTable::copiedInThisRun)
            .map(
                t ->
                    new CopyReport.Table(
                        t.name.toString(),
                        t.mirrorName.toString(),
                        t.mirror().orElseThrow().rows()))
            .toList(),
        continuable);
  }
}
