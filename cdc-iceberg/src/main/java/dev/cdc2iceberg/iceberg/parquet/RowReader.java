package dev.cdc2iceberg.iceberg.parquet;

import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.memory.Reservation;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.internal.filter2.columnindex.RowRanges;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads chosen rows and columns of a Parquet file, touching only the pages that hold them. */
public final class RowReader {
  /** Takes a row in two parts, so that neither need be copied out of the other. */
  public interface SplitRows {
    void accept(Row head, Row tail, int position);
  }

  private final ParquetFileReader file;
  private final List<Column> fields;
  private final int split;
  private final MessageType projection;
  private final RoaringBitmap wanted;

  private RowReader(ParquetFileReader file, List<Column> fields, int split, RoaringBitmap wanted) {
    this.split = split;
    this.file = file;
    this.fields = fields;
    this.wanted = wanted;
    List<Type> stored = file.getFileMetaData().getSchema().getFields();
    this.projection =
        new MessageType(
            "table",
            stored.stream()
                .filter(type -> fields.stream().anyMatch(field -> holds(type, field)))
                .toList());
    file.setRequestedSchema(projection);
  }

  /**
   * Gives each wanted row, with its position in the file, in order.
   *
   * @param fields their ids are Iceberg field ids; one that the file lacks reads as NULL
   */
  public static void read(
      InputFile input, List<Column> fields, RoaringBitmap wanted, ObjIntConsumer<Row> rows) {
    read(input, fields, wanted, rows, () -> {});
  }

  /**
   * Reads in the same way, and runs {@code afterGroup} after each row group, when its pages are
   * released but their memory is still reserved.
   */
  public static void read(
      InputFile input,
      List<Column> fields,
      RoaringBitmap wanted,
      ObjIntConsumer<Row> rows,
      Runnable afterGroup) {
    read(
        input,
        fields,
        List.of(),
        wanted,
        (row, none, position) -> rows.accept(row, position),
        afterGroup);
  }

