package dev.cdc2iceberg.source;

import dev.cdc2iceberg.row.Replacement;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowFilter;
import dev.cdc2iceberg.row.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An event of a {@link ChangeStream}. A key is a row of the schema's identity columns: the primary
 * key or replica identity, or all columns of a table without one.
 */
public sealed interface Change {
  int OVERHEAD_BYTES = 80;

  /** Estimates its size on the heap. */
  default int bytes() {
    return OVERHEAD_BYTES;
  }

  /** A bad value's original text is held until it is recorded, and its cell may be NULL. */
  private static int bytesOf(long rowBytes, List<BadValue> badValues) {
    long bytes = OVERHEAD_BYTES + rowBytes;
    for (int at = 0; at < badValues.size(); at++) {
      bytes += OVERHEAD_BYTES + badValues.get(at).original().length();
    }
    return (int) Math.min(bytes, Integer.MAX_VALUE);
  }

  /** Comes before a transaction's first change or mark, if it has any. */
  record Begin(String transaction, Instant time) implements Change {}

  /** A transaction boundary: everything before it is complete, and a stream can resume from it. */
  record Commit(Position.Timed cut) implements Change {}

  /**
   * The answer to {@link ChangeStream#mark}: with the next {@link Commit}, the stream has delivered
   * all that was committed before that call.
   */
  record Mark(String token) implements Change {}

  /** A change to one table. */
  sealed interface OfTable extends Change {
    TableName table();

    default boolean isOfOneRow() {
      return this instanceof Insert || this instanceof Update || this instanceof Delete;
    }

    /** Whether the table shows a state that the source had only after a later mark. */
    default boolean awaitsMark() {
      return this instanceof CopyPart
          || this instanceof Incomplete
          || (this instanceof RemovePart removal && removal.cause() == RemovePart.Cause.VANISHED);
    }
  }

  /** A change to more than single rows, with words for logs and the history table. */
  sealed interface Explained extends OfTable {
    String reason();
  }

  /** A new row. */
  record Insert(TableName table, Row row, List<BadValue> badValues) implements OfTable {
    @Override
    public int bytes() {
      return bytesOf(row.size(), badValues);
    }
  }

  /**
   * An updated row. A cell is "unchanged" if the log omits it, as with an unmodified TOAST value.
   *
   * @param oldKey null if the key is the same
   */
  record Update(TableName table, @Nullable Row oldKey, Row row, List<BadValue> badValues)
      implements OfTable {
    @Override
    public int bytes() {
      return bytesOf((long) row.size() + (oldKey == null ? 0 : oldKey.size()), badValues);
    }
  }

  /** A removed row. */
  record Delete(TableName table, Row key) implements OfTable {
    @Override
    public int bytes() {
      return OVERHEAD_BYTES + key.size();
    }
  }

  /**
   * A foreign key's ON DELETE or ON UPDATE action on this table, whose row changes the log omits.
   *
   * @param foreignKey its index in {@link SourceTable#foreignKeys}
   * @param before and after are the parent's values; after is null for a delete
   * @param reach the tables that it may cascade on to; any other already includes its effect
   * @param origin the same for all cascades that one logged row sets off, and for no others
   */
  record Cascade(
      TableName table,
      int foreignKey,
      Row before,
      @Nullable Row after,
      Set<TableName> reach,
      long origin)
      implements OfTable {}

  /** The answer to {@link ChangeStream#attach}: the table's later changes belong to that call. */
  record Attached(FollowedTable start, String token) implements OfTable {
    @Override
    public TableName table() {
      return start.table().name();
    }
  }

  /** A part's rows are gone. The filter has the ordinals of the table's present schema. */
  record RemovePart(TableName table, Part part, Cause cause) implements Explained {
    /** What became of the part. */
    public enum Cause {
      /** It was emptied exactly here, and stays part of the table. */
      TRUNCATED,
      /** It was dropped or detached exactly here. */
      DROPPED,
      /**
       * The catalog no longer has it, and the log does not say since when. The stream skips its
       * changes from now on, so the table is consistent again only at the next mark that is
       * requested.
       */
      VANISHED
    }

    @Override
    public String reason() {
      return part.name()
          + (cause == Cause.TRUNCATED ? " was truncated" : " was dropped or detached");
    }
  }

  /**
   * The log misses some of a part's rows, as when it was attached with rows. The stream has its
   * changes from here on, and the rows that its filter matches are replaced from a later {@link
   * SourceSnapshot}.
   */
  record CopyPart(TableName table, Part part, String reason) implements Explained {}

  /**
   * DDL changed stored values without logging rows, as when a default fills a new column or an
   * enum's label is renamed. It follows its {@link SchemaChange} at once, and has that schema's
   * ordinals. All replacements are made at the same time.
   *
   * @param where the rows that it applies to
   */
  record Rewrite(TableName table, RowFilter where, List<Replacement> values, String reason)
      implements Explained {}

  /**
   * The stream misses some of the table's changes from here on. By the next mark that is requested,
   * it sends the {@link CopyPart} or {@link RemovePart} that makes up for them.
   */
  record Incomplete(TableName table, String reason) implements Explained {}

  /** What only an {@link EventFeed} sends. */
  sealed interface OfFeed extends OfTable {}

  /**
   * The table starts over without rows, and its next changes make up its copy. The stream goes on
   * following it only if it is {@link ChangeStream#attach attached} before the next poll.
   *
   * @param snapshot false if the table is merely new to the stream, so that no mirror may be
   *     replaced
   */
  record CopyBegin(FollowedTable start, boolean snapshot) implements OfFeed {
    @Override
    public TableName table() {
      return start.table().name();
    }
  }

  /** The copy is whole. */
  record CopyEnd(TableName table) implements OfFeed {}

  /** The stream skips the table until its next copy. The message gives the cause and the fix. */
  record Stop(TableName table, String message) implements OfFeed {}

  /** A record that is no change event. Neither text quotes it, as it may hold masked values. */
  record Unreadable(TableName table, String where, String reason) implements OfFeed {}

  /** All rows are gone. */
  record Truncate(TableName table) implements OfTable {}

  /** A schema change that rewrote no value. Later rows have the new schema. */
  record SchemaChange(SourceTable definition) implements OfTable {
    @Override
    public TableName table() {
      return definition.name();
    }
  }

  /**
   * The table needs a new snapshot, as the log misses changes to it. The stream detaches it.
   *
   * @param renamedTo its new name, if it was renamed and the stream has given all its changes so
   *     far. In place of a snapshot, a stream that starts after this transaction can then follow
   *     its {@link SourceTable#renamed} definition.
   */
  record ResyncRequired(TableName table, String reason, @Nullable TableName renamedTo)
      implements OfTable {
    public ResyncRequired(TableName table, String reason) {
      this(table, reason, null);
    }
  }
}
