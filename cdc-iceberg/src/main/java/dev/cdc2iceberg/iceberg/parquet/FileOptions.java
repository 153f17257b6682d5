package dev.cdc2iceberg.iceberg.parquet;

import static org.apache.iceberg.util.PropertyUtil.propertyAsBoolean;
import static org.apache.iceberg.util.PropertyUtil.propertyAsInt;

import dev.cdc2iceberg.memory.MemoryBudget;
import java.util.Map;
import org.apache.iceberg.TableProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * The Parquet properties of a table that the writer honours. Small row groups bound the heap, and
 * small pages make it cheap to read one row back.
 */
record FileOptions(Map<String, String> properties, int columns) {
  /** The default budget for all of a file's open pages, and again for its dictionaries. */
  private static final int SHARED_BYTES = 4 << 20;

  private static final int SMALL_BYTES = 256 << 10;

  CompressionCodecFactory.BytesInputCompressor compressor() {
    return new ZstdPages(propertyAsInt(properties, TableProperties.PARQUET_COMPRESSION_LEVEL, 1))
        .getCompressor(
            CompressionCodecName.fromConf(
                properties.getOrDefault(TableProperties.PARQUET_COMPRESSION, "zstd")));
  }

  int rowGroupBytes() {
    return propertyAsInt(
        properties,
        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
        (int) MemoryBudget.ROW_GROUP_BYTES);
  }

  private int columnsShare() {
    return Math.min(SMALL_BYTES, SHARED_BYTES / columns);
  }

  int pageBytes() {
    return propertyAsInt(properties, TableProperties.PARQUET_PAGE_SIZE_BYTES, columnsShare());
  }

  int pageRows() {
    return propertyAsInt(
        properties,
        TableProperties.PARQUET_PAGE_ROW_LIMIT,
        Math.min(TableProperties.PARQUET_PAGE_ROW_LIMIT_DEFAULT, columnsShare() / Integer.BYTES));
  }

  /** Returns the column's dictionary size limit; 0 for no dictionary. */
  int dictionaryBytes(String column) {
    return propertyAsBoolean(
            properties, TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + column, true)
        ? propertyAsInt(properties, TableProperties.PARQUET_DICT_SIZE_BYTES, columnsShare())
        : 0;
  }

  /** Returns the column's Bloom filter size limit; 0 for no filter. */
  int bloomFilterBytes(String column) {
    return propertyAsBoolean(
            properties, TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + column, false)
        ? propertyAsInt(
            properties,
            TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES,
            TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT)
        : 0;
  }
}
