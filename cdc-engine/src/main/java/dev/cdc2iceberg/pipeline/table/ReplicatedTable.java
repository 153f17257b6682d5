package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.report.AuditReport;
import dev.cdc2iceberg.report.PipelineReport;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.ForeignKey;
import dev.cdc2iceberg.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One source table of a running pipeline, and its phase. For the writer's thread.
 *
 * <p>Each transition is guarded by the phases that it may come from. {@link TableRegistry} does
 * what goes with one: the history table, the stream, and the files that are left behind.
 */
public final class ReplicatedTable {
  public final TableName name;
  public final TableName mirrorName;
  public final Retries retries = new Retries();
  public final RefreshSchedule refresh = new RefreshSchedule();

  private Phase phase;
  private @Nullable Mirror mirror;
  private boolean mirrorUnused;
  private List<ForeignKey> foreignKeys = List.of();
  private long savedCommits;
  private Instant behindSince;
  private boolean copiedInThisRun;
  private boolean lent;

  /** It starts in the phase that an earlier run left it in, or waiting. */
  public ReplicatedTable(
      TableName name, TableName mirrorName, Phase phase, long savedCommits, Instant behindSince) {
    this.name = name;
    this.mirrorName = mirrorName;
    this.phase = phase;
    this.savedCommits = savedCommits;
    this.behindSince = behindSince;
  }

  public static Phase.Waiting waiting(@Nullable String reason) {
    return new Phase.Waiting(reason, UUID.randomUUID().toString());
  }

  public Phase phase() {
    return phase;
  }

  /** Whether it is on its way to streaming. */
  public boolean unsettled() {
    return phase instanceof Phase.Waiting || phase.backlog() != null;
  }

  /** Whether only a survey or a command can start it again. */
  public boolean resting() {
    return phase instanceof Phase.Stopped || phase instanceof Phase.Dropped;
  }

  /** From any phase. */
  void requestCopy(@Nullable String reason) {
    phase = waiting(reason);
  }

  public void startCopy(TableCopy copy, Backlog backlog) {
    phase = new Phase.Copying(from(Phase.Waiting.class).reason(), copy, backlog);
  }

  public void finishCopy(CatchUp work) {
    Phase.Copying copying = from(Phase.Copying.class);
    phase = new Phase.CatchingUp(copying.reason(), copying.copyId(), work);
  }

  /** From any phase. */
  void load(@Nullable String reason, StreamedCopy copy) {
    phase = new Phase.Loading(reason, copy);
  }

  /** Its streamed copy is committed. */
  public void finishLoad(Instant sourceTime) {
    TableApplier applier = from(Phase.Loading.class).copy().applier();
    phase = new Phase.Streaming(applier);
    writtenWith(applier.mirror());
    copyCommitted(sourceTime);
  }

  void divert(String reason, CatchUp work) {
    from(Phase.Streaming.class);
    phase = new Phase.CatchingUp(reason, null, work);
  }

  void join(TableApplier applier) {
    from(Phase.CatchingUp.class);
    phase = new Phase.Streaming(applier);
    retries.reset();
  }

  /** For a table that is refreshed, or a pipeline whose source keeps no log. */
  void keepCopy() {
    from(Phase.CatchingUp.class);
    phase = new Phase.Copied();
    retries.reset();
  }

  /** From any phase. */
  void stop(String reason, Failure.Kind kind, @Nullable Instant retryAt) {
    phase = new Phase.Stopped(reason, kind, retryAt);
  }

  /** From any phase. */
  void drop(String reason) {
    phase = new Phase.Dropped(reason);
    retries.reset();
  }

  private <T extends Phase> T from(Class<T> expected) {
    if (!expected.isInstance(phase)) {
      throw new IllegalStateException(
          "%s is %s, not %s"
              .formatted(name, phase.getClass().getSimpleName(), expected.getSimpleName()));
    }
    return expected.cast(phase);
  }

  /** Its Iceberg table as last seen; empty if that could not be loaded. */
  public Optional<Mirror> mirror() {
    return Optional.ofNullable(mirror);
  }

  /** Takes a mirror that nothing has written with. */
  public void loaded(Mirror fresh) {
    mirror = fresh;
    mirrorUnused = true;
  }

