package dev.cdc2iceberg.memory;

/**
 * Divides the heap. Each use has one allowance for the whole process, so that the heap does not
 * grow with the number of tables or threads. A buffer with one owner is given a size; work that
 * runs side by side shares a pool. The allowances leave a sixth of the heap unassigned, and are
 * never all full for long.
 */
public final class MemoryBudget {
  private static final long MIB = 1 << 20;
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /**
   * The heap that buffers are sized for. Unless the user has chosen the heap, the launcher limits
   * this, so that only large rows make the process large.
   */
  private static final long BUFFERED_HEAP =
      Math.min(HEAP, Long.getLong("cdc2iceberg.buffered-heap-bytes", HEAP));

  /** Changes on their way from the log's reader to the writer's thread. */
  public static final long FEED_BYTES = share(16, 32);

  /** The changes of a transaction whose end has not come yet. */
  public static final long TRANSACTION_BYTES = share(32, 16);

  /** The batches of all streaming tables. */
  public static final long BATCH_BYTES = share(5, 1024);

  /** Changes that wait to be written to backlogs. */
  public static final long BACKLOG_BYTES = share(32, 64);

  /** The end of a backlog, which the writer's thread replays as its table joins the stream. */
  public static final long JOIN_BYTES = share(32, 32);

  /** The batches of one backlog's replay, which are reserved in {@link #REPLAYS}. */
  public static final long REPLAY_BYTES = share(24, 256);

  /** The batch of one of the pipeline's system tables. */
  public static final long SYSTEM_TABLE_BYTES = share(64, 8);

  /** Manifests and delete files that were just written. */
  public static final long RECENT_FILE_BYTES = share(32, 32);

  /** The pieces of all files on their way to the store. */
  public static final long UPLOAD_BYTES = share(12, 512);

  /** The buffer of one open file in a store whose SDK uploads in chunks, in whole MiB. */
  public static final long UPLOAD_CHUNK_BYTES = Math.max(4, share(56, 16) / MIB) * MIB;

  /** The default size of a row group, so that two fit in {@link #WRITERS}. */
  public static final long ROW_GROUP_BYTES = share(12, 32);

  /** What one sorter takes from {@link #WRITERS} at most. */
  public static final long SORT_BYTES = share(24, 128);

  /** The keys that {@code verify} leaves out. It holds no batches, and takes their place. */
  public static final long VERIFY_BYTES = HEAP / 4;

  /** Each of what one comparison of the audit holds: touched keys, differing keys, and mends. */
  public static final long AUDIT_BYTES = share(64, 32);

  /** A row is huge from this size on. Such rows pass each stage one at a time. */
  public static final long HUGE_ROW_BYTES = HEAP / 32;

  /** How many times a huge row may be in the heap while it is read from or written to Parquet. */
  public static final int HUGE_ROW_COPIES = 4;

  /** The largest row is this part of {@code -Xmx}. */
  public static final int HEAP_PER_ROW = HUGE_ROW_COPIES + 1;

  /** The largest row. Java reports up to a ninth less than {@code -Xmx}. */
  public static final long LARGEST_ROW_BYTES = HEAP * 9 / 8 / HEAP_PER_ROW;

  /** Open row groups and sorters, which spill early when there are many. */
  public static final SpillPool WRITERS = new SpillPool(BUFFERED_HEAP / 6 + 4 * MIB);

  /** Backlogs that are being replayed. The replay counts as background work. */
  public static final BlockingPool REPLAYS = pool(0, HEAP / 12);

  /** Admits batches to {@link #WRITERS}, so that few large ones are written at once. */
  public static final BlockingPool FLUSHES = pool(1, BUFFERED_HEAP / 6);

  /** Row groups that are being read, and huge rows that are being encoded. */
  public static final BlockingPool PAGES = pool(2, HEAP / 6);

  private MemoryBudget() {}

  private static long share(int divisor, long maxMib) {
    return Math.min(BUFFERED_HEAP / divisor, maxMib * MIB);
  }

  /** Exempts requests so small that those of 64 threads take a sixteenth of the heap. */
  private static BlockingPool pool(int rank, long capacity) {
    return new BlockingPool(rank, capacity, HEAP / 1024);
  }

  /** What a row counts for in a batch. A huge one counts for the copies that writing it takes. */
  public static long weight(int rowBytes) {
    return rowBytes < HUGE_ROW_BYTES ? rowBytes : (long) rowBytes * HUGE_ROW_COPIES;
  }
}
