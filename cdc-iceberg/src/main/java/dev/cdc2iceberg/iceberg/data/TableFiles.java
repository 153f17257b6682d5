package dev.cdc2iceberg.iceberg.data;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.table.FieldLayout;
import dev.cdc2iceberg.iceberg.table.TableHandle;
import dev.cdc2iceberg.row.RowFilter;
import dev.cdc2iceberg.util.Parallel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * A writer's picture of a table's files: the committed ones, listed lazily at the first lookup, and
 * its uncommitted changes.
 */
public final class TableFiles {
  private final TableHandle table;
  private final Map<String, LiveFile> added = new LinkedHashMap<>();
  private @Nullable Map<String, LiveFile> committed;
  private long listedSnapshot;
  private boolean cleared;

  public TableFiles(TableHandle table) {
    this.table = table;
  }

  /** The data files of the table's current snapshot, by path. */
  public static Map<String, LiveFile> list(Table table) {
    Map<String, LiveFile> files = new HashMap<>();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      tasks.forEach(
          task -> files.put(task.file().location(), new LiveFile(task.file(), task.deletes())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  private static long snapshotId(Table table) {
    Snapshot current = table.currentSnapshot();
    return current == null ? 0 : current.snapshotId();
  }

  public List<LiveFile> all() {
    List<LiveFile> files = new ArrayList<>(cleared ? List.of() : committed().values());
    files.addAll(added.values());
    return files;
  }

  public @Nullable LiveFile find(String path) {
    LiveFile file = added.get(path);
    return file != null || cleared ? file : committed().get(path);
  }

  private Map<String, LiveFile> committed() {
    if (committed == null) {
      Table current = table.stagedOps().table();
      committed = list(current);
      listedSnapshot = snapshotId(current);
    }
    return committed;
  }

  /**
   * Picks up other processes' compactions, unless position deletes are pending.
   *
   * @return whether the files must be listed again
   */
  public boolean refresh() {
    if (!cleared && touched().isEmpty()) {
      table.refresh();
      if (listedSnapshot != snapshotId(table.stagedOps().table())) {
        committed = null;
      }
    }
    return committed == null;
  }

  public void add(List<DataFile> files) {
    files.forEach(file -> added.put(file.location(), new LiveFile(file, List.of())));
  }

  /** Returns the files whose column bounds allow a row that one of the filters matches. */
  public List<LiveFile> mayMatch(FieldLayout layout, List<RowFilter> filters) {
    if (filters.contains(RowFilter.ALL)) {
      return all();
    }
    Predicate<DataFile> mayMatch = FilePruning.mayMatch(layout, filters);
    Set<String> pruned = new HashSet<>();
    Consumer<DataFile> prune =
        file -> {
          if (!mayMatch.test(file)) {
            pruned.add(file.location());
          }
        };
    added.values().forEach(file -> prune.accept(file.data()));
    if (!cleared) {
      try (CloseableIterable<FileScanTask> tasks =
          table.stagedOps().table().newScan().includeColumnStats().planFiles()) {
        tasks.forEach(task -> prune.accept(task.file()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return all().stream().filter(file -> !pruned.contains(file.path())).toList();
  }

  /**
   * Runs work that reads or writes the files, and translates its failures.
   *
   * @throws DivergedException if a file is lost, which only a resync can repair
   */
  public <T> T get(Supplier<T> work) {
    return table.work(
        "write " + table.name(),
        () -> {
          try {
            return work.get();
          } catch (MissingFileException e) {
            if (e.lostFrom(table)) {
              throw new DivergedException("its file " + e.location() + " is missing");
            }
            throw e;
          }
        });
  }

  /** Like {@link #get}, for work without a result. */
  public void run(Runnable work) {
    get(
        () -> {
          work.run();
          return work;
        });
  }

  /** Removes every row. */
  public void clear() {
    cleared = true;
    committed = null;
    added.clear();
  }

  /** The paths of the data files that are not yet committed. */
  public Set<String> addedPaths() {
    return added.keySet();
  }

  public List<DataFile> addedFiles() {
    return added.values().stream().map(LiveFile::data).toList();
  }

  public boolean cleared() {
    return cleared;
  }

  /** How many rows the table will have, given how many it had at its last commit. */
  public long rowsAfter(long before) {
    return (cleared ? 0 : before)
        + added.values().stream().mapToLong(file -> file.data().recordCount()).sum()
        - touched().stream().mapToLong(file -> file.pending().getLongCardinality()).sum();
  }

  private List<LiveFile> touched() {
    List<LiveFile> files = new ArrayList<>(added.values());
    if (committed != null) {
      files.addAll(committed.values());
    }
    files.removeIf(file -> file.pending().isEmpty());
    return files;
  }

  /** Writes delete files for the pending position deletes. */
  public List<DeleteFileChange> prepare(WriteContext context) {
    return Parallel.map(touched(), Parallel.FILES, file -> DeleteFileChange.write(context, file));
  }

  /** Builds the {@link RowDelta} that applies the changes to the given base. */
  public RowDelta delta(Table base, List<DeleteFileChange> changes) {
    RowDelta delta = base.newRowDelta();
    if (base.currentSnapshot() != null) {
      delta.validateFromSnapshot(snapshotId(base));
    }
    if (cleared) {
      removeAll(base, delta);
    } else if (committed != null && listedSnapshot != snapshotId(base)) {
      requireUnmoved(list(base), changes);
    }
    Map<String, LiveFile> fresh = new LinkedHashMap<>(added);
    for (DeleteFileChange change : changes) {
      change.replaced().forEach(delta::removeDeletes);
      if (change.written() != null) {
        delta.addDeletes(change.written());
      } else if (fresh.remove(change.file().path()) == null) {
        delta.removeRows(change.file().data());
      }
    }
    fresh.values().forEach(file -> delta.addRows(file.data()));
    return delta;
  }

  public static RowDelta removeAll(Table base, RowDelta delta) {
    for (LiveFile file : list(base).values()) {
      delta.removeRows(file.data());
      file.deletes().forEach(delta::removeDeletes);
    }
    return delta;
  }

  private void requireUnmoved(Map<String, LiveFile> now, List<DeleteFileChange> changes) {
    for (DeleteFileChange change : changes) {
      LiveFile ours = change.file();
      LiveFile theirs = now.get(ours.path());
      if (!added.containsKey(ours.path())
          && (theirs == null
              || !theirs.sameRowIds(ours)
              || !deletePaths(theirs).equals(deletePaths(ours)))) {
        throw Failure.outside(
            "%s was compacted while changes to it were being written.".formatted(table.name()));
      }
    }
  }

  private static Set<String> deletePaths(LiveFile file) {
    return file.deletes().stream().map(DeleteFile::location).collect(Collectors.toSet());
  }

  /** Records that the changes were committed as the given snapshot. */
  public void committedAs(Snapshot snapshot, List<DeleteFileChange> changes) {
    if (snapshot.firstRowId() != null) {
      // Only the manifests tell which row ids the commit has assigned.
      committed = null;
    } else if (cleared) {
      committed = new HashMap<>();
    } else if (listedSnapshot != Objects.requireNonNullElse(snapshot.parentId(), 0L)) {
      committed = null;
    }
    if (committed != null) {
      for (LiveFile file : added.values()) {
        committed.put(file.path(), new LiveFile(file.data().copyWithoutStats(), List.of()));
      }
      for (DeleteFileChange change : changes) {
        committed.compute(change.file().path(), (path, old) -> change.result());
      }
    }
    listedSnapshot = snapshot.snapshotId();
    added.clear();
    cleared = false;
  }
}
