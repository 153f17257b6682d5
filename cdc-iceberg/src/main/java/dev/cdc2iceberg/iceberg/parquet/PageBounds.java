package dev.cdc2iceberg.iceberg.parquet;

import dev.cdc2iceberg.row.CellCursor;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.ValueType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.schema.Type;
import org.roaringbitmap.RoaringBitmap;

/** Tells from a Parquet file's column index which of its pages cannot hold a value. */
public final class PageBounds {
  private PageBounds() {}

  /**
   * Returns the positions of the rows in those pages.
   *
   * @param column not a list; its id is an Iceberg field id
   * @param value a row of one cell, which is not NULL
   */
  public static RoaringBitmap without(InputFile input, Column column, Row value) {
    RoaringBitmap rows = new RoaringBitmap();
    ParquetReadOptions options =
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .withCodecFactory(new ZstdPages(1))
            .build();
    try (ParquetFileReader file = ParquetFileReader.open(new ParquetInput(input), options)) {
      long first = 0;
      for (BlockMetaData group : file.getRowGroups()) {
        for (ColumnChunkMetaData chunk : group.getColumns()) {
          Type.ID id =
              file.getFileMetaData().getSchema().getType(chunk.getPath().toArray()).getId();
          ColumnIndex bounds =
              id != null && id.intValue() == column.id() ? file.readColumnIndex(chunk) : null;
          OffsetIndex pages = bounds == null ? null : file.readOffsetIndex(chunk);
          for (int page = 0;
              bounds != null && pages != null && page < pages.getPageCount();
              page++) {
            if (bounds.getNullPages().get(page)
                || compare(chunk, bounds.getMinValues().get(page), column.type(), value.cell(0)) > 0
                || compare(chunk, bounds.getMaxValues().get(page), column.type(), value.cell(0))
                    < 0) {
              rows.add(
                  first + pages.getFirstRowIndex(page),
                  first + pages.getLastRowIndex(page, group.getRowCount()) + 1);
            }
          }
        }
        first += group.getRowCount();
      }
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Compares a bound with the cell. It gives 0 for the types whose bounds are not used. */
  private static int compare(
      ColumnChunkMetaData chunk, ByteBuffer stored, ValueType type, CellCursor cell) {
    if (type.precision() > ValueType.MAX_LONG_PRECISION) {
      return 0;
    }
    ByteBuffer bound = stored.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    return switch (chunk.getPrimitiveType().getPrimitiveTypeName()) {
      case INT32 -> Long.compare(bound.getInt(), cell.number());
      case INT64 -> Long.compare(bound.getLong(), cell.number());
      case BINARY -> {
        byte[] bytes = new byte[bound.remaining()];
        bound.get(bytes);
        yield Arrays.compareUnsigned(
            bytes, 0, bytes.length, cell.array(), cell.offset(), cell.offset() + cell.length());
      }
      default -> 0;
    };
  }
}
