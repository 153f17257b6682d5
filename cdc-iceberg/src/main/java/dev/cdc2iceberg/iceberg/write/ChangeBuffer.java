package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.iceberg.data.StoredRows;
import dev.cdc2iceberg.iceberg.mode.ModeStrategy;
import dev.cdc2iceberg.iceberg.mode.OldVersion;
import dev.cdc2iceberg.iceberg.mode.Operation;
import dev.cdc2iceberg.iceberg.mode.Stamp;
import dev.cdc2iceberg.iceberg.table.FieldLayout;
import dev.cdc2iceberg.iceberg.write.Batch.Version;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.Times;
import java.time.Instant;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Numbers each change and adds it to the open batch, as the table's mode directs. */
final class ChangeBuffer {
  private final FieldLayout layout;
  private final ModeStrategy mode;
  private final StoredRows rows;
  private final int[] identity;
  private Batch batch;
  private Stamp stamp = new Stamp(null, 0);
  private long sequence;

  /** The last sequence number before the present transaction. */
  private long sequenceAtBegin = Long.MAX_VALUE;

  private boolean replaying;
  private boolean upserting;

  ChangeBuffer(FieldLayout layout, long lastSequence) {
    this.layout = layout;
    this.mode = layout.mode().strategy();
    this.rows = new StoredRows(layout);
    this.identity = layout.source().identity();
    this.batch = new Batch(layout, false);
    this.sequence = lastSequence;
  }

  /** Returns an empty buffer for another layout, in the same transaction. */
  ChangeBuffer with(FieldLayout next, long lastSequence) {
    ChangeBuffer buffer = new ChangeBuffer(next, lastSequence);
    buffer.stamp = stamp;
    buffer.sequenceAtBegin = sequenceAtBegin;
    buffer.upserting = upserting;
    buffer.replaying(replaying);
    return buffer;
  }

  /** Sets the transaction that the following changes belong to; null for a copy. */
  void stamp(@Nullable String transaction, Instant time) {

    Stamp next = new Stamp(transaction, mode.recordedTime(Times.micros(time), stamp.micros()));
    if (!next.equals(stamp)) {
      sequenceAtBegin = transaction == null ? Long.MAX_VALUE : sequence;
    }
    stamp = next;
  }

  Stamp stamp() {
    return stamp;
  }

  long sequenceAtBegin() {
    return sequenceAtBegin;
  }

  long sequence() {
    return sequence;
  }

  boolean replaying() {
    return replaying;
  }

  /** Sets whether changes may already be in the table. The batch must be empty. */
  void replaying(boolean value) {
    replaying = value;
    batch = newBatch();
  }

  /** See {@link TableWriter#upserting}. The batch must be empty. */
  void upserting() {
    upserting = true;
    batch = newBatch();
  }

  private boolean upserts() {
    return upserting && !layout.source().keyless();
  }

  /** Without its stored row, a retired row is left out. A logged change cannot be. */
  private Batch newBatch() {
    return new Batch(layout, replaying || (upserts() && !mode.appendOnly()));
  }

  long bytes() {
    return batch.bytes();
  }

  /** Hands over the batch and starts another. */
  Batch drain() {
    Batch full = batch;
    batch = newBatch();
    return full;
  }

  void insert(Row row) {
    Row key = row.project(identity);
    takeExisting(key);
    batch.add(key, fresh(row, Operation.INSERT), null, stamp);
  }

  void update(@Nullable Row oldKey, Row row) {
    Row key = row.project(identity);
    Row from = oldKey == null ? key : oldKey;
    boolean moved = !from.equals(key);
    Version previous = batch.take(from, replaying || (upserts() && !row.partial()));
    Operation operation = mode.onUpdate(new Replaced(from, previous), moved);
    if (moved && operation == Operation.UPDATE) {
      if (replaying && row.partial()) {
        throw new DivergedException(
            "a row with an unchanged TOAST value changed its key during the copy");
      }
      takeExisting(key);
    }
    batch.add(key, fresh(row, operation), previous, stamp);
  }

  void delete(Row key) {
    mode.onDelete(new Replaced(key, batch.take(key, replaying || upserts())));
  }

  /** Adds a marker row, for a truncation or a gap, to an append table. */
  void mark(Operation operation) {
    batch.addPast(fresh(rows.onlyKey(null), operation), null);
  }

  /** Builds a stored row with the next sequence number. */
  Row fresh(Row row, Operation operation) {
    return rows.fresh(row, operation, stamp, ++sequence);
  }

  /** Builds a retired row, which takes the next sequence number if changes are tracked. */
  Row retired() {
    return rows.retired(stamp, layout.tracked() ? ++sequence : sequence);
  }

  /**
   * Returns what marks stored rows as changed. They share one sequence number, as a new copy leaves
   * none free below its own.
   */
  UnaryOperator<Row> changed() {
    long shared = layout.tracked() ? ++sequence : sequence;
    return row -> rows.changed(row, stamp, shared);
  }

  /**
   * Removes what a new row replaces: its own earlier copy in a replay or an upsert, or its key's
   * tombstone.
   */
  private void takeExisting(Row key) {
    if (replaying && layout.shared(key)) {
      throw new DivergedException(PositionResolver.AMBIGUOUS_KEY);
    }
    if (upserts() && !mode.appendOnly() && !layout.shared(key)) {
      mode.onUpdate(new Replaced(key, batch.take(key, true)), false);
    } else if (replaying || (mode.keepsTombstones() && !layout.shared(key))) {
      batch.take(key, true);
    }
  }

  /** Carries out on the batch what the mode decides about a replaced version. */
  private final class Replaced implements OldVersion {
    private final Row key;
    private final Version version;

    Replaced(Row key, Version version) {
      this.key = key;
      this.version = version;
    }

    @Override
    public boolean keyless() {
      return layout.source().keyless();
    }

    @Override
    public boolean keyIsShared() {
      return layout.shared(key);
    }

    @Override
    public boolean createdByThisTransaction() {
      return stamp.equals(version.stamp);
    }

    @Override
    public void keep() {
      batch.keep(version);
    }

    @Override
    public void retire() {
      batch.addPast(retired(), version).droppedAfter = sequenceAtBegin;
    }

    @Override
    public void leaveTombstone() {
      batch.add(key, retired(), version, stamp);
    }

    @Override
    public void logDelete() {
      batch.addPast(fresh(rows.onlyKey(key), Operation.DELETE), version);
    }
  }
}
