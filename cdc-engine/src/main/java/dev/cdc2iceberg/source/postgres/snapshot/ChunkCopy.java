package dev.cdc2iceberg.source.postgres.snapshot;

import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.postgres.catalog.PostgresCatalog;
import dev.cdc2iceberg.source.postgres.catalog.PostgresColumn;
import dev.cdc2iceberg.source.postgres.catalog.PostgresTable;
import dev.cdc2iceberg.source.postgres.jdbc.PlainJdbc;
import dev.cdc2iceberg.source.postgres.jdbc.PostgresQuoting;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Reads a table's chunks with {@code COPY}.
 *
 * @param currentCatalog the catalog of the server that is read, outside the snapshot
 * @param table as the snapshot shows it
 * @param order null if its chunks cannot be read in the order of a key
 */
public record ChunkCopy(
    SnapshotConnections readers,
    PostgresCatalog currentCatalog,
    PostgresTable table,
    @Nullable KeyOrder order) {
  /** See {@link SourceSnapshot#read}. */
  public Optional<SourceSnapshot.Chunk> read(
      SourceSnapshot.Chunk chunk, SourceSnapshot.RowSink rows) {
    String names =
        table.columns().stream()
            .map(c -> PostgresQuoting.name(c.name()))
            .collect(Collectors.joining(", "));
    KeyOrder key = chunk.byKey() ? order : null;
    CopyParser parser = new CopyParser(table, key == null ? List.of() : key.columns(), rows);
    UnaryOperator<String> query =
        published ->
            key == null
                ? "SELECT %s FROM %s%s"
                    .formatted(
                        parser.selectList(),
                        table.from(),
                        PublishedRows.where(chunk.condition(), published))
                : key.select(
                    parser.selectList(),
                    names,
                    table.from() + PublishedRows.where(published),
                    chunk);
    boolean interruptible = key != null || !chunk.byKey();
    if (readers.read(table.name(), interruptible, open -> copy(open, query, parser)).isPresent()) {
      return Optional.empty();
    }
    if (key == null) {
      throw SnapshotConnections.gaveWay(table.name());
    }
    return Optional.of(parser.lastKey().map(last -> key.after(chunk, last)).orElse(chunk));
  }

  /**
   * Starts {@code COPY}, then validates the table. COPY holds its locks by then, so the result
   * stays true.
   *
   * @param query gives the query, from the condition for the published rows
   */
  private boolean copy(Connection connection, UnaryOperator<String> query, CopyParser parser)
      throws SQLException {
    String select = query.apply(PublishedRows.condition(connection, table));
    if (table.view()) {
      // An older snapshot would miss the rows of a table below it that was rewritten since. So its
      // tables are locked first, and the one statement then takes a snapshot of its own.
      PlainJdbc.execute(
          connection,
          "ROLLBACK; BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; SET LOCAL lock_timeout = '500ms';"
              + " SELECT FROM %s LIMIT 0".formatted(table.from()));
    }
    CopyOut out =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut("COPY (" + select + ") TO STDOUT (FORMAT binary)");
    if (!currentCatalog.unaltered(table)
        && currentCatalog.describe(table.oid()).filter(this::readsAlike).isEmpty()) {
      throw SnapshotConnections.altered(table.name());
    }
    for (byte[] row = out.readFromCopy(); row != null; row = out.readFromCopy()) {
      parser.accept(row);
    }
    return true;
  }

  /**
   * Whether a query still reads what the snapshot showed. Queries use the current catalog whatever
   * their snapshot: TRUNCATE and rewrites hide rows, an attached partition adds some, and a rename
   * changes what a name reads.
   */
  private boolean readsAlike(PostgresTable now) {
    Map<Long, Long> files = files(table);
    return now.name().equals(table.name())
        && files(now).entrySet().containsAll(files.entrySet())
        && now.leaves().stream()
            .allMatch(leaf -> files.containsKey(leaf.oid()) || leaf.bornLevels() > 0)
        && table.columns().stream().allMatch(column -> sameIn(now, column));
  }

  private static Map<Long, Long> files(PostgresTable of) {
    return of.leaves().stream()
        .collect(Collectors.toMap(PostgresTable.Leaf::oid, PostgresTable.Leaf::file));
  }

  private static boolean sameIn(PostgresTable now, PostgresColumn column) {
    return now.column(column.name())
        .filter(c -> c.number() == column.number() && column.type().keepsValuesAs(c.type()))
        .isPresent();
  }
}
