package dev.cdc2iceberg.pipeline.apply;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.index.IndexStore;
import dev.cdc2iceberg.iceberg.table.PreparedCommit;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.util.Parallel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to a set of tables and commits them together: the streaming tables on the
 * writer's thread, or those of one backlog on a worker's. A table that fails leaves the set.
 */
public final class ChangeApplier implements CascadeResolver.Tables {
  /** Deals with whatever concerns a table that is not, or no longer, in the set. */
  public interface Owner {
    void pass(Change.OfTable change);

    /** The definition of a table that takes what is passed; else null. */
    @Nullable SourceTable definition(TableName table);

    /** The table has left the set with its uncommitted changes. It may throw, to end all work. */
    void failed(TableName table, RuntimeException cause);
  }

  private final Map<TableName, TableApplier> tables = new HashMap<>();
  private final Owner owner;
  private final CascadeResolver cascades;
  private final long mostBufferedBytes;
  private long bufferedBytes;
  private Consumer<Change.OfTable> observer = change -> {};
  private Change.Begin transaction = new Change.Begin("", Instant.EPOCH);

  /** Where the transaction starts, if some tables may show it already. */
  private @Nullable Position start;

  public ChangeApplier(Owner owner, IndexStore keys, long mostBufferedBytes) {
    this.owner = owner;
    this.cascades = new CascadeResolver(this, keys);
    this.mostBufferedBytes = mostBufferedBytes;
  }

  public void add(TableApplier table) {
    tables.put(table.definition().name(), table);
    bufferedBytes += table.writer().bufferedBytes();
  }

  public void remove(TableName table) {
    tables.remove(table);
  }

  public List<TableApplier> all() {
    return List.copyOf(tables.values());
  }

  @Override
  public @Nullable TableApplier applier(TableName table) {
    return tables.get(table);
  }

  @Override
  public @Nullable SourceTable definition(TableName table) {
    TableApplier here = tables.get(table);
    return here != null ? here.definition() : owner.definition(table);
  }

  /** Has each change shown to the observer first, those that cascades are resolved to included. */
  public void observe(Consumer<Change.OfTable> changes) {
    observer = changes;
  }

  public CascadeResolver cascades() {
    return cascades;
  }

  /** Says which transaction the stream's next changes belong to. */
  public void begin(Change.Begin next) {
    transaction = next;
  }

  /** Takes a backlog's next entry, and skips it for a table that shows it already. */
  public void replay(Change change) {
    if (change instanceof Change.Commit commit) {
      start = commit.cut().position();
    } else if (change instanceof Change.Begin begin) {
      begin(begin);
    } else if (change instanceof Change.OfTable ofTable) {
      apply(ofTable);
    }
  }

  /** Whether a replay has no use for the change, as its table shows it already or has left. */
  public boolean skips(Change.OfTable change) {
    TableApplier table = tables.get(change.table());
    return table == null || (start != null && table.shows(transaction, start, change));
  }

  /** Whether the change would take so long that other tables should not wait for it. */
  public boolean isSlow(Change.OfTable change) {
    TableApplier table = tables.get(change.table());
    try {
      return table != null
          && (change instanceof Change.Cascade cascade
              ? cascades.isSlow(cascade)
              : table.isSlow(change));
    } catch (RuntimeException e) {
      fail(change.table(), e);
      return false;
    }
  }

  @Override
  public void apply(Change.OfTable change) {
    observer.accept(change);
    TableApplier table = tables.get(change.table());
    if (table == null) {
      owner.pass(change);
    } else if (change instanceof Change.Attached) {
      // The table has joined before the log had anything more to read.
      return;
    } else if (start == null && change.awaitsMark()) {
      // Only a backlog can wait, and the table could not be given one.
      fail(change.table(), new DivergedException(((Change.Explained) change).reason()));
    } else if (skips(change)) {
      table.skip(change);
      if (change instanceof Change.Cascade cascade) {
        cascades.lost(cascade);
      }
    } else if (change instanceof Change.Cascade cascade) {
      guarded(change.table(), () -> cascades.run(cascade, table));
      if (!tables.containsKey(change.table())) {
        cascades.lost(cascade);
      }
    } else {
      long before = table.writer().bufferedBytes();
      guarded(change.table(), () -> table.apply(transaction, change));
      bufferedBytes += table.writer().bufferedBytes() - before;
      if (bufferedBytes > mostBufferedBytes) {
        relieve();
      }
    }
  }

  /** Has the writers that buffer most write to files, until half of the budget is free. */
  private void relieve() {
    List<TableApplier> largestFirst =
        tables.values().stream()
            .sorted(Comparator.comparingLong(table -> -table.writer().bufferedBytes()))
            .toList();
    bufferedBytes = largestFirst.stream().mapToLong(table -> table.writer().bufferedBytes()).sum();
    if (bufferedBytes > mostBufferedBytes) {
      List<TableApplier> chosen = new ArrayList<>();
      for (TableApplier table : largestFirst) {
        if (bufferedBytes > mostBufferedBytes / 2) {
          bufferedBytes -= table.writer().bufferedBytes();
          chosen.add(table);
        }
      }
      sideBySide(chosen, table -> table.writer().spill());
      bufferedBytes =
          tables.values().stream().mapToLong(table -> table.writer().bufferedBytes()).sum();
    }
  }

  /** Like {@link #guarded}, for several tables at once. */
  private void sideBySide(List<TableApplier> some, Consumer<TableApplier> work) {
    Map<TableName, RuntimeException> failed = new ConcurrentHashMap<>();
    Parallel.forEach(
        some,
        Parallel.REQUESTS,
        table -> {
          try {
            work.accept(table);
          } catch (DivergedException | Failure e) {
            failed.put(table.definition().name(), e);
          }
        });
    failed.forEach(this::fail);
  }

  /** Does work on one table, whose failure is that table's alone. */
  public void guarded(TableName table, Runnable work) {
    try {
      work.run();
    } catch (DivergedException | Failure e) {
      fail(table, e);
    }
  }

  private void fail(TableName table, RuntimeException cause) {
    if (tables.remove(table) == null) {
      // It is another table's, met by way of a cascade.
      throw cause;
    }
    owner.failed(table, cause);
  }

  /** Commits every changed table up to the cut, in one step if the catalog can. */
  public void commit(Position.Timed cut) {
    Map<PreparedCommit, TableName> commits = new ConcurrentHashMap<>();
    sideBySide(
        tables.values().stream().filter(TableApplier::dirty).toList(),
        table -> commits.put(table.prepare(cut), table.definition().name()));
    PreparedCommit.all(List.copyOf(commits.keySet()))
        .forEach((commit, failure) -> fail(Objects.requireNonNull(commits.get(commit)), failure));
    bufferedBytes = 0;
  }
}
