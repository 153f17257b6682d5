package dev.cdc2iceberg.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import dev.cdc2iceberg.source.SourceSnapshot.Chunk;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.postgres.catalog.PostgresColumn;
import dev.cdc2iceberg.source.postgres.catalog.PostgresTable;
import dev.cdc2iceberg.source.postgres.jdbc.PostgresQuoting;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The order of a table's key, by which chunks are bounded and read. Conditions name a key column by
 * its number, so they outlast a rename.
 *
 * @param columns in the order of the index
 */
record KeyOrder(List<PostgresColumn> columns) {
  private static final int SAMPLES_PER_CHUNK = 200;

  /** Ends the condition of a partly read chunk, and gives the length of the original condition. */
  private static final Pattern REST = Pattern.compile("/\\* rest of (\\d+) \\*/\\z");

  /**
   * The keys for which ORDER BY, a comparison with a literal and the unique index all agree. They
   * may not with another collation or operator class, or with operators outside the search path.
   */
  private static final String KEYS =
      """
      SELECT indrelid::int8, (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index
      WHERE indexrelid = ANY (?::oid[]) AND NOT EXISTS (
        SELECT FROM generate_series(0, indnkeyatts - 1) i
        JOIN pg_attribute a ON attrelid = indrelid AND attnum = indkey[i]
        JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
        JOIN pg_opclass o ON o.oid = indclass[i] JOIN pg_namespace n ON n.oid = opcnamespace
        WHERE NOT opcdefault OR indcollation[i] <> attcollation OR nspname <> ALL (current_schemas(true))
          OR t.typtype = 'c' OR base.typtype <> 'b'
          OR (opcintype = 'oid'::regtype AND coalesce(base.oid, t.oid) <> opcintype))""";

  /** By oid, for those of the tables that can be read in the order of a key. */
  static Map<Long, KeyOrder> of(Session session, Collection<PostgresTable> tables) {
    List<PostgresTable> keyed = tables.stream().filter(table -> !table.key().isEmpty()).toList();
    Map<Long, List<Short>> numbers = new HashMap<>();
    session
        .list(
            KEYS,
            row -> Map.entry(row.getLong(1), List.of((Short[]) row.getArray(2).getArray())),
            PostgresQuoting.array(
                keyed.stream().map(t -> Objects.requireNonNull(t.versions()).key().oid()).toList()))
        .forEach(entry -> numbers.put(entry.getKey(), entry.getValue()));
    Map<Long, KeyOrder> orders = new HashMap<>();
    for (PostgresTable table : keyed) {
      List<Short> key = numbers.get(table.oid());
      if (key != null) {
        orders.put(
            table.oid(),
            new KeyOrder(key.stream().map(number -> table.column(number).orElseThrow()).toList()));
      }
    }
    return orders;
  }

  static String alias(PostgresColumn column) {
    return "cdc2iceberg_key_" + column.number();
  }

  private String aliases() {
    return columns.stream().map(KeyOrder::alias).collect(joining(", "));
  }

  private String aliased() {
    return columns.stream()
        .map(c -> PostgresQuoting.name(c.name()) + " AS " + alias(c))
        .collect(joining(", "));
  }

  /** What a condition compares. */
  String row() {
    return "(" + aliases() + ")";
  }

  /** The query for a chunk's rows in order, whose select list is made of the named columns. */
  String select(String list, String names, String from, Chunk chunk) {
    return "SELECT %s FROM (SELECT %s, %s FROM %s) keyed%s ORDER BY %s%s"
        .formatted(
            list, names, aliased(), from, chunk.whereClause(), aliases(), chunk.limitClause());
  }

  /** The query for chunks' bounds, from a sample that the server sorts by the key's collation. */
  String bounds(PostgresTable table, String published, Chunk whole, int chunks, long pages) {
    return """
        SELECT DISTINCT ON (tile) '(' || concat_ws(', ', %s) || ')'
        FROM (SELECT *, ntile(%d) OVER (ORDER BY %s) AS tile FROM (SELECT %s FROM %s TABLESAMPLE SYSTEM (%s)%s) sample%s) tiled
        WHERE tile > 1 ORDER BY tile, %s"""
        .formatted(
            columns.stream().map(c -> "quote_literal(" + alias(c) + ")").collect(joining(", ")),
            chunks,
            aliases(),
            aliased(),
            table.from(),
            Math.min(100, 100.0 * SAMPLES_PER_CHUNK * chunks / Math.max(pages, 1)),
            PublishedRows.where(published),
            whole.whereClause(),
            aliases());
  }

  /**
   * The chunk's rows after a key. This bound replaces that of an earlier partial read.
   *
   * @param key as the server printed it
   */
  Chunk after(Chunk chunk, List<String> key) {
    Matcher rest = REST.matcher(chunk.condition());
    String whole =
        rest.find()
            ? chunk.condition().substring(0, Integer.parseInt(rest.group(1)))
            : chunk.condition();
    return new Chunk(
        (whole.isEmpty() ? "" : whole + " AND ")
            + row()
            + key.stream().map(PostgresQuoting::literal).collect(joining(", ", " > (", ")"))
            + " /* rest of "
            + whole.length()
            + " */",
        true);
  }
}
