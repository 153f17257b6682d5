package dev.cdc2iceberg.iceberg.parquet;

import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;

/** One column chunk's distinct values, kept in the plain form that its dictionary page has. */
final class DictionaryEncoder {
  private static final long MIX = 0x9E3779B97F4A7C15L;

  /** No value repeats among this many and a quarter of the first page: the column looks unique. */
  private static final int TRIAL_VALUES = 256;

  private final int width;
  private final int maxBytes;
  private final LittleEndianBuffer values = new LittleEndianBuffer();

  /** Where each value starts, and after them where the last one ends. */
  private int[] starts = new int[64];

  /** An open-addressing hash table of dictionary ids plus one; 0 marks a free slot. */
  private int[] slots = new int[128];

  private int count;
  private int used;

  /** A width of 0 means length-prefixed values. */
  DictionaryEncoder(int width, int maxBytes) {
    this.width = width;
    this.maxBytes = maxBytes;
  }

  /**
   * Encodes a page's values as dictionary ids. Returns false, from then on, once the column should
   * fall back to PLAIN.
   */
  boolean encode(LittleEndianBuffer page, RleHybridEncoder ids) {
    int id = -1;
    for (int at = 0; at < page.size; ) {
      int length = width > 0 ? width : Integer.BYTES + page.intAt(at);
      id = id >= 0 && holds(id, page, at, length) ? id : id(page, at, length);
      ids.add(id);
      at += length;
      if (values.size > maxBytes
          || (count > TRIAL_VALUES && at > page.size / 4 && values.size == at && used == 0)) {
        return giveUp();
      }
    }
    if (used == 0 && values.size + (long) ids.count() * bits() / Byte.SIZE >= page.size) {
      return giveUp();
    }
    used = count;
    return true;
  }

  private boolean giveUp() {
    slots = new int[0];
    starts = Arrays.copyOf(starts, used + 1);
    values.array = Arrays.copyOf(values.array, starts[used]);
    return false;
  }

  int bits() {
    return Math.max(1, RleHybridEncoder.bitsFor(count - 1));
  }

  private int id(LittleEndianBuffer page, int at, int length) {
    int mask = slots.length - 1;
    for (int slot = hash(page, at, length) & mask; ; slot = (slot + 1) & mask) {
      int id = slots[slot] - 1;
      if (id < 0) {
        slots[slot] = count + 1;
        return add(page, at, length);
      }
      if (holds(id, page, at, length)) {
        return id;
      }
    }
  }

  private boolean holds(int id, LittleEndianBuffer page, int at, int length) {
    int start = starts[id];
    long difference = values.longAt(start) ^ page.longAt(at);
    return length <= Long.BYTES
        ? difference << ((Long.BYTES - length) * Byte.SIZE) == 0
        : difference == 0
            && Arrays.equals(values.array, start, starts[id + 1], page.array, at, at + length);
  }

  private int add(LittleEndianBuffer page, int at, int length) {
    values.add(page.array, at, length);
    starts[++count] = values.size;
    if (count == starts.length - 1) {
      grow();
    }
    return count - 1;
  }

  private void grow() {
    starts = Arrays.copyOf(starts, 2 * starts.length);
    slots = new int[2 * starts.length];
    for (int id = 0; id < count; id++) {
      int slot = hash(values, starts[id], starts[id + 1] - starts[id]);
      while (slots[slot & (slots.length - 1)] != 0) {
        slot++;
      }
      slots[slot & (slots.length - 1)] = id + 1;
    }
  }

  private static int hash(LittleEndianBuffer bytes, int at, int length) {
    long hash = 0;
    for (int left = length; left > 0; left -= Long.BYTES) {
      long word = bytes.longAt(at + length - left) << (Math.max(0, Long.BYTES - left) * Byte.SIZE);
      hash = (hash ^ word ^ (word >>> Integer.SIZE)) * MIX;
      hash ^= hash >>> Integer.SIZE;
    }
    return (int) hash;
  }

  /** Returns the dictionary page; empty if no data page refers to it. */
  @SuppressWarnings("deprecation") // Version 1 pages, which every reader takes, call it so.
  Optional<DictionaryPage> page() {
    return used == 0
        ? Optional.empty()
        : Optional.of(
            new DictionaryPage(values.snapshot(0, starts[used]), used, Encoding.PLAIN_DICTIONARY));
  }
}