  /** Reads in the same way, and gives the cells of two lists of fields apart. */
  public static void read(
      InputFile input,
      List<Column> head,
      List<Column> tail,
      RoaringBitmap wanted,
      SplitRows rows,
      Runnable afterGroup) {
    List<Column> fields = Stream.concat(head.stream(), tail.stream()).toList();
    ParquetReadOptions options =
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .withCodecFactory(new ZstdPages(1))
            .build();
    try (ParquetFileReader file = ParquetFileReader.open(new ParquetInput(input), options)) {
      RowReader reader = new RowReader(file, fields, head.size(), wanted);
      if (reader.projection.getFieldCount() == 0) {
        Row nullHead = nulls(head);
        Row nullTail = nulls(tail);
        wanted.forEach((int position) -> rows.accept(nullHead, nullTail, position));
        afterGroup.run();
        return;
      }
      long first = 0;
      for (int group = 0; group < file.getRowGroups().size(); group++) {
        long end = first + file.getRowGroups().get(group).getRowCount();
        if (wanted.intersects(first, end)) {
          try (Reservation unused =
              MemoryBudget.PAGES.reserve(reader.heapBytes(group, first, end))) {
            reader.readGroup(group, first, end, rows);
            afterGroup.run();
          }
        }
        first = end;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Row nulls(List<Column> fields) {
    RowBuilder row = new RowBuilder();
    fields.forEach(field -> row.nullValue());
    return row.build();
  }

  /** About what reading the group takes: the pages that are fetched, and copies of one row. */
  private long heapBytes(int group, long first, long end) {
    long compressed = 0;
    long plain = 0;
    for (ColumnChunkMetaData chunk : file.getRowGroups().get(group).getColumns()) {
      if (projection.containsPath(chunk.getPath().toArray())) {
        compressed += chunk.getTotalSize();
        plain += chunk.getTotalUncompressedSize();
      }
    }
    long row = plain / (end - first);
    // Each wanted row may lie in a page of its own.
    long pages =
        wanted.rangeCardinality(first, end) * (row + ParquetProperties.DEFAULT_PAGE_SIZE / 2);
    return Math.min(compressed, pages) + row * MemoryBudget.HUGE_ROW_COPIES;
  }

  private static boolean holds(Type type, Column field) {
    return type.getId() != null && type.getId().intValue() == field.id();
  }

  private void readGroup(int group, long first, long end, SplitRows rows) throws IOException {
    BitSet taken = new BitSet();
    wanted.forEachInRange(
        (int) first, (int) (end - first), position -> taken.set((int) (position - first)));
    try (PageReadStore pages = pages(group, first, end)) {
      @Nullable CellReader[] cells = cellReaders(pages);
      @Nullable CellReader[] head = Arrays.copyOfRange(cells, 0, split);
      @Nullable CellReader[] tail = Arrays.copyOfRange(cells, split, cells.length);
      PrimitiveIterator.OfLong rowIndexes =
          pages.getRowIndexes().orElseGet(() -> LongStream.range(0, end - first).iterator());
      RowBuilder row = new RowBuilder();
      long last = wanted.previousValue((int) end - 1);
      for (int position = -1; position < last; ) {
        position = (int) (first + rowIndexes.nextLong());
        if (taken.get((int) (position - first))) {
          rows.accept(next(head, row), tail.length == 0 ? Row.EMPTY : next(tail, row), position);
        } else {
          for (CellReader cell : cells) {
            if (cell != null) {
              cell.skip();
            }
          }
        }
      }
    }
  }

  private static Row next(@Nullable CellReader[] cells, RowBuilder row) {
    for (CellReader cell : cells) {
      if (cell == null) {
        row.nullValue();
      } else {
        cell.read(row);
      }
    }
    return row.build();
  }

  private @Nullable CellReader[] cellReaders(PageReadStore pages) {
    ColumnReadStoreImpl store =
        new ColumnReadStoreImpl(
            pages,
            new DummyRecordConverter(projection).getRootConverter(),
            projection,
            file.getFileMetaData().getCreatedBy());
    @Nullable CellReader[] cells = new CellReader[fields.size()];
    var leaves = projection.getColumns();
    for (int stored = 0; stored < leaves.size(); stored++) {
      for (int ordinal = 0; ordinal < cells.length; ordinal++) {
        if (holds(projection.getType(stored), fields.get(ordinal))) {
          cells[ordinal] =
              new CellReader(store.getColumnReader(leaves.get(stored)), fields.get(ordinal).type());
        }
      }
    }
    return cells;
  }

  /** The group's pages, less those of its largest column that hold no wanted row. */
  private PageReadStore pages(int group, long first, long end) throws IOException {
    BlockMetaData block = file.getRowGroups().get(group);
    ColumnChunkMetaData largest =
        block.getColumns().stream()
            .filter(chunk -> projection.containsPath(chunk.getPath().toArray()))
            .max(Comparator.comparingLong(ColumnChunkMetaData::getTotalUncompressedSize))
            .orElse(null);
    long count = end - first;
    boolean sparse = wanted.rangeCardinality(first, end) < count / 2;
    OffsetIndex index = sparse && largest != null ? file.readOffsetIndex(largest) : null;
    if (index == null) {
      return file.readRowGroup(group);
    }
    int[] chosen =
        IntStream.range(0, index.getPageCount())
            .filter(
                page ->
                    wanted.intersects(
                        first + index.getFirstRowIndex(page),
                        first + index.getLastRowIndex(page, count) + 1))
            .toArray();
    IntStream pages = IntStream.of(chosen);
    int last = chosen[chosen.length - 1];
    // Parquet turns no more pages once it has only one row left to skip to, and gives stale values
    // for that row. So the last run of rows must be longer than one.
    if (last > 0 && index.getFirstRowIndex(last) == index.getLastRowIndex(last, count)) {
      pages = IntStream.concat(pages, IntStream.of(last - 1)).distinct().sorted();
    }
    return file.readFilteredRowGroup(group, RowRanges.create(count, pages.iterator(), index));
  }
}