  /** Takes the mirror that its writer uses. */
  public void writtenWith(Mirror used) {
    mirror = used;
    mirrorUnused = false;
  }

  /** Spares the catalog a request, the first time after {@link #loaded}. */
  public Optional<Mirror> takeUnusedMirror() {
    Optional<Mirror> unused = mirror().filter(any -> mirrorUnused);
    mirrorUnused = false;
    return unused;
  }

  /** Its cascading foreign keys, as last surveyed. */
  public List<ForeignKey> foreignKeys() {
    return foreignKeys;
  }

  /** The cascading foreign keys that the stream follows for it. */
  List<ForeignKey> followedForeignKeys() {
    return phase instanceof Phase.Streaming streaming
        ? streaming.applier().definition().foreignKeys()
        : phase.backlog() == null ? List.of() : foreignKeys;
  }

  public void surveyed(SourceTable definition) {
    foreignKeys = definition.foreignKeys();
  }

  /** Whether a job or a worker has it, perhaps for a phase that it has left. No other may start. */
  public boolean lent() {
    return lent;
  }

  public void lend() {
    lent = true;
  }

  public void takeBack() {
    lent = false;
  }

  /** Whether it has all that was committed before this run. */
  public boolean copiedInThisRun() {
    return copiedInThisRun;
  }

  public void copyCommitted(Instant sourceTime) {
    copiedInThisRun = true;
    savedCommits = 0;
    reached(sourceTime);
  }

  /** Its mirror shows this moment of the source. */
  public void reached(Instant sourceTime) {
    behindSince = sourceTime;
  }

  /** How far its Iceberg table had come when an earlier run last saved it. */
  public long savedCommits() {
    return savedCommits;
  }

  TableState state() {
    // Also during a refresh, so that no later run streams on from a copy that the log lacks.
    if (refresh.active() && !resting()) {
      return TableState.REFRESHING;
    } else if (phase.copyId() != null) {
      return TableState.COPYING;
    } else if (phase instanceof Phase.CatchingUp) {
      return TableState.CATCHING_UP;
    } else if (phase instanceof Phase.Streaming) {
      return TableState.STREAMING;
    } else if (phase instanceof Phase.Copied) {
      return TableState.COPIED;
    }
    return phase instanceof Phase.Stopped ? TableState.STOPPED : TableState.DROPPED;
  }

  /** For a save, just after its backlog is sealed. */
  public PipelineState.Entry entry() {
    Backlog backlog = phase.backlog();
    SourceTable streamed = backlog == null ? null : backlog.definition(name);
    String notes =
        phase instanceof Phase.Copying copying
            ? copying.copy().progressLocation()
            : phase instanceof Phase.CatchingUp catchingUp ? catchingUp.work().copyNotes() : null;
    String obstacle = unsettled() ? retries.obstacle() : null;
    String reason = phase.reason();
    return new PipelineState.Entry(
        name,
        mirrorName,
        state(),
        obstacle == null || obstacle.equals(reason)
            ? reason
            : reason == null ? obstacle : reason + ". " + obstacle,
        phase.copyId(),
        null,
        notes,
        backlog == null || streamed == null || backlog.durable().isEmpty()
            ? null
            : new PipelineState.SavedBacklog(
                backlog.durable(), streamed.text(), backlog.parts().text()),
        Math.max(
            mirror().map(Mirror::commits).orElse(0L),
            phase instanceof Phase.Stopped ? savedCommits : 0));
  }

  /** Resets its counter of changes, so call it once for each report. */
  public PipelineReport.Table report(long deadLetters, AuditReport audit) {
    return new PipelineReport.Table(
        name.toString(),
        mirrorName.toString(),
        state(),
        unsettled() || phase instanceof Phase.Stopped ? behindSince : null,
        mirror().map(Mirror::rows).orElse(0L),
        phase instanceof Phase.Streaming streaming ? streaming.applier().takeCommitted() : 0,
        deadLetters,
        mirror().map(Mirror::snapshotId).orElse(0L),
        mirror().flatMap(Mirror::metadataLocation).orElse(null),
        audit);
  }
}
