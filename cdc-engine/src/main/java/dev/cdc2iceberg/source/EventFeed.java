package dev.cdc2iceberg.source;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.TableName;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The capability of a source that has only a stream of events, and cannot query its database. Such
 * a source selects no tables and opens no snapshots. Its stream sends each table's copy, as {@link
 * Change.OfFeed} describes, and a table that it is not asked to follow waits for the next such
 * copy. Its inserts may repeat a key, and its updates and deletes may name an unknown one.
 */
public interface EventFeed {
  /** Hashes a change's old key and new row, either of which may be absent. */
  interface RowHash {
    int of(@Nullable Row oldKey, @Nullable Row row);
  }

  /**
   * Sets how the streams that are opened from now on hash a table's changes. Their positions hold
   * such hashes, so those must not give away what the mirror hides.
   */
  void hashWith(Function<SourceTable, RowHash> hashes);

  /** Whether events can be read again, so that a stopped table can go on from its own position. */
  boolean rereads();

  /**
   * Returns where a stream must start. Without {@link #rereads}, that is the given position.
   *
   * @param known the pipeline's tables; any other is read from its oldest event
   * @param resumed the positions of the tables that were stopped, and go on
   */
  Position rewind(Position from, Set<TableName> known, List<Position> resumed);

  /**
   * Looks at a few events, where that changes nothing, and says what stands in their tables' way.
   */
  default List<Finding> sample() {
    return List.of();
  }

  /** Tells the user how to get a new copy of the table, in whole sentences. */
  String howToCopy(TableName table);

  /** The reason of a table that only a new copy can help. */
  default String needsCopy(TableName table, String why) {
    return "Cannot replicate %s: %s.\n  %s".formatted(table, why, howToCopy(table));
  }
}
