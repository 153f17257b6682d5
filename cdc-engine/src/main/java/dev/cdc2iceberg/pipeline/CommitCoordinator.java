package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.audit.StoredAudit;
import dev.cdc2iceberg.copy.ChunkExecutor;
import dev.cdc2iceberg.copy.CopyContext;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.ControlTable;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.Request;
import dev.cdc2iceberg.iceberg.table.TableRename;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import dev.cdc2iceberg.pipeline.backlog.BacklogFiles;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.StoredState;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.FindingGroup;
import dev.cdc2iceberg.report.PipelineReport;
import dev.cdc2iceberg.report.Progress;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.RateLimit;
import dev.cdc2iceberg.util.Parallel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An owned pipeline, and the order in which its state reaches Iceberg: its records, then the
 * mirrors and backlogs, and last the control table. For the writer's thread.
 */
final class CommitCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(CommitCoordinator.class);

  final Workspace workspace;
  final SystemTables systemTables;
  final TableRegistry tables;
  final Audits audits;
  final ProgressReporter copyProgress;
  final Requests requests;

  private final ControlTable control;
  private final BacklogFiles files;
  private Position.@Nullable Timed resume;
  private String saved;
  private String savedAudits;
  private List<Request> answered = List.of();
  private Set<String> savedCopies = Set.of();

  CommitCoordinator(Workspace workspace, ControlTable control, Position.@Nullable Timed resume) {
    this.workspace = workspace;
    this.control = control;
    this.resume = resume;
    this.systemTables = new SystemTables(workspace);
    this.files =
        new BacklogFiles(control.backlogs(), workspace.source(), workspace.owner().epoch());
    this.tables = new TableRegistry(workspace, systemTables, files);
    this.requests = new Requests(workspace, tables);
    this.audits = new Audits(workspace, tables, control);
    this.copyProgress = new ProgressReporter(workspace, tables, control);
    this.saved = control.state().orElse("");
    this.savedAudits = control.audits().orElse("");
  }

  /** Where a stream starts. The log before it is no longer needed. */
  Optional<Position.Timed> resume() {
    return Optional.ofNullable(resume);
  }

  /** Makes all that the router has routed durable, and then moves the pipeline's position there. */
  void cut(ChangeRouter router, Workers workers) {
    long start = System.nanoTime();
    Position.Timed cut = router.lastCut();
    control.confirm(workspace.owner());
    systemTables.commit();
    announceLoaded();
    List<Long> changes = router.commit();
    for (ReplicatedTable table : loaded()) {
      table.finishLoad(cut.time());
      LOG.info("Copied {}: {} rows", table.name, table.mirror().orElseThrow().rows());
      table.mirror().orElseThrow().purgeOrWarn();
    }
    Parallel.forEach(tables.backlogs(), Parallel.REQUESTS, Backlog::seal);
    if (cut.position().reached(resume().orElseThrow().position())) {
      resume = cut;
    }
    tables
        .where(table -> table.phase() instanceof Phase.Streaming)
        .forEach(table -> table.reached(cut.time()));
    answered = requests.accept(control.requests());
    audits.refresh(control);
    save(workers);
    if (!changes.isEmpty()) {
      LOG.info(
          "Committed {} changes to {} tables in {} ms, as of {}",
          changes.stream().mapToLong(Long::longValue).sum(),
          changes.size(),
          (System.nanoTime() - start) / 1_000_000,
          cut.time());
    }
  }

  private List<ReplicatedTable> loaded() {
    return tables.where(
        table -> table.phase() instanceof Phase.Loading phase && phase.copy().whole());
  }

  /**
   * Adds the streamed copies that this cut will commit to the saved state. After a crash, only a
   * copy's id there tells that it was committed.
   */
  private void announceLoaded() {
    List<ReplicatedTable> unsaved =
        loaded().stream().filter(table -> !savedCopies.contains(table.phase().copyId())).toList();
    if (!unsaved.isEmpty()) {
      saved =
          StoredState.write(
              StoredState.read(saved).with(unsaved.stream().map(ReplicatedTable::entry).toList()));
      control.save(workspace.owner(), saved);
    }
  }

  /** See {@link EventFeed#rewind}. Call it before the first save. */
  void rewind(EventFeed feed, List<Position> resumed) {
    Position.Timed from = resume().orElseThrow();
    Set<TableName> known =
        tables.all().stream().map(table -> table.name).collect(Collectors.toSet());
    resume = new Position.Timed(feed.rewind(from.position(), known, resumed), from.time());
  }

  /**
   * The Iceberg tables that have nothing uncommitted just after a cut, the pipeline's own included.
   */
  List<Mirror> settledMirrors() {
    return Stream.concat(
            tables.all().stream()
                .filter(
                    table ->
                        table.phase() instanceof Phase.Streaming
                            || table.phase() instanceof Phase.Copied)
                .flatMap(table -> table.mirror().stream()),
            systemTables.settled())
        .toList();
  }

  /**
   * Saves the position and the tables' states, if any has changed. Outside a cut, no table may have
   * taken a change since the last one.
   */
  void save(Workers workers) {
    systemTables.history().commit();
    List<PipelineState.Entry> entries = tables.all().stream().map(ReplicatedTable::entry).toList();
    String state =
        StoredState.write(
            new PipelineState(
                resume == null ? null : resume.position().fullText(),
                resume == null ? null : resume.time().toString(),
                entries,
                null));
    String audited = audits.text();
    if (!state.equals(saved) || !audited.equals(savedAudits) || !answered.isEmpty()) {
      control.save(workspace.owner(), state, audited, answered);
      answered = List.of();
      saved = state;
      savedAudits = audited;
    }
    tables.saved();
    savedCopies =
        entries.stream()
            .map(PipelineState.Entry::copy)
            .filter(Objects::nonNull)
            .collect(Collectors.toSet());
    workers.clean(
        files.afterSave(
            tables.backlogs().stream().flatMap(backlog -> backlog.durable().stream()).toList()));
  }

  /** Adds to the control table's renames, and leaves the saved state as it is. */
  void saveRenames(List<TableRename> more) {
    control.save(
        workspace.owner(),
        saved,
        Stream.concat(control.renames().stream(), more.stream()).toList());
  }

  /** Takes the requests that were made before this run, without waiting for a cut. */
  void acceptRepairs() {
    audits.refresh(control);
  }

  /** Whether the control table names this copy. */
  boolean hasSaved(String copyId) {
    return savedCopies.contains(copyId);
  }

  /**
   * Writes to the catalog and the store, changing nothing, to learn if they are back. Credentials
   * are fetched anew.
   */
  void probe() {
    try (Lake lake = workspace.settings().openLake()) {
      ControlTable fresh = lake.control();
      fresh.state().ifPresent(state -> fresh.save(workspace.owner(), state));
    }
  }

  /**
   * For a pipeline that streams. It resets the per-table counters, so call it once for each cut.
   */
  PipelineReport report(PipelineReport.@Nullable Cut cut) {
    Position.Timed from = resume().orElseThrow();
    return new PipelineReport(
        from.position().text(),
        from.time(),
        cut,
        tables.all().stream()
            .map(
                table ->
                    table.report(
                        systemTables.deadLetters().takeCount(table.name),
                        StoredAudit.report(audits.stored(table.name))))
            .toList());
  }

  CopyContext copyContext(Progress progress, ChunkExecutor executor) {
    return new CopyContext(
        workspace.sources(),
        workspace.settings().copy(),
        new RateLimit(workspace.settings().copy().maxRate()),
        progress,
        executor,
        systemTables.deadLetters(),
        workspace.keepsLog());
  }

  /** Fails with the reasons of those of the tables that are stopped, if any is. */
  static void requireNoneStopped(Collection<ReplicatedTable> tables) {
    List<Phase.Stopped> stopped =
        tables.stream()
            .map(ReplicatedTable::phase)
            .filter(Phase.Stopped.class::isInstance)
            .map(Phase.Stopped.class::cast)
            .toList();
    if (!stopped.isEmpty()) {
      List<Finding> findings = new ArrayList<>();
      for (ReplicatedTable table : tables) {
        if (table.phase() instanceof Phase.Stopped phase) {
          findings.add(Finding.explained(table.name, phase.reason()));
        }
      }
      String reasons = String.join("\n", FindingGroup.digest(findings, FindingGroup::explanation));
      boolean needsUser = stopped.stream().anyMatch(phase -> phase.kind() == Failure.Kind.USER);
      throw Failure.stoppedTables(needsUser ? Failure.Kind.USER : Failure.Kind.OUTSIDE, reasons);
    }
  }
}
