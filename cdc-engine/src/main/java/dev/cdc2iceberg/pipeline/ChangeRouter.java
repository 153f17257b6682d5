package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.pipeline.apply.ChangeApplier;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import dev.cdc2iceberg.pipeline.table.Descendants;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.util.Parallel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the stream's changes to each table's writer or backlog, a whole transaction at a time, so
 * that a cut can be made at any moment. A transaction too large to hold gets a cut just before it,
 * and then none until it ends. For the writer's thread.
 */
final class ChangeRouter implements ChangeApplier.Owner {
  private static final long HELD_BYTES = MemoryBudget.TRANSACTION_BYTES;

  /** What the backlogs may buffer between them. */
  private static final long BACKLOG_BYTES = MemoryBudget.BACKLOG_BYTES;

  private final TableRegistry tables;
  private final ChangeApplier applier;
  private final Runnable cut;
  private final Consumer<String> marks;
  private final BiConsumer<Change.OfFeed, Instant> feed;
  private final List<Change.OfTable> held = new ArrayList<>();

  /** The tables that could not be diverted since the last cut. */
  private final Set<TableName> undiverted = new HashSet<>();

  private long heldBytes;
  private long backlogBytes;
  private boolean midTransaction;
  private @Nullable String mark;
  private Change.Begin transaction = new Change.Begin("", Instant.EPOCH);
  private Position.Timed lastCut;

  /**
   * Takes over the registry's streaming tables.
   *
   * @param cut commits up to {@link #lastCut}
   * @param marks is given the token of each mark, at the end of its transaction
   * @param feed is given these changes in their turn, with the source's time
   */
  ChangeRouter(
      TableRegistry tables,
      Position.Timed from,
      Runnable cut,
      Consumer<String> marks,
      BiConsumer<Change.OfFeed, Instant> feed) {
    this.feed = feed;
    this.tables = tables;
    this.lastCut = from;
    this.cut = cut;
    this.marks = marks;
    this.applier = tables.streamThrough(this);
  }

  /** The end of the last transaction that the writers and backlogs have whole. */
  Position.Timed lastCut() {
    return lastCut;
  }

  /** Whether they have part of a transaction, so that no cut can be made. */
  boolean midTransaction() {
    return midTransaction;
  }

  /** Commits the streaming tables up to {@link #lastCut}, and says how many changes each had. */
  List<Long> commit() {
    List<Long> changes =
        applier.all().stream()
            .map(TableApplier::uncommittedChanges)
            .filter(count -> count > 0)
            .toList();
    applier.commit(lastCut);
    undiverted.clear();
    backlogBytes = 0;
    return changes;
  }

  /** See {@link ChangeApplier#observe}. */
  void observe(Consumer<Change.OfTable> observer) {
    applier.observe(observer);
  }

  /**
   * Applies changes that the log lacks to a streaming table, as a transaction at {@link #lastCut}.
   * No position includes it, so it cannot wait in a backlog.
   *
   * @return false if nothing was applied, as the table's key index must be built first
   */
  boolean mend(TableName table, List<Change.OfTable> changes) {
    if (changes.stream().anyMatch(applier::isSlow)) {
      if (commitFirst(Descendants.of(table, tables.all())) && applier.applier(table) != null) {
        tables.divert(table, "mending it needs its key index");
        if (tables.get(table).phase() instanceof Phase.CatchingUp phase) {
          phase.work().replay().index(table);
        }
      }
      return false;
    }
    applier.begin(new Change.Begin("mend-" + UUID.randomUUID(), lastCut.time()));
    changes.forEach(applier::apply);
    applier.begin(transaction);
    return true;
  }

  void accept(Change change) {
    if (change instanceof Change.OfTable ofTable) {
      held.add(ofTable);
      heldBytes += change.bytes();
      if (midTransaction || heldBytes > HELD_BYTES) {
        release();
      }
    } else if (change instanceof Change.Begin begin) {
      endTransaction();
      transaction = begin;
      applier.begin(begin);
    } else if (change instanceof Change.Mark reached) {
      mark = reached.token();
    } else if (change instanceof Change.Commit commit) {
      endTransaction();
      lastCut = commit.cut();
      if (mark != null) {
        marks.accept(mark);
        mark = null;
      }
    }
  }

  private void release() {
    if (!midTransaction) {
      cut.run();
      midTransaction = true;
    }
    applyHeld();
  }

