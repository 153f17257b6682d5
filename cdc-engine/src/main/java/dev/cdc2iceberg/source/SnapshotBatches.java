package dev.cdc2iceberg.source;

import dev.cdc2iceberg.row.TableName;
import java.util.List;

/**
 * Chooses how many tables to request of each snapshot. A source may cover only a few at a time, as
 * MySQL does without the global lock, and preparing all the rest for each would take quadratic
 * time.
 */
public final class SnapshotBatches {
  private int size = Integer.MAX_VALUE;

  /** Returns the first few of the tables that are left; at first, all. */
  public List<TableName> next(List<TableName> left) {
    return left.subList(0, Math.min(size, left.size()));
  }

  /** Makes the next batch twice what this snapshot dealt with. */
  public void opened(List<TableName> requested, SourceSnapshot snapshot) {
    int taken = snapshot.tables().size() + snapshot.postponed().size();
    if (taken < requested.size() || size < Integer.MAX_VALUE) {
      size = 2 * Math.max(1, taken);
    }
  }
}
