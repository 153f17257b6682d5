package dev.cdc2iceberg.iceberg.write;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.iceberg.data.DataFileWriter;
import dev.cdc2iceberg.iceberg.data.LiveFile;
import dev.cdc2iceberg.iceberg.data.RowLineage;
import dev.cdc2iceberg.iceberg.data.StoredRows;
import dev.cdc2iceberg.iceberg.data.WriteContext;
import dev.cdc2iceberg.iceberg.write.Batch.Slot;
import dev.cdc2iceberg.iceberg.write.Batch.Version;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.memory.Reservation;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.util.Parallel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes a batch's new rows, reading their unchanged cells and row ids from the stored rows that
 * they replace.
 */
final class BatchWriter {
  private static final int PAGE_COPIES = 4;

  private record Completed(Row row, RowLineage lineage) {}

  private final WriteContext context;
  private final DataFileWriter out;
  private final StoredRows storedRows;
  private final IdentityHashMap<LiveFile, IntToLongFunction> rowIds;
  private final IdentityHashMap<LiveFile, Map<Integer, List<Version>>> waiting =
      new IdentityHashMap<>();

  private BatchWriter(
      WriteContext context,
      DataFileWriter out,
      IdentityHashMap<LiveFile, IntToLongFunction> rowIds) {
    this.rowIds = rowIds;
    this.context = context;
    this.out = out;
    this.storedRows = new StoredRows(context.layout());
  }

  /**
   * Resolves the positions of the stored rows that the batch replaces, and writes its new rows.
   *
   * @param mayDefer see {@link PositionResolver#resolve}
   */
  static List<DataFile> write(
      Batch batch, PositionResolver resolver, WriteContext context, boolean mayDefer) {
    List<Slot> slots = batch.sorted();
    if (!resolver.resolve(slots, context, mayDefer)) {
      throw new DivergedException("the log changes a row that the mirror does not have");
    }
    try (PositionResolver.Additions additions = resolver.new Additions(context.layout())) {
      return write(slots, batch.past(), context, additions);
    }
  }

  private static List<DataFile> write(
      List<Slot> slots,
      List<Version> past,
      WriteContext context,
      DataFileWriter.Listener listener) {
    List<Version> versions = new ArrayList<>();
    for (Slot slot : slots) {
      for (Version version = slot.added; version != null; version = version.next) {
        versions.add(version);
      }
    }
    versions.addAll(past);
    IdentityHashMap<LiveFile, IntToLongFunction> rowIds =
        context.tracksLineage() ? readRowIds(versions, context) : new IdentityHashMap<>();
    try (Reservation unused = MemoryBudget.FLUSHES.reserve(heapBytes(versions));
        DataFileWriter out =
            rowIds.isEmpty()
                ? new DataFileWriter(context, listener)
                : DataFileWriter.keepingLineage(context, listener)) {
      BatchWriter writer = new BatchWriter(context, out, rowIds);
      versions.forEach(writer::accept);
      Parallel.forEach(
          List.copyOf(writer.waiting.keySet()),
          Parallel.CORES,
          file -> writer.complete(file, Objects.requireNonNull(writer.waiting.get(file))));
      return out.finish();
    }
  }

  /** Reads the ids that the versions keep, by the file and position of the rows they replace. */
  private static IdentityHashMap<LiveFile, IntToLongFunction> readRowIds(
      List<Version> versions, WriteContext context) {
    IdentityHashMap<LiveFile, RoaringBitmap> positions = new IdentityHashMap<>();
    for (Version version : versions) {
      Version stored = version.stored;
      if (version.keepsId && stored != null && stored.file != null) {
        positions.computeIfAbsent(stored.file, file -> new RoaringBitmap()).add(stored.position);
      }
    }
    List<LiveFile> files = List.copyOf(positions.keySet());
    List<IntToLongFunction> read =
        Parallel.map(
            files,
            Parallel.FILES,
            file -> file.rowIds(context.io(), Objects.requireNonNull(positions.get(file))));
    IdentityHashMap<LiveFile, IntToLongFunction> ids = new IdentityHashMap<>();
    for (int at = 0; at < files.size(); at++) {
      ids.put(files.get(at), read.get(at));
    }
    return ids;
  }

  private RowLineage lineage(Version version) {
    Version stored = version.stored;
    if (rowIds.isEmpty() || !version.keepsId || stored == null || stored.file == null) {
      return RowLineage.NEW;
    }
    return RowLineage.updated(
        Objects.requireNonNull(rowIds.get(stored.file)).applyAsLong(stored.position));
  }

  /**
   * About the size of the row group that will be open, with the values that are read back, and of
   * the buffers that a page passes through.
   */
  private static long heapBytes(List<Version> versions) {
    long bytes = 0;
    for (int at = 0; at < versions.size() && bytes < MemoryBudget.ROW_GROUP_BYTES; at++) {
      Version version = versions.get(at);
      Row row = Objects.requireNonNull(version.row);
      LiveFile file = version.stored == null || !row.partial() ? null : version.stored.file;
      bytes += row.size();
      bytes += file == null ? 0 : file.data().fileSizeInBytes() / file.data().recordCount();
    }
    return Math.min(bytes, MemoryBudget.ROW_GROUP_BYTES)
        + PAGE_COPIES * Math.min(bytes, TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT);
  }

  private void accept(Version version) {
    Row row = Objects.requireNonNull(version.row);
    Version stored = version.stored;
    if (stored == null || !row.partial()) {
      out.write(row, lineage(version));
    } else if (stored.file == null) {
      // If it is not required, this is a replay over a copy that already reflects a later delete.
      if (stored.required) {
        throw new DivergedException(
            "a change needs stored values, such as an unchanged TOAST value, of a row that the mirror does not have");
      }
    } else {
      waiting
          .computeIfAbsent(stored.file, file -> new HashMap<>())
          .computeIfAbsent(stored.position, position -> new ArrayList<>(1))
          .add(version);
    }
  }

  /**
   * Completes and writes the rows that need values from one file, in a single pass. It holds one
   * completed row at a time, since those may be huge, and writes the last of each row group only
   * after the group's pages have been released.
   */
  private void complete(LiveFile file, Map<Integer, List<Version>> rows) {
    int[] origins = context.layout().origins();
    RoaringBitmap positions = new RoaringBitmap();
    rows.keySet().forEach(positions::add);
    Deque<Completed> held = new ArrayDeque<>();
    file.read(
        context.io(),
        context.layout().columns(),
        positions,
        (previous, position) -> {
          for (Version version : Objects.requireNonNull(rows.get(position))) {
            drain(held);
            Row row = Objects.requireNonNull(version.row).completedFrom(previous, origins);
            if (!storedRows.createdAfter(row, version.droppedAfter)) {
              held.add(new Completed(row, lineage(version)));
            }
          }
        },
        () -> drain(held));
  }

  private synchronized void drain(Deque<Completed> rows) {
    while (!rows.isEmpty()) {
      Completed next = rows.remove();
      out.write(next.row(), next.lineage());
    }
  }
}