  private void endTransaction() {
    applyHeld();
    midTransaction = false;
  }

  private void applyHeld() {
    for (Change.OfTable change : held) {
      if (change instanceof Change.ResyncRequired
          || change instanceof Change.CopyBegin
          || change instanceof Change.Stop) {
        commitFirst(List.of(change.table()));
      } else if (change.awaitsMark() && applier.applier(change.table()) != null) {
        divert(change);
      } else if (applier.isSlow(change) && undiverted.add(change.table())) {
        divert(change);
      }
    }
    for (Change.OfTable change : held) {
      if (change instanceof Change.OfFeed ofFeed) {
        feed.accept(ofFeed, transaction.time());
      } else {
        applier.apply(change);
      }
    }
    held.clear();
    heldBytes = 0;
  }

  private void divert(Change.OfTable change) {
    if (commitFirst(Descendants.of(change.table(), tables.all()))
        && applier.applier(change.table()) != null) {
      tables.divert(
          change.table(),
          change instanceof Change.Explained explained
              ? explained.reason()
              : "a change to it needs a scan of the whole table");
    }
  }

  /** Makes a cut if any of the tables needs one, and says whether they have nothing uncommitted. */
  private boolean commitFirst(Collection<TableName> names) {
    boolean dirty =
        names.stream().map(applier::applier).anyMatch(table -> table != null && table.dirty());
    if (dirty && !midTransaction) {
      cut.run();
    }
    return !dirty || !midTransaction;
  }

  @Override
  public void pass(Change.OfTable change) {
    ReplicatedTable table = tables.find(change.table());
    Backlog backlog = table == null ? null : table.phase().backlog();
    if (table != null && backlog != null && change instanceof Change.Attached attached) {
      if (attached.token().equals(table.phase().copyId())) {
        backlog.admit(attached.start().table());
        redefine(table, attached.start().table());
      }
    } else if (table == null || backlog == null || backlog.definition(table.name) == null) {
      if (change instanceof Change.Cascade cascade) {
        applier.cascades().lost(cascade);
      }
    } else if (change instanceof Change.ResyncRequired stale) {
      tables.fail(table, new DivergedException(stale.reason()), transaction.time());
    } else if (change instanceof Change.RemovePart removal && !takes(table, removal)) {
      tables.fail(table, new DivergedException(removal.reason()), transaction.time());
    } else {
      keep(table, backlog, change);
    }
  }

  /**
   * Whether the table's backlog can take a removal. A copy that is still being read may have missed
   * the part's rows, so the whole backlog must be replayed over it before it is committed.
   */
  private boolean takes(ReplicatedTable table, Change.RemovePart removal) {
    if (table.phase() instanceof Phase.CatchingUp phase) {
      return phase.work().requireReplay()
          || !removal.awaitsMark()
          || !phase.work().copyShows(table.name, transaction, lastCut.position());
    }
    return table.phase() instanceof Phase.Copying phase && phase.copy().requireReplay();
  }

  private void keep(ReplicatedTable table, Backlog backlog, Change.OfTable change) {
    backlog.add(
        lastCut,
        transaction,
        change instanceof Change.Cascade cascade
            ? applier.cascades().confine(cascade, Set.copyOf(backlog.tables()))
            : change);
    backlogBytes += change.bytes();
    if (backlogBytes > BACKLOG_BYTES) {
      Parallel.forEach(tables.backlogs(), Parallel.REQUESTS, Backlog::spill);
      backlogBytes = 0;
    }
    if (change instanceof Change.SchemaChange redefine) {
      redefine(table, redefine.definition());
    }
  }

  private void redefine(ReplicatedTable table, SourceTable definition) {
    try {
      if (table.phase() instanceof Phase.Copying copying) {
        copying.copy().redefine(definition);
      } else if (table.phase() instanceof Phase.CatchingUp catchingUp) {
        catchingUp.work().redefine(definition);
      }
    } catch (DivergedException e) {
      tables.fail(table, e, transaction.time());
    }
  }

  @Override
  public @Nullable SourceTable definition(TableName name) {
    ReplicatedTable table = tables.find(name);
    Backlog backlog = table == null ? null : table.phase().backlog();
    return backlog == null ? null : backlog.definition(name);
  }

  @Override
  public void failed(TableName table, RuntimeException cause) {
    tables.fail(tables.get(table), cause, transaction.time());
  }
}
