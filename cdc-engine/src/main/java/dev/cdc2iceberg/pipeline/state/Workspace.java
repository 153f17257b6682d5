package dev.cdc2iceberg.pipeline.state;

import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.index.IndexStore;
import dev.cdc2iceberg.iceberg.table.Owner;
import dev.cdc2iceberg.iceberg.write.TableWriter;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.source.Source;
import java.time.InstantSource;
import java.util.function.Supplier;

/**
 * What the owner of a pipeline works with.
 *
 * @param source for the stream; other threads use it only to parse positions and definitions
 * @param sources gives each other user of the source connections of its own
 * @param keepsLog whether the source keeps its log for the pipeline
 */
public record Workspace(
    Settings settings,
    Source source,
    Supplier<Source> sources,
    Lake lake,
    Owner owner,
    IndexStore keys,
    InstantSource clock,
    boolean keepsLog) {
  public Mirror mirror(TableName table) {
    return settings.mirrors().mirror(lake, table);
  }

  public TableName mirrorName(TableName table) {
    return settings.mirrors().nameIn(lake, table);
  }

  public TableWriter writer(Mirror mirror) {
    TableWriter writer = mirror.writer(owner, keys);
    source.feed().ifPresent(feed -> writer.upserting());
    return writer;
  }

  public boolean keepsPast(TableName table) {
    return settings.mirrors().of(table).options().mode().keepsPast();
  }
}
