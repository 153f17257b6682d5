package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.data.CurrentRows;
import dev.cdc2iceberg.iceberg.data.DeleteFileChange;
import dev.cdc2iceberg.iceberg.data.LiveFile;
import dev.cdc2iceberg.iceberg.data.TableFiles;
import dev.cdc2iceberg.iceberg.data.WriteContext;
import dev.cdc2iceberg.iceberg.index.IndexStore;
import dev.cdc2iceberg.iceberg.mode.Operation;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.iceberg.table.FieldLayout;
import dev.cdc2iceberg.iceberg.table.Owner;
import dev.cdc2iceberg.iceberg.table.PreparedCommit;
import dev.cdc2iceberg.iceberg.table.StateProperties;
import dev.cdc2iceberg.iceberg.table.StoredName;
import dev.cdc2iceberg.iceberg.table.TableHandle;
import dev.cdc2iceberg.iceberg.table.TableOptions;
import dev.cdc2iceberg.row.Replacement;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowFilter;
import dev.cdc2iceberg.row.RowSchema;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * Applies a source table's changes to its mirror, as data files and position deletes. Readers see
 * nothing until the commit, which publishes rows, schema and offset atomically.
 *
 * <p><b>Order of calls.</b> A table has one writer at a time. For each source transaction, call
 * {@link #begin} and then give its changes in log order. Rows must fit the schema last given to
 * {@link #updateSchema} or {@link #replaceWith}, or else the committed one. A key is a row of the
 * {@link RowSchema#identity} columns. Changes stay on the heap until {@link #spill} or {@link
 * #flush}, which may be called between any two changes. Commit only between transactions, with
 * {@link #commit} or {@link #prepare}; the writer is then ready for the next. It needs no closing:
 * dropping it abandons its uncommitted files to orphan removal.
 *
 * <p><b>Threads.</b> It is not thread-safe, but may be handed from one thread to another. Methods
 * that read or write files block, and may fan out to other threads meanwhile. {@link #cost} tells
 * beforehand which changes would block for long.
 *
 * <p><b>Failures.</b> Changes are checked against stored rows lazily, so a later call may fail for
 * an earlier change. {@link DivergedException} means that the changes do not fit the stored rows,
 * or that a file is lost: the table needs a resync. {@link Failure} means that the catalog, the
 * store or the key index failed, that the table's options are invalid, or that another process
 * wrote to the table. After any exception, drop the writer, reload the table, and resume from the
 * checkpoint found there, since a commit that threw may have succeeded.
 */
public final class TableWriter {
  private final TableHandle table;
  private final Owner owner;
  private final IndexStore indexes;
  private final TableFiles files;
  private final WriteCost cost;
  private final String indexName;

  /** Non-null if the writer applies changes to an uncommitted copy. It then never commits. */
  private final @Nullable StagedCopy stagedCopy;

  private FieldLayout layout;
  private ChangeBuffer buffer;
  private @Nullable WriteContext context;
  private @Nullable PositionResolver resolver;

  /** The snapshot id of the pipeline's last commit; null before the first. */
  private @Nullable String lastCommit;

  /** Non-null from {@link #replaceWith} until the commit. */
  private @Nullable String newCopyId;

  private boolean adopting;

  /** Whether the next commit leaves masked or excluded values in older snapshots, to be purged. */
  private boolean redacted;

  public TableWriter(TableHandle table, FieldLayout layout, Owner owner, IndexStore indexes) {
    this(table, layout, owner, indexes, null, "");
  }

  /**
   * Returns a writer that treats a copy's rows as an upsert table. It must not commit; read the
   * result with {@link #forEachCurrent}.
   *
   * @param purpose tells apart a table's writers that are in use at once
   */
  public static TableWriter staging(
      TableHandle table, StagedCopy copy, Owner owner, IndexStore indexes, String purpose) {
    TableWriter writer =
        new TableWriter(
            table, copy.context().layout().sourceOnly(), owner, indexes, copy, " " + purpose);
    writer.erase();
    writer.files.add(copy.files());
    return writer;
  }

  private TableWriter(
      TableHandle table,
      FieldLayout layout,
      Owner owner,
      IndexStore indexes,
      @Nullable StagedCopy stagedCopy,
      String indexSuffix) {
    this.indexName = StoredName.write(table.name()) + indexSuffix;
    this.stagedCopy = stagedCopy;
    this.table = table;
    this.layout = layout;
    this.owner = owner;
    this.indexes = indexes;
    this.files = new TableFiles(table);
    this.buffer = new ChangeBuffer(layout, table.number(StateProperties.LAST_CHANGE));
    this.lastCommit = table.property(StateProperties.SNAPSHOT);
    this.cost =
        new WriteCost(
            layout,
            table.number(StateProperties.ROWS),
            () -> files.get(() -> resolver().unindexedRows()));
    String lastTime = table.property(StateProperties.SOURCE_TIME);
    if (lastTime != null) {
      buffer.stamp(null, Instant.parse(lastTime));
    }
  }

  /** Sets the id and commit time of the source transaction that the following changes belong to. */
  public void begin(@Nullable String transaction, Instant time) {
    buffer.stamp(transaction, time);
  }

  public void insert(Row row) {
    buffer.insert(row);
  }

  /**
   * Replaces a row. Cells marked as unchanged, such as TOAST values, keep their stored value.
   *
   * @param oldKey null if the key stays the same
   */
  public void update(@Nullable Row oldKey, Row row) {
    buffer.update(oldKey, row);
  }

  public void delete(Row key) {
    buffer.delete(key);
  }

  /**
   * Replaces the current rows that any of the filters matches, reading only the files that may have
   * some. Past rows stay if the mode keeps them.
   *
   * @param filters on identity columns
   * @param rows gives the new rows, which the filters must match
   */
  public void replaceWhere(List<RowFilter> filters, Consumer<Consumer<Row>> rows) {
    edit(() -> replacement().where(filters, rows, List.of()));
  }

  /** Removes the current rows of a partition that was dropped or detached. */
  public void drop(RowFilter partition) {
    edit(() -> replacement().where(List.of(partition), none -> {}, List.of(partition)));
  }

  /**
   * Replaces values in the rows that match, all at once.
   *
   * @param reason for the {@link DivergedException}, if a row has a value that none may have
   */
  public void rewrite(RowFilter where, List<Replacement> values, String reason) {
    edit(() -> new ValueRewrite(context(), where, values, reason).run(files, buffer.changed()));
  }

  /** Runs work that bypasses the key index, and returns the files that it deleted rows from. */
  private void edit(Supplier<List<LiveFile>> work) {
    flush();
    resolver().refreshFiles();
    files.run(() -> resolver().reindex(work.get()));
  }

  private RowReplacement replacement() {
    return new RowReplacement(
        context(), files, buffer, this::flush, () -> indexes.index(indexName + " copy", ""));
  }

  /** Deletes every current row. Past rows stay if the mode keeps them. */
  public void truncate() {
    replaceRows(List.of(), Operation.TRUNCATE, List.of());
  }

  /**
   * Replaces the table's current rows and schema with the copy's. Past rows stay if the mode keeps
   * them.
   */
  public void replaceWith(StagedCopy copy) {
    replaceWith(copy, UUID.randomUUID().toString(), Set.of());
  }

  /**
   * Like {@link #replaceWith(StagedCopy)}, for a copy that may newly mask or exclude columns. They
   * become NULL in past rows, and after the commit {@code Mirror.purge} removes their values from
   * older snapshots.
   *
   * @param id the copy's id, which the commit stores
   * @param hidden the names that those columns have in the table so far
   * @param dropped the partitions dropped since the last commit, by the copy's ordinals
   */
  public void replaceWith(StagedCopy copy, String id, Set<String> hidden, RowFilter... dropped) {
    copy.requireCommittable(table);
    FieldLayout next = copy.context().layout();
    Set<Integer> hiddenFields = layout.fieldsOf(hidden);
    boolean hasPast = layout.mode().keepsPast() || layout.mode().evolvesTo(next.mode());
    if (hasPast) {
      flush();
    } else {
      erase();
    }
    buffer.stamp(null, copy.time());
    use(next, buffer.sequence());
    if (hasPast && !hidden.isEmpty()) {
      resolver().refreshFiles();
      files.run(() -> Redaction.clearFields(files, context(), hiddenFields, buffer.changed()));
    }
    redacted |= !hidden.isEmpty();
    replaceRows(copy.files(), hasPast ? Operation.GAP : null, List.of(dropped));
    flush();
    use(next, Math.max(buffer.sequence(), copy.lastSequence()));
    newCopyId = id;
  }

  /**
   * Rewrites the table without the matching rows, so that {@code Mirror.purge} can remove every
   * trace of them after the commit.
   */
  public void redact(Predicate<Row> rows) {
    flush();
    resolver().refreshFiles();
    files.run(() -> Redaction.dropRows(files, context(), rows));
    resolver().clear();
    redacted = true;
  }

  private void replaceRows(
      List<DataFile> rows, @Nullable Operation marker, List<RowFilter> dropped) {
    if (!layout.mode().keepsPast()) {
      erase();
      files.add(rows);
      return;
    }
    if (!layout.mode().strategy().appendOnly()) {
      flush();
      resolver().refreshFiles();
    }
    files.run(() -> replacement().all(rows, marker, dropped));
    resolver().clear();
  }

  private void erase() {
    buffer.drain();
    files.clear();
    resolver().clear();
  }

  /**
   * Sets whether the following changes may already be in the table, as when the log overlaps a
   * copy. If so they are idempotent: an insert replaces any row with its key, and a missing row is
   * no error. Only for upsert tables with a key.
   */
  public void replaying(boolean value) {
    if (value != buffer.replaying()) {
      flush();
      buffer.replaying(value);
    }
  }

  /** From now on an insert replaces any row with its key, and a missing key is no error. */
  public void upserting() {
    flush();
    buffer.upserting();
  }

  /**
   * Lets commits build on other engines' writes. Only for tables whose rows do not depend on an
   * offset.
   */
  public void adoptOutsideChanges() {
    adopting = true;
  }

  /** Evolves the schema for added, dropped, renamed and widened columns. Later rows must fit it. */
  public void updateSchema(RowSchema rowSchema) {
    TableOptions options = stagedCopy == null ? table.options() : TableOptions.DEFAULT;
    if (!rowSchema.equals(layout.source()) || layout.lags(options)) {
      options
          .problem(rowSchema)
          .ifPresent(
              why -> {
                throw new DivergedException(why);
              });
      flush();
      FieldLayout next =
          layout.evolved(rowSchema, options, stagedCopy == null ? table.pinnedFields() : Set.of());
      if (!next.keySignature().equals(layout.keySignature())) {
        resolver().clear();
      }
      use(next, buffer.sequence());
    }
  }

  private void use(FieldLayout next, long sequence) {
    layout = next;
    cost.layoutChanged(next);
    buffer = buffer.with(next, sequence);
    context = null;
  }

  /**
   * Whether the table's metadata lags its options, so that it needs a commit even without changes.
   */
  public boolean outdated() {
    try {
      return table.metadata().filter(now -> !context().metadata().equals(now)).isPresent();
    } catch (Failure refused) {
      // The commit fails in the same way, and stops this table alone.
      return true;
    }
  }

  public WriteCost cost() {
    return cost;
  }

  /** Indexes another slice of the stored rows, so that lookups do not stay slow. */
  public void advanceIndex() {
    flush();
    files.run(() -> resolver().advance(context(), cost.indexesAtOnce()));
  }

  /** About how much heap {@link #flush} would free. */
  public long bufferedBytes() {
    return buffer.bytes() + (resolver == null ? 0 : resolver.bytes());
  }

  /** Frees heap by writing buffered rows to uncommitted files. Their deletes may stay buffered. */
  public void spill() {
    flush(bufferedBytes() < 2 * buffer.bytes());
  }

  /** Writes all buffered rows to uncommitted files, and resolves all deletes to positions. */
  public void flush() {
    flush(false);
  }

  private void flush(boolean mayDefer) {
    if (bufferedBytes() > 0) {
      Batch batch = buffer.drain();
      files.run(() -> files.add(BatchWriter.write(batch, resolver(), context(), mayDefer)));
    }
  }

  /**
   * Visits the current rows, uncommitted changes included, projected to these ascending ordinals.
   */
  public void forEachCurrent(int[] ordinals, Consumer<Row> rows) {
    flush();
    resolver().refreshFiles();
    files.run(
        () ->
            CurrentRows.parts(layout, ordinals, files.all(), context())
                .forEach(part -> part.accept(rows)));
  }

  /** Deletes the files of a {@link #staging} writer, which is of no use afterwards. */
  public void discard() {
    files.addedPaths().forEach(context().io()::discard);
    erase();
  }

  /** Commits all changes so far and the checkpoint atomically. */
  public void commit(Checkpoint checkpoint) {
    prepare(checkpoint).run();
  }

  /**
   * Writes every file of the next commit, so that several tables can commit together. Do not use
   * the writer again until the returned commit has succeeded.
   */
  public PreparedCommit prepare(Checkpoint checkpoint) {
    flush();
    List<DeleteFileChange> changes = files.get(() -> files.prepare(context()));
    long rows = files.rowsAfter(table.number(StateProperties.ROWS));
    PositionResolver index = resolver();
    TableUpdate update =
        new TableUpdate(
            table,
            owner,
            layout,
            context().metadata().spec(),
            files,
            buffer.sequence(),
            lastCommit,
            newCopyId,
            redacted,
            adopting);
    return new PreparedCommit(
        table,
        ops -> update.apply(ops, changes, checkpoint, rows),
        result -> {
          Snapshot snapshot = result.currentSnapshot();
          lastCommit = Long.toString(snapshot.snapshotId());
          newCopyId = null;
          redacted = false;
          cost.committed(rows);
          context = null;
          files.committedAs(snapshot, changes);
          index.committed(stamp(), changes);
        });
  }

  private WriteContext context() {
    if (context == null) {
      context =
          stagedCopy != null
              ? stagedCopy.context().scratchFor(layout)
              : WriteContext.prepare(table, table.stagedOps(layout.schema()), layout);
    }
    return context;
  }

  private PositionResolver resolver() {
    if (resolver == null) {
      resolver = new PositionResolver(indexes.index(indexName, stamp()), files);
    }
    return resolver;
  }

  private String stamp() {
    return lastCommit + layout.keySignature();
  }
}
