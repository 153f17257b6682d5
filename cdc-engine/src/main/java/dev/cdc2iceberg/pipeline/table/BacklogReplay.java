package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.memory.Reservation;
import dev.cdc2iceberg.pipeline.apply.ChangeApplier;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.BacklogFiles;
import dev.cdc2iceberg.pipeline.backlog.FileRange;
import dev.cdc2iceberg.pipeline.backlog.PendingParts;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the work of a {@link CatchUp}. One thread at a time may use it. After a round has thrown,
 * the next starts from what Iceberg holds, and skips whatever the failed one did commit.
 */
public final class BacklogReplay implements ChangeApplier.Owner {
  private static final Logger LOG = LoggerFactory.getLogger(BacklogReplay.class);

  /** What one replay may buffer. */
  private static final long BUFFER_BYTES = MemoryBudget.REPLAY_BYTES;

  private static final int MOST_INDEX_STEPS = 16;

  /**
   * One round's work.
   *
   * @param copy to be committed; one from several snapshots, with the files replayed over it
   * @param parts the copies of the parts that the files ask for
   * @param cut where the files end
   */
  public record Round(
      Set<TableName> tables,
      @Nullable TableCopy copy,
      List<PendingParts.Copy> parts,
      List<FileRange> files,
      Position.Timed cut) {}

  private final Workspace workspace;
  private final SystemTables systemTables;
  private final BacklogFiles files;

  /** Whether an earlier run may have left files of the table's first copy. */
  private final boolean leftovers;

  private final Map<TableName, RuntimeException> failures = new HashMap<>();
  private ChangeApplier applier;
  private boolean commitTried;
  private @Nullable TableName unindexed;

  BacklogReplay(
      Workspace workspace, SystemTables systemTables, BacklogFiles files, boolean leftovers) {
    this.workspace = workspace;
    this.systemTables = systemTables;
    this.files = files;
    this.leftovers = leftovers;
    this.applier = newApplier();
  }

  private ChangeApplier newApplier() {
    return new ChangeApplier(this, workspace.keys(), BUFFER_BYTES);
  }

  /** The tables as the last round left them, or as they came from the stream. */
  public ChangeApplier applier() {
    return applier;
  }

  /** The tables that need a new copy or must stop, since the last call. */
  public Map<TableName, RuntimeException> takeFailures() {
    Map<TableName, RuntimeException> taken = Map.copyOf(failures);
    failures.clear();
    return taken;
  }

  public void run(Round round) {
    long bytes = round.files().stream().mapToLong(FileRange::bytes).sum();
    try (Reservation unusedLane = Reservation.background();
        Reservation unused = MemoryBudget.REPLAYS.reserve(Math.min(bytes, BUFFER_BYTES))) {
      keepOnly(round.tables());
      TableCopy copy = round.copy();
      if (copy != null) {
        swapIn(copy, round);
      } else {
        round.tables().stream().filter(table -> applier.applier(table) == null).forEach(this::load);
        replay(round);
        commit(round.cut());
      }
      buildIndex(round.cut());
    } catch (RuntimeException e) {
      reset();
      Optional.ofNullable(round.copy()).ifPresent(TableCopy::reloadBeforeNextWrite);
      throw e;
    } finally {
      round.parts().forEach(part -> part.rows().discard());
    }
  }

  /** Has the next round build the table's key index, until lookups are quick. */
  public void index(TableName table) {
    unindexed = table;
  }

  private void buildIndex(Position.Timed cut) {
    TableName name = unindexed;
    unindexed = null;
    for (int steps = 0; name != null && steps < MOST_INDEX_STEPS; steps++) {
      TableApplier table = applier.applier(name);
      if (table == null || !table.writer().cost().lookupIsSlow(true)) {
        return;
      }
      applier.guarded(name, table.withCommitDue().writer()::advanceIndex);
      commit(cut);
    }
  }

  /** Forgets what is not committed. */
  public void reset() {
    applier = newApplier();
  }

  /** Forgets the tables that have left. */
  public void keepOnly(Set<TableName> tables) {
    applier.all().stream()
        .map(table -> table.definition().name())
        .filter(name -> !tables.contains(name))
        .forEach(applier::remove);
  }

