package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.report.LogReport;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * What every source of Debezium's events has in common: no catalog, no snapshots, and its
 * positions.
 */
public abstract class FeedSource implements Source, Source.Log, EventFeed {
  private Function<SourceTable, RowHash> hashes = table -> Objects::hash;

  @Override
  public void hashWith(Function<SourceTable, RowHash> given) {
    hashes = given;
  }

  RowHash hash(SourceTable table) {
    return hashes.apply(table);
  }

  @Override
  public Selection select(Purpose purpose) {
    return new Selection(List.of(), List.of(), List.of());
  }

  @Override
  public List<FollowedTable> current(List<TableName> tables) {
    return List.of();
  }

  @Override
  public SourceSnapshot snapshot(List<TableName> tables, int readers, Purpose purpose) {
    throw new UnsupportedOperationException("A feed's copies come through its stream");
  }

  @Override
  public SourceTable table(String text) {
    return EventTable.read(text);
  }

  @Override
  public Optional<EventFeed> feed() {
    return Optional.of(this);
  }

  @Override
  public Log log() {
    return this;
  }

  @Override
  public boolean available() {
    return true;
  }

  /** Before the first event that is still there. */
  @Override
  public Position start() {
    return FeedPosition.START;
  }

  @Override
  public Position end() {
    throw new UnsupportedOperationException("Only a stream numbers a feed's positions");
  }

  /** It cannot tell, so only the state folder and the owner's epoch keep two processes apart. */
  @Override
  public boolean inUse() {
    return false;
  }

  @Override
  public Position position(String text) {
    return FeedPosition.read(text);
  }

  /** A gap shows only once the stream runs. */
  @Override
  public Optional<String> gapAfter(Position position) {
    return Optional.empty();
  }

  @Override
  public long bytesAfter(Position position) {
    return 0;
  }

  @Override
  public LogReport report(Position.Timed position) {
    return new LogReport(0, 0, null);
  }
}
