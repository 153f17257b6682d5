package dev.cdc2iceberg.iceberg.table;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.catalog.FolderOperations;
import dev.cdc2iceberg.iceberg.store.WriteBehindFileIO;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.util.Parallel;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One Iceberg table, and the only code that commits.
 *
 * <p>A commit is one compare-and-swap of the whole metadata, so data, schema and offset move
 * together, and whatever the change checked on its base still holds when it lands. Nothing is
 * deleted after a failure: a commit that seemed to fail may yet land.
 */
public final class TableHandle {
  private static final Logger LOG = LoggerFactory.getLogger(TableHandle.class);
  private static final int ATTEMPTS_AFTER_ERROR = 5;
  private static final int ATTEMPTS_AFTER_CONFLICT = 20;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final CatalogSession catalog;
  private final TableName name;
  private final TableOptions options;
  private @Nullable TableOperations operations;
  private @Nullable WriteBehindFileIO files;

  /** Volatile, so that any thread may read the counters of a table that another one writes. */
  private volatile @Nullable TableMetadata committed;

  private @Nullable TableMetadata staged;

  public TableHandle(CatalogSession catalog, TableName name, TableOptions options) {
    this.options = options;
    this.catalog = catalog;
    this.name = name;
    refresh();
  }

  public TableName name() {
    return name;
  }

  /** The metadata as last read; empty if the table does not exist. */
  public Optional<TableMetadata> metadata() {
    return Optional.ofNullable(committed);
  }

  public @Nullable String property(String key) {
    return committed == null ? null : committed.properties().get(key);
  }

  /** Returns a numeric property, or 0 if it is absent. */
  public long number(String key) {
    return committed == null ? 0 : committed.propertyAsLong(key, 0);
  }

  public Set<Integer> pinnedFields() {
    return metadata().map(SpecAndSortUpdater::usedFields).orElse(Set.of());
  }

  public TableOptions options() {
    return options;
  }

  public CatalogSession catalog() {
    return catalog;
  }

  public WriteBehindFileIO io() {
    return Objects.requireNonNull(files);
  }

  /** Switches to other operations, after awaiting the uploads made before the table existed. */
  private void use(TableOperations next) {
    if (files != null) {
      files.await();
    }
    operations = next;
    files = new WriteBehindFileIO(next.io(), catalog.recent);
  }

  /** Lets readers that go by a version hint see the last commit. */
  public void renewHint() {
    if (operations instanceof FolderOperations folder) {
      folder.renewHint();
    }
  }

  public void refresh() {
    try {
      reload();
    } catch (RuntimeException e) {
      if (IcebergFailures.notFound(e) && catalog.hasLostMetadata(name)) {
        throw LostMetadata.failure(
            name, "its metadata file is missing: " + IcebergFailures.firstLine(e));
      }
      throw IcebergFailures.translateRequest("read " + name + " from the catalog", e);
    }
  }