  private void load(TableName table) {
    Mirror mirror = workspace.mirror(table);
    Preconditions.tampering(table, mirror).ifPresent(finding -> Finding.require(List.of(finding)));
    applier.add(TableApplier.resume(mirror, workspace, systemTables));
  }

  private void replay(Round round) {
    Set<TableName> slow = new HashSet<>();
    PartReplay parts = new PartReplay(workspace, systemTables, applier);
    read(round, entry -> parts.forMirror(entry).ifPresent(change -> replay(change, slow)));
    for (PendingParts.Copy copy : round.parts()) {
      applier.guarded(
          copy.rows().name(),
          () -> parts.swapIn(copy, entries -> read(round, entries), round.cut()));
    }
    // So that such changes become quick, and the tables can join.
    for (TableName name : slow) {
      TableApplier table = applier.applier(name);
      if (table != null && table.writer().cost().lookupIsSlow(true)) {
        applier.guarded(name, table.withCommitDue().writer()::advanceIndex);
      }
    }
  }

  private void read(Round round, Consumer<Change> entries) {
    files.read(
        round.files(),
        entry -> {
          if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException();
          }
          entries.accept(entry);
        });
  }

  private void replay(Change change, Set<TableName> slow) {
    if (change instanceof Change.Cascade cascade && applier.isSlow(cascade)) {
      slow.addAll(cascade.reach());
      applier.cascades().prepare(cascade, applier::guarded);
    } else if (change instanceof Change.OfTable ofTable
        && ofTable.isOfOneRow()
        && applier.isSlow(ofTable)) {
      slow.add(ofTable.table());
    }
    applier.replay(change);
  }

  private void commit(Position.Timed cut) {
    systemTables.commit();
    applier.commit(cut);
  }

  private void swapIn(TableCopy copy, Round round) {
    TableName name = copy.name();
    if (commitTried && workspace.mirror(name).copyId().equals(copy.id())) {
      load(name);
      replay(round);
      commit(round.cut());
    } else if (!copy.mixed() || round.files().isEmpty()) {
      applier.add(swap(copy).replace(copy.files(), copy.definition(), copy.first()));
      commitCopy(copy.mixed() ? round.cut() : copy.first());
    } else if (!copy.files().copy().mode().keepsPast()) {
      replayOver(swap(copy).replace(copy.files(), copy.definition(), copy.first()), round);
      commitCopy(round.cut());
    } else {
      fold(copy, round);
    }
    TableApplier table = applier.applier(name);
    if (table == null) {
      abandon(copy);
    } else {
      copy.discardProgress();
      LOG.info("Copied {}: {} rows", name, table.mirror().rows());
      table.mirror().purgeOrWarn();
    }
  }

  private void commitCopy(Position.Timed at) {
    commitTried |= failures.isEmpty();
    commit(at);
  }

  private void replayOver(TableApplier table, Round round) {
    table.replaying(true);
    applier.add(table);
    replay(round);
    if (failures.isEmpty()) {
      table.replaying(false);
    }
  }

  /**
   * For a table that keeps its past: the backlog is applied to the copy, which is then as of the
   * cut.
   */
  private void fold(TableCopy copy, Round round) {
    TableApplier staged =
        swap(copy).stage(copy.files(), copy.definition(), copy.first().position());
    replayOver(staged, round);
    if (!failures.isEmpty()) {
      return;
    }
    staged.requireSameSchema();
    applier.add(swap(copy).fold(staged, round.cut()));
    commitCopy(round.cut());
    copy.discard();
  }

  private CopySwap swap(TableCopy copy) {
    return new CopySwap(workspace, systemTables, copy.id(), leftovers);
  }

  /** Deletes a copy that will not be committed, but for files that a commit may yet land with. */
  void abandon(TableCopy copy) {
    if (commitTried) {
      copy.discardProgress();
    } else {
      copy.discard();
    }
  }

  /** The changes of a table that has left are of no use. */
  @Override
  public void pass(Change.OfTable change) {
    if (change instanceof Change.Cascade cascade) {
      applier.cascades().lost(cascade);
    }
  }

  @Override
  public @Nullable SourceTable definition(TableName table) {
    return null;
  }

  /** The backlog is durable, so what a retry may cure ends the round and loses nothing. */
  @Override
  public void failed(TableName table, RuntimeException cause) {
    if (TableRegistry.retryable(cause)) {
      throw cause;
    }
    failures.put(table, cause);
  }
}
