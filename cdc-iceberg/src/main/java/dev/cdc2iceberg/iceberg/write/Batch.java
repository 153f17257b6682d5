package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.iceberg.data.LiveFile;
import dev.cdc2iceberg.iceberg.mode.Stamp;
import dev.cdc2iceberg.iceberg.table.FieldLayout;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.row.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Buffered changes, reduced to their net effect: for each key, the stored rows to delete and the
 * new rows to write. No stored row is looked up until the batch is written.
 */
final class Batch {
  private static final int SLOT_BYTES = 104;
  private static final int VERSION_BYTES = 78;

  /** A version of a row: one in the batch, or a placeholder for a stored one. */
  static final class Version {
    /** Null for a stored row. Cells may be unchanged from {@link #stored}. */
    @Nullable Row row;

    /** The stored row that supplies this version's unchanged cells or its row id, if any does. */
    @Nullable Version stored;

    /** The next entry in the slot's list of added or of removed versions. */
    @Nullable Version next;

    @Nullable Stamp stamp;

    /** The row is dropped if its sequence number, once read from the stored row, is above this. */
    long droppedAfter = Long.MAX_VALUE;

    /** Whether the table has diverged if the stored row is missing. */
    boolean required;

    /** Whether a new row takes values from the stored row. */
    boolean read;

    /** Whether it has the row id of {@link #stored}. */
    boolean keepsId;

    /**
     * Whether a successor has taken its row id. Only the first does: where a mode keeps a retired
     * row beside the new one, that is the retired row.
     */
    boolean succeeded;

    /** Where a stored row was found. */
    @Nullable LiveFile file;

    int position;
  }

  /** The net change to one key. */
  static final class Slot implements Comparable<Slot>, KeyTable.Keyed {
    final Row key;
    final boolean shared;

    /** The stored rows that were taken, latest first. */
    @Nullable Version removed;

    /** The new rows that later changes find by this key. */
    @Nullable Version added;

    /** Whether any row, stored or new, was taken by this key. */
    boolean taken;

    /** A prefix of the key, which decides most comparisons without reading the key. */
    private final long lead;

    private Slot(Row key, boolean shared) {
      this.key = key;
      this.shared = shared;
      this.lead = key.lead();
    }

    @Override
    public Row key() {
      return key;
    }

    @Override
    public int compareTo(Slot other) {
      return lead != other.lead ? Long.compare(lead, other.lead) : key.compareTo(other.key);
    }
  }

  private final FieldLayout layout;
  private final boolean appending;
  private final boolean replaying;
  private final int[] origins;
  private final KeyTable<Slot> slots = new KeyTable<>();
  private final List<Version> past = new ArrayList<>();
  private long bytes;

  /**
   * Creates an empty batch. While {@code replaying}, a stored row may be missing even though a
   * change needs its values.
   */
  Batch(FieldLayout layout, boolean replaying) {
    this.replaying = replaying;
    this.layout = layout;
    this.appending = layout.mode().strategy().appendOnly();
    this.origins = layout.origins();
  }

  /** About how much heap the batch takes. */
  long bytes() {
    return bytes;
  }

  /**
   * Removes the key's latest version and returns it, as the source of its successor's unchanged
   * cells.
   */
  Version take(Row key, boolean mayBeAbsent) {
    Slot slot = slot(key);
    slot.taken = true;
    Version newest = slot.added;
    if (newest != null) {
      if (newest.next != null && !layout.source().keyless() && !appending) {
        throw new DivergedException(PositionResolver.AMBIGUOUS_KEY);
      }
      slot.added = newest.next;
      return newest;
    }
    Version stored = new Version();
    stored.required = !mayBeAbsent && !appending;
    stored.next = slot.removed;
    slot.removed = stored;
    bytes += VERSION_BYTES;
    return stored;
  }

  /**
   * Adds a row that later changes find by its key. Its unchanged cells are those of {@code
   * previous}.
   */
  void add(Row key, Row row, @Nullable Version previous, Stamp stamp) {
    Slot slot = slot(key);
    if (slot.added != null && !slot.shared && !appending) {
      throw new DivergedException("the source's log inserts the same key twice");
    }
    Version version = version(row, previous);
    version.stamp = stamp;
    version.next = slot.added;
    slot.added = version;
  }

  /** Adds a past row, which no later change can touch. */
  Version addPast(Row row, @Nullable Version previous) {
    Version version = version(row, previous);
    past.add(version);
    return version;
  }

  /** Keeps a version from {@link #take} as a past row. A stored one needs nothing written. */
  void keep(Version version) {
    if (version.row != null) {
      past.add(version);
    }
  }

  private Version version(Row row, @Nullable Version previous) {
    Version version = new Version();
    version.row = row;
    if (previous != null && !previous.succeeded && !appending) {
      previous.succeeded = true;
      version.keepsId = previous.row == null || previous.keepsId;
      version.stored = version.keepsId ? storedBehind(previous) : null;
    }
    if (row.partial()) {
      if (previous == null) {
        throw new DivergedException("the source's log omits a column value of an inserted row");
      }
      version.row = previous.row == null ? row : row.completedFrom(previous.row, origins);
      Version stored = storedBehind(previous);
      if (version.row.partial() && stored != null) {
        version.stored = stored;
        stored.required |= !replaying;
        stored.read = true;
      }
    }
    bytes += VERSION_BYTES + MemoryBudget.weight(version.row.size());
    return version;
  }

  private static @Nullable Version storedBehind(Version version) {
    return version.row == null ? version : version.stored;
  }

  private Slot slot(Row key) {
    Slot slot = slots.find(key);
    if (slot == null) {
      slot = new Slot(key, layout.shared(key));
      slots.add(slot);
      bytes += SLOT_BYTES + key.size();
    }
    return slot;
  }

  /**
   * Returns the slots in key order, which keeps index access local and column bounds tight. The
   * batch takes no change afterwards.
   */
  List<Slot> sorted() {
    slots.entries().sort(null);
    return slots.entries();
  }

  List<Version> past() {
    return past;
  }
}
