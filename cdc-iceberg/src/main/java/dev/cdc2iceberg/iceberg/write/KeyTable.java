package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.row.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Entries by key, in the order that they were added. Its hash table holds only numbers, so an entry
 * costs no node, and the garbage collector has nothing in it to scan.
 */
final class KeyTable<T extends KeyTable.Keyed> {
  /** An entry. */
  interface Keyed {
    Row key();
  }

  private final List<T> entries = new ArrayList<>();

  /** Open addressing. Each slot is a key's hash and its entry's index plus one; 0 if it is free. */
  private long[] slots = new long[16];

  /** Safe from several threads, while none adds. */
  @Nullable T find(Row key) {
    int hash = key.hashCode();
    int mask = slots.length - 1;
    for (int at = hash & mask; slots[at] != 0; at = (at + 1) & mask) {
      if ((int) (slots[at] >>> Integer.SIZE) == hash) {
        T entry = entries.get((int) slots[at] - 1);
        if (entry.key().equals(key)) {
          return entry;
        }
      }
    }
    return null;
  }

  /** Adds an entry whose key is new. */
  void add(T entry) {
    entries.add(entry);
    if (entries.size() > slots.length / 4 * 3) {
      long[] old = slots;
      slots = new long[2 * old.length];
      for (long slot : old) {
        if (slot != 0) {
          place(slot);
        }
      }
    }
    place((long) entry.key().hashCode() << Integer.SIZE | entries.size());
  }

  private void place(long slot) {
    int mask = slots.length - 1;
    int at = (int) (slot >>> Integer.SIZE) & mask;
    while (slots[at] != 0) {
      at = (at + 1) & mask;
    }
    slots[at] = slot;
  }

  /** The list must stay as it is, unless no key is looked up any more. */
  List<T> entries() {
    return entries;
  }
}
