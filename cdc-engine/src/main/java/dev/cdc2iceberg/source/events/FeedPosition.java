package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.util.Json;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far a feed has been read: the progress of each table, by its topic or name, and a stock
 * connector's state. Positions are numbered, across runs, in the order that the pipeline passed
 * them.
 */
public final class FeedPosition implements Position {
  public static final FeedPosition START =
      new FeedPosition(0, null, Map.of(), null, ConnectorState.NONE);

  /** The JSON names are part of the state's format. */
  private record Stored(
      @JsonProperty("number") long number,
      @JsonProperty("scope") @Nullable String scope,
      @JsonProperty(value = "tables", required = true) Map<String, TableProgress> tables,
      @JsonProperty("offsets") @Nullable List<ConnectorState.StoredOffset> offsets,
      @JsonProperty("history") @Nullable String history) {}

  /** The progress since {@link #base}, latest first, so that a transaction copies no map. */
  private record Recent(String key, TableProgress progress, @Nullable Recent earlier, int length) {}

  private final long number;

  /** The one key that it keeps, if it is a single table's position. */
  private final @Nullable String scope;

  private final Map<String, TableProgress> base;
  private final @Nullable Recent recent;
  private final ConnectorState connector;

  private FeedPosition(
      long number,
      @Nullable String scope,
      Map<String, TableProgress> base,
      @Nullable Recent recent,
      ConnectorState connector) {
    this.number = number;
    this.scope = scope;
    this.base = base;
    this.recent = recent;
    this.connector = connector;
  }

  static FeedPosition read(String text) {
    Stored stored = parse(text, Stored.class);
    return new FeedPosition(
        stored.number(),
        stored.scope(),
        stored.tables(),
        null,
        ConnectorState.read(stored.offsets(), stored.history()));
  }

  static <T> T parse(String text, Class<T> type) {
    return Json.readIfWhole(text, type)
        .orElseThrow(
            () ->
                Failure.user(
                    "This pipeline was started with another kind of source. Give the new one another name, and other tables."));
  }

  public ConnectorState connector() {
    return connector;
  }

  /** Returns a new map of the tables' progress. */
  public Map<String, TableProgress> tables() {
    Map<String, TableProgress> tables = new TreeMap<>();
    for (Recent each = recent; each != null; each = each.earlier()) {
      tables.putIfAbsent(each.key(), each.progress());
    }
    base.forEach(tables::putIfAbsent);
    return tables;
  }

  /** The same position, with other progress of its tables. */
  public FeedPosition with(Map<String, TableProgress> tables) {
    return new FeedPosition(number, scope, Map.copyOf(tables), null, connector);
  }

  /**
   * Takes in the progress of the tables that a run committed before it could save this position.
   */
  public FeedPosition including(List<FollowedTable> followed) {
    Map<String, TableProgress> tables = tables();
    long last = number;
    for (FollowedTable table : followed) {
      FeedPosition own = (FeedPosition) table.position();
      if (own.number > number) {
        tables.putAll(own.tables());
        last = Math.max(last, own.number);
      }
    }
    return new FeedPosition(last, null, tables, null, connector);
  }

  FeedPosition next(Collection<TableFeed> changed, ConnectorState state) {
    Recent latest = recent;
    for (TableFeed table : changed) {
      latest =
          new Recent(
              table.key(), table.progress(), latest, latest == null ? 1 : latest.length() + 1);
    }
    FeedPosition next = new FeedPosition(number + 1, null, base, latest, state);
    return latest != null && latest.length() > 2 * base.size() + 16
        ? next.with(next.tables())
        : next;
  }

  /** The position of one table. */
  FeedPosition only(String key) {
    Recent each = recent;
    while (each != null && !each.key().equals(key)) {
      each = each.earlier();
    }
    TableProgress progress = each != null ? each.progress() : base.get(key);
    return new FeedPosition(
        number, key, progress == null ? Map.of() : Map.of(key, progress), null, connector);
  }

  @Override
  public boolean reached(Position other) {
    return number >= ((FeedPosition) other).number;
  }

  @Override
  public boolean includes(String transaction, Position start) {
    return !start.reached(this);
  }

  @Override
  public Position advancedTo(Position cut) {
    return reached(cut) ? this : scope == null ? cut : ((FeedPosition) cut).only(scope);
  }

  @Override
  public String server() {
    return "";
  }

  @Override
  public String text() {
    return Json.write(new Stored(number, scope, tables(), connector.storedOffsets(), null));
  }

  @Override
  public String fullText() {
    return Json.write(
        new Stored(number, scope, tables(), connector.storedOffsets(), connector.storedHistory()));
  }
}
