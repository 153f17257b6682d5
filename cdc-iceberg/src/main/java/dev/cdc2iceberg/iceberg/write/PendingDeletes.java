package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.iceberg.data.LiveFile;
import dev.cdc2iceberg.iceberg.write.Batch.Slot;
import dev.cdc2iceberg.iceberg.write.Batch.Version;
import dev.cdc2iceberg.row.Row;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Unique keys whose stored rows must be deleted, collected over one or more batches until the next
 * search. Batches are numbered, and a row is deleted if it was written before the last batch that
 * replaced or deleted its key.
 */
final class PendingDeletes {
  private static final int ENTRY_BYTES = 96;
  private static final int FILTER_BITS_PER_KEY = 16;

  /** The pending delete of one key. Several threads may find rows of it at once. */
  static final class Removal implements KeyTable.Keyed {
    final Row key;

    /**
     * True only while the batch being written has a new row for the key. That row overwrites the
     * index entry, which therefore need not be removed.
     */
    boolean returning;

    /** The last batch that replaced or deleted the key. Its own rows, and later ones, stay. */
    private int takenBy;

    /**
     * The number of required rows less the number found. Positive after a search means divergence.
     */
    private int missing;

    /** The batch that wrote the row which {@link #reader} points to; -1 until one is found. */
    private int latestFound = -1;

    /** The placeholder to point at the latest deleted row, if a new row needs values from it. */
    private @Nullable Version reader;

    private Removal(Row key) {
      this.key = key;
    }

    @Override
    public Row key() {
      return key;
    }

    /**
     * Deletes a row of the key if a batch before {@link #takenBy} wrote it, and returns whether it
     * did.
     */
    synchronized boolean take(LiveFile file, int position, int writtenBy) {
      if (writtenBy >= takenBy) {
        return false;
      }
      missing--;
      file.pending().add(position);
      if (reader != null && writtenBy > latestFound) {
        latestFound = writtenBy;
        reader.file = file;
        reader.position = position;
      }
      return true;
    }
  }

  private final KeyTable<Removal> byKey = new KeyTable<>();
  private final List<Removal> inOrder = byKey.entries();
  private long bytes;

  /**
   * True once a new row needs values from a stored row. The search must then run before that batch
   * is written, so it cannot be deferred. Never reset: each search starts a new object.
   */
  private boolean urgent;

  /**
   * True once one batch has required a second stored row of a unique key, which cannot exist. Never
   * reset, and it makes {@link #allFound} false.
   */
  private boolean impossible;

  /**
   * Adds the delete of a slot that has taken a stored row.
   *
   * @param lineage whether the stored row's successor needs its row id
   */
  void add(Slot slot, int batch, boolean lineage) {
    Removal removal = byKey.find(slot.key);
    if (removal == null) {
      removal = new Removal(slot.key);
      byKey.add(removal);
      bytes += ENTRY_BYTES + slot.key.size();
    }
    Version first = Objects.requireNonNull(slot.removed);
    for (; first.next != null; first = first.next) {
      impossible |= first.required;
    }
    removal.takenBy = batch;
    removal.missing += first.required ? 1 : 0;
    removal.returning = slot.added != null;
    boolean read = first.read || (lineage && first.succeeded);
    removal.reader = read ? first : null;
    urgent |= read;
  }

  /** Call it when a batch is written with its deletes deferred, since its rows are not indexed. */
  void postpone() {
    inOrder.forEach(removal -> removal.returning = false);
  }

  /** Whether a new row needs the values of a stored one. */
  boolean urgent() {
    return urgent;
  }

  long bytes() {
    return bytes;
  }

  List<Removal> all() {
    return inOrder;
  }

  /** Whether every row that must be there was found. */
  boolean allFound() {
    return !impossible && inOrder.stream().noneMatch(removal -> removal.missing > 0);
  }

  /**
   * Returns a lookup for scans, in which most keys miss. A bit filter that fits the CPU cache
   * rejects those before the hash table is probed.
   */
  Lookup lookup() {
    int mask =
        Integer.highestOneBit(Math.max(1, Math.min(inOrder.size(), 1 << 25)))
                * 2
                * FILTER_BITS_PER_KEY
            - 1;
    BitSet filter = new BitSet(mask + 1);
    inOrder.forEach(removal -> filter.set(removal.key.hashCode() & mask));
    return key -> filter.get(key.hashCode() & mask) ? byKey.find(key) : null;
  }

  interface Lookup {
    @Nullable Removal find(Row key);
  }
}
