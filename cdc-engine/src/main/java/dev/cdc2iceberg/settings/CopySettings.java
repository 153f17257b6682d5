package dev.cdc2iceberg.settings;

/**
 * How tables are copied.
 *
 * @param parallelism the most connections that read rows at once
 * @param chunkBytes about how much of a table, as the source stores it, one reader takes at a time
 * @param maxRate bytes of rows a second, for all readers together; 0 for no limit
 */
public record CopySettings(int parallelism, long chunkBytes, long maxRate) {
  /** Without a limit on the rate. */
  public CopySettings(int parallelism, long chunkBytes) {
    this(parallelism, chunkBytes, 0);
  }

  public CopySettings withOneReader() {
    return new CopySettings(1, chunkBytes, maxRate);
  }

  /** One reader's even share of the rate, for readers that cannot share a limit. */
  public long maxRateOfEachReader() {
    return maxRate == 0 ? 0 : Math.max(1, maxRate / parallelism);
  }
}