  /** Runs work on the table's files, and translates its exceptions with {@link IcebergFailures}. */
  public <T> T work(String action, Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      throw LostMetadata.explain(this, action, e);
    }
  }

  private Optional<BaseTransaction> stage(Schema schema, boolean lasting) {
    try {
      return RestRetries.get(() -> catalog.stage(name, schema, lasting));
    } catch (RuntimeException e) {
      if (e instanceof AlreadyExistsException) {
        // A request to create it empty has taken effect, if only its answer was lost.
        refresh();
        if (property(StateProperties.PIPELINE) != null
            && metadata().orElseThrow().lastSequenceNumber() == 0) {
          return Optional.empty();
        }
      }
      throw IcebergFailures.translateRequest("create " + name, e);
    }
  }

  private void reload() {
    if (committed != null && operations != null) {
      committed = RestRetries.get(operations::refresh);
    } else {
      RestRetries.get(() -> catalog.load(name))
          .ifPresent(
              loaded -> {
                use(loaded);
                committed = loaded.current();
              });
    }
  }

  /**
   * Starts staging on the last loaded metadata or, for a new table, on one with the given schema.
   */
  public StagedTableOperations stagedOps(Schema schemaIfNew) {
    return stagedOps(schemaIfNew, false);
  }

  /**
   * The same.
   *
   * @param lasting whether files may be written for hours, or in several runs, before the commit. A
   *     new table is then created empty, unless a staged one serves for that.
   */
  public StagedTableOperations stagedOps(Schema schemaIfNew, boolean lasting) {
    if (committed == null && staged == null) {
      stage(schemaIfNew, lasting)
          .ifPresentOrElse(
              creation -> {
                use(creation.underlyingOps());
                staged = creation.currentMetadata();
              },
              this::refresh);
    }
    return stagedOps();
  }

  public StagedTableOperations stagedOps() {
    TableMetadata start = committed != null ? committed : Objects.requireNonNull(staged);
    return new StagedTableOperations(
        Objects.requireNonNull(operations), io(), start, name.toString());
  }

  /**
   * Commits a change, applying it afresh after each conflict. The change refuses a base that it
   * must not build on by throwing.
   *
   * @return the metadata that was committed, which {@link #metadata} may already have passed
   */
  public TableMetadata commit(Consumer<StagedTableOperations> change) {
    return work("commit to " + name, () -> commitWithRetries(change));
  }

  private TableMetadata commitWithRetries(Consumer<StagedTableOperations> change) {
    List<TableMetadata> attempts = new ArrayList<>();
    int errors = 0;
    int cap = catalog.metadataCap();
    while (true) {
      StagedTableOperations ops = stagedOps();
      if (!applies(change, ops)) {
        continue;
      }
      if (ops.current().equals(committed)) {
        return ops.current();
      }
      int expired = MetadataTrimmer.fit(ops, cap);
      TableMetadata next = ops.current();
      io().await();
      attempts.add(next);
      try {
        Objects.requireNonNull(operations).commit(committed, next);
        readBack();
        logTrimmed(expired);
        return next;
      } catch (RuntimeException e) {
        if (MetadataTrimmer.tooLarge(e)) {
          // The room is made in the same commit, so a commit that is refused anyway costs nothing.
          cap = MetadataTrimmer.bytes(next) - 1;
        }
        errors += e instanceof CommitFailedException ? 0 : 1;
        LockSupport.parkNanos(errors * PAUSE_NANOS);
        reload();
        Optional<TableMetadata> landed = attempts.stream().filter(this::landed).findFirst();
        if (landed.isPresent()) {
          return landed.get();
        }
        if (errors == ATTEMPTS_AFTER_ERROR || attempts.size() == ATTEMPTS_AFTER_CONFLICT) {
          throw IcebergFailures.translateRequest("commit to " + name, e);
        }
      }
    }
  }

  private void logTrimmed(int snapshots) {
    if (snapshots > 0) {
      LOG.info("Expired {} snapshots of {} early: the catalog caps its metadata", snapshots, name);
    }
  }

  /**
   * Stages the change. Returns false if it failed on an outdated base, whose files may have
   * expired.
   */
  private boolean applies(Consumer<StagedTableOperations> change, StagedTableOperations ops) {
    try {
      change.accept(ops);
      return true;
    } catch (Failure | DivergedException refusal) {
      throw refusal;
    } catch (RuntimeException e) {
      Optional<String> base = metadata().map(TableMetadata::metadataFileLocation);
      reload();
      if (base.equals(metadata().map(TableMetadata::metadataFileLocation))) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Commits to several existing tables in one transaction. Returns empty, with nothing committed,
   * if the catalog cannot, or if one table has a failure that the user must fix.
   */
  static Optional<List<TableMetadata>> commitTogether(
      List<TableHandle> tables, List<Consumer<StagedTableOperations>> changes) {
    if (tables.size() < 2
        || !tables.get(0).catalog.mayCommitTogether()
        || tables.stream().anyMatch(t -> t.committed == null)) {
      return Optional.empty();
    }
    List<Integer> ordinals = IntStream.range(0, tables.size()).boxed().toList();
    return IcebergFailures.get(
        "commit to " + tables.size() + " tables",
        () -> {
          List<TableMetadata> next;
          try {
            next =
                Parallel.map(
                    ordinals,
                    Parallel.REQUESTS,
                    ordinal -> tables.get(ordinal).refreshAndStage(changes.get(ordinal)));
          } catch (Failure failure) {
            if (failure.kind() == Failure.Kind.OUTSIDE
                || failure.isFenced()
                || failure.isDenial()) {
              throw failure;
            }
            // Committed one by one, the table at fault stops alone.
            return Optional.empty();
          } catch (DivergedException alone) {
            return Optional.empty();
          }
          List<TableCommit> commits =
              ordinals.stream()
                  .map(
                      p ->
                          TableCommit.create(
                              CatalogSession.identifier(tables.get(p).name),
                              tables.get(p).metadata().orElseThrow(),
                              next.get(p)))
                  .toList();
          return RestRetries.get(() -> send(tables, commits, next))
              ? Optional.of(next)
              : Optional.empty();
        });
  }

  /**
   * Sends a transaction, which is safe to repeat: it requires each branch to be where it was, so it
   * lands once at most. Returns false if the tables must commit one by one.
   */
  private static boolean send(
      List<TableHandle> tables, List<TableCommit> commits, List<TableMetadata> next) {
    try {
      if (!tables.get(0).catalog.commitTogether(commits)) {
        return false;
      }
    } catch (RuntimeException e) {
      Parallel.forEach(tables, Parallel.REQUESTS, TableHandle::reload);
      List<Boolean> landed =
          IntStream.range(0, tables.size())
              .filter(ordinal -> addsSnapshot(next.get(ordinal)))
              .mapToObj(ordinal -> tables.get(ordinal).landed(next.get(ordinal)))
              .toList();
      if (landed.contains(true) && !landed.contains(false)) {
        return true;
      }
      if (MetadataTrimmer.tooLarge(e) && !landed.contains(true)) {
        return false;
      }
      throw e;
    }
    Parallel.forEach(tables, Parallel.REQUESTS, TableHandle::reload);
    return true;
  }

  private TableMetadata refreshAndStage(Consumer<StagedTableOperations> change) {
    refresh();
    return work(
        "commit to " + name,
        () -> {
          StagedTableOperations ops = stagedOps();
          change.accept(ops);
          logTrimmed(MetadataTrimmer.fit(ops, catalog.metadataCap()));
          io().await();
          return ops.current();
        });
  }

  private void readBack() {
    committed = Objects.requireNonNull(operations).current();
  }

  /**
   * Whether an attempt was committed, judged by its snapshot. One without a snapshot is safe to
   * repeat.
   */
  private boolean landed(TableMetadata attempt) {
    Snapshot snapshot = attempt.currentSnapshot();
    return committed != null
        && snapshot != null
        && addsSnapshot(attempt)
        && committed.snapshot(snapshot.snapshotId()) != null;
  }

  private static boolean addsSnapshot(TableMetadata attempt) {
    return attempt.changes().stream().anyMatch(MetadataUpdate.AddSnapshot.class::isInstance);
  }

  /** Which field holds each column, as of the last commit. */
  public FieldLayout layout() {
    String stored = property(StateProperties.LAYOUT);
    // A table that was created empty must not change the ids of the copy that it was created for.
    int used =
        metadata()
            .filter(now -> now.lastSequenceNumber() > 0)
            .map(TableMetadata::lastColumnId)
            .orElse(0);
    return (stored == null ? FieldLayout.NONE : StoredLayout.read(stored)).after(used);
  }
}
