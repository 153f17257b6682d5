package dev.cdc2iceberg.iceberg.parquet;

import java.util.Arrays;

/** Encodes a page's levels or dictionary ids in Parquet's RLE/bit-packing hybrid. */
final class RleHybridEncoder {
  /** The most that parquet-java packs in one run, and so the most that every reader has met. */
  private static final int RUN = 504;

  private int[] numbers = new int[64];
  private int count;

  /**
   * While all numbers so far equal the first, as most pages' levels do, only that one is stored.
   */
  private boolean uniform = true;

  void add(int number) {
    if (uniform && number == numbers[0]) {
      count++;
    } else {
      store(number);
    }
  }

  private void store(int number) {
    if (count >= numbers.length) {
      numbers = Arrays.copyOf(numbers, 2 * count);
    }
    if (uniform && count > 0) {
      Arrays.fill(numbers, 0, count, numbers[0]);
      uniform = false;
    }
    numbers[count++] = number;
  }

  int count() {
    return count;
  }

  void clear() {
    count = 0;
    uniform = true;
  }

  static int bitsFor(int greatest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(greatest);
  }

  /** Levels come after their length, and are left out where they can only be 0. */
  void drainAsLevels(int greatest, LittleEndianBuffer out) {
    if (greatest > 0) {
      int start = out.size;
      out.number(0, Integer.BYTES);
      drain(bitsFor(greatest), out);
      LittleEndianBuffer.INT.set(out.array, start, out.size - start - Integer.BYTES);
    }
    clear();
  }

  void drain(int bits, LittleEndianBuffer out) {
    for (int from = 0; from < count; ) {
      int to = uniform ? count : from + 1;
      while (to < count && numbers[to] == numbers[from]) {
        to++;
      }
      if (to - from >= Long.SIZE || to == count) {
        varint((to - from) << 1, out);
        out.number(numbers[from], (bits + 7) / Byte.SIZE);
      } else {
        to = Math.min(count, from + RUN);
        int groups = (to - from + 7) / Byte.SIZE;
        varint(groups << 1 | 1, out);
        pack(from, from + groups * Byte.SIZE, bits, out);
      }
      from = to;
    }
    clear();
  }

  /** Booleans' plain form is one bit each, with no header. */
  void drainAsBits(LittleEndianBuffer out) {
    pack(0, (count + 7) / Byte.SIZE * Byte.SIZE, 1, out);
    clear();
  }

  private void pack(int from, int to, int bits, LittleEndianBuffer out) {
    long word = 0;
    int filled = 0;
    for (int at = from; at < to; at++) {
      word |= (at < count ? (long) numbers[uniform ? 0 : at] : 0) << filled;
      filled += bits;
      if (filled >= Integer.SIZE) {
        out.number(word, Integer.BYTES);
        word >>>= Integer.SIZE;
        filled -= Integer.SIZE;
      }
    }
    out.number(word, filled / Byte.SIZE);
  }

  private static void varint(int value, LittleEndianBuffer out) {
    int rest = value;
    for (; rest >= 0x80; rest >>>= 7) {
      out.number(rest | 0x80, 1);
    }
    out.number(rest, 1);
  }
}
