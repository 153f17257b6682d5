package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers the changes of a feed's tables in transactions, and keeps the feed's position. */
public final class FeedOutput {
  private final FeedSource feed;
  private final Placeholder placeholder;
  private final Map<TableName, EventTable> followed = new HashMap<>();
  private final Set<TableFeed> advanced = new LinkedHashSet<>();
  private final List<Change> changes = new ArrayList<>();
  private final Map<String, TableProgress> saved;
  private FeedPosition position;
  private Change.Begin transaction = new Change.Begin("", Instant.now());
  private boolean open;

  /** Takes the connector's settings, and the arguments of {@link Source#follow}. */
  public FeedOutput(
      FeedSource feed, Map<String, String> debezium, Position from, List<FollowedTable> tables) {
    this.feed = feed;
    this.placeholder = new Placeholder(debezium);
    this.position = ((FeedPosition) from).including(tables);
    this.saved = position.tables();
    tables.forEach(table -> followed.put(table.table().name(), (EventTable) table.table()));
  }

  public FeedPosition position() {
    return position;
  }

  /** The progress that the stream began with, by key. */
  public Map<String, TableProgress> saved() {
    return saved;
  }

  /**
   * Opens the table of a key.
   *
   * @param name serves until an event gives the real one
   */
  public TableFeed table(String key, TableName name) {
    TableProgress progress = saved.get(key);
    TableName known = progress == null ? name : progress.table().toName();
    return new TableFeed(this, key, known, progress, progress == null ? null : followed.get(known));
  }

  /** Whether a transaction has changes that are not of this one. */
  public boolean inOther(Change.Begin next) {
    return open && !transaction.equals(next);
  }

  /** Names the transaction of the next changes, unless one has begun. */
  public void begin(Change.Begin next) {
    if (!open) {
      transaction = next;
    }
  }

  void add(Change.OfTable change) {
    if (!open) {
      open = true;
      changes.add(transaction);
    }
    changes.add(change);
  }

  void advance(TableFeed table) {
    advanced.add(table);
  }

  FeedSource feed() {
    return feed;
  }

  Placeholder placeholder() {
    return placeholder;
  }

  /** Ends the transaction, at a position that has all that the tables have read. */
  public void commit(ConnectorState state) {
    if (open || !advanced.isEmpty() || !state.equals(position.connector())) {
      position = position.next(advanced, state);
      advanced.clear();
      commitInPlace();
    }
  }

  /** Ends the transaction without moving the position, as nothing of it may be committed yet. */
  public void commitInPlace() {
    open = false;
    changes.add(new Change.Commit(new Position.Timed(position, transaction.time())));
  }

  /** Answers a mark, between transactions. The feed has nothing older than now. */
  public void mark(String token) {
    changes.add(new Change.Mark(token));
    transaction = new Change.Begin("", Instant.now());
    commitInPlace();
  }

  public List<Change> drain() {
    List<Change> drained = List.copyOf(changes);
    changes.clear();
    return drained;
  }
}
