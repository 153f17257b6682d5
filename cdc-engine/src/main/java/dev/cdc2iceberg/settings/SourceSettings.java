package dev.cdc2iceberg.settings;

import dev.cdc2iceberg.row.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The database and which of its tables to mirror.
 *
 * @param pipeline the pipeline's name: lower-case letters, digits and underscores
 * @param tables globs over {@code schema.table}; empty for the default choice
 * @param exclude globs that take tables out of that choice
 * @param harmlessStatements globs of the tables whose statement-format writes change no other table
 * @param generatedColumns whether the publications that the pipeline makes include stored generated
 *     columns
 * @param copyFrom the replica that {@code copy.url} names; null if there is none
 */
public record SourceSettings(
    String pipeline,
    SourceAddress address,
    ConnectionSettings connection,
    List<String> tables,
    List<String> exclude,
    InsertOnlyTables insertOnly,
    String slot,
    String publication,
    List<String> harmlessStatements,
    boolean generatedColumns,
    @Nullable Endpoint copyFrom,
    RefreshSettings refresh) {

  /** The name of a pipeline that was given none. */
  public static final String DEFAULT_NAME = "cdc2iceberg";

  /** A server, and how connections to it are made. */
  public record Endpoint(SourceAddress address, ConnectionSettings connection) {}

  /** A source without a replica. */
  public SourceSettings(
      String pipeline,
      SourceAddress address,
      ConnectionSettings connection,
      List<String> tables,
      List<String> exclude,
      InsertOnlyTables insertOnly,
      String slot,
      String publication) {
    this(
        pipeline,
        address,
        connection,
        tables,
        exclude,
        insertOnly,
        slot,
        publication,
        List.of(),
        false,
        null,
        RefreshSettings.NONE);
  }

  /** Whether the globs leave the table in. */
  public boolean chooses(TableName table) {
    return (tables.isEmpty() || new TablePatterns(tables).matches(table))
        && !new TablePatterns(exclude).matches(table);
  }

  /** These settings for the replica that copies and {@code verify} read. It has none of its own. */
  public Optional<SourceSettings> replica() {
    return Optional.ofNullable(copyFrom)
        .map(
            replica ->
                new SourceSettings(
                    pipeline,
                    replica.address(),
                    replica.connection(),
                    tables,
                    exclude,
                    insertOnly,
                    slot,
                    publication,
                    List.of(),
                    generatedColumns,
                    null,
                    RefreshSettings.NONE));
  }
}
