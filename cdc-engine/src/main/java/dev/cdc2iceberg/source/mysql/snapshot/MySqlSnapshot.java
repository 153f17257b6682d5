package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.KeyAccess;
import dev.cdc2iceberg.source.Part;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.source.mysql.catalog.MySqlCatalog;
import dev.cdc2iceberg.source.mysql.catalog.MySqlTable;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlQuoting;
import dev.cdc2iceberg.source.mysql.position.BinlogPosition;
import dev.cdc2iceberg.source.mysql.position.MySqlServer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A few connections whose transactions see the same rows, on the primary or on its replica. */
public final class MySqlSnapshot implements SourceSnapshot {
  private final Endpoint primary;

  /** Where the rows are read. */
  private final Endpoint origin;

  private final SnapshotConnections readers;
  private final Map<TableName, MySqlTable> definitions = new HashMap<>();
  private final Map<TableName, Size> sizes = new HashMap<>();
  private final List<TableName> tables = new ArrayList<>();
  private final Map<TableName, String> postponed = new TreeMap<>();

  /** The tables whose partitions on the replica say nothing of the primary's. */
  private final Set<TableName> partitionedOtherwise = new HashSet<>();

  private final Set<TableName> unisolated = new HashSet<>();

  /** Whether the log will reconcile the reads of a table without transactions. */
  private final boolean replayed;

  private Position.@Nullable Timed position;

  /**
   * Takes the snapshot.
   *
   * @param passed for a {@link Source#sample}; else null
   */
  public MySqlSnapshot(
      Endpoint primary,
      @Nullable Replica replica,
      List<TableName> names,
      int count,
      Source.Purpose purpose,
      @Nullable Position passed) {
    this.primary = primary;
    this.replayed = purpose == Source.Purpose.STREAM;
    this.origin = replica == null ? primary : replica.endpoint();
    this.readers = new SnapshotConnections(origin, count);
    try {
      if (replica != null) {
        openOn(replica, names);
      } else if (passed == null || !sampleWithoutLock(names, passed)) {
        openOnPrimary(names, purpose);
      }
    } catch (RuntimeException e) {
      readers.close();
      throw e;
    }
  }

  /**
   * MySQL counts a GTID as executed only once its transaction is visible. MariaDB needs no lock.
   */
  private boolean sampleWithoutLock(List<TableName> names, Position passed) {
    MySqlServer server = primary.server();
    if (server.mariadb() || !server.hasGtids() || ((BinlogPosition) passed).gtids() == null) {
      return false;
    }
    if (server.end().reached(passed)) {
      describe(names);
      readers.begin();
      cover(names, server.end(), server.time());
    } else {
      postpone(names, "A transaction is in the binlog but not committed.");
    }
    return true;
  }

  private void openOnPrimary(List<TableName> names, Source.Purpose purpose) {
    MySqlServer server = primary.server();
    // MySQL's snapshots start only while no commit on their tables is under way.
    if (purpose == Source.Purpose.STREAM
        && server.mariadb()
        && server.logs()
        && !server.awaitCommits()) {
      postpone(
          names,
          "A transaction is in the binlog but not committed. Check that a semi-synchronous replica answers.");
      return;
    }
    describe(names);
    if (!server.logs()) {
      readers.keepOne();
      readers.begin();
      cover(names, new BinlogPosition(server.identity(), "none.0", 0, null, null), server.time());
      return;
    }
    new SnapshotStarter(primary, readers, server::shownBy)
        .start(names, postponed)
        .ifPresent(
            started ->
                cover(
                    started.tables(),
                    anchored(server.completed(started.position())),
                    server.time()));
  }

  private void openOn(Replica replica, List<TableName> names) {
    Instant time = primary.server().time();
    BinlogPosition goal = replica.catchUp().orElse(null);
    if (goal == null) {
      postpone(
          names,
          "The replica of copy.url is behind the primary. Check that it replicates, or remove copy.url.");
      return;
    }
    describe(names);
    SnapshotStarter.Started started =
        new SnapshotStarter(origin, readers, replica::shownBy).start(names, postponed).orElse(null);
    if (started == null) {
      return;
    }
    replica.lockedBySnapshots().ifPresent(readers::noteLock);
    BinlogPosition shown = replica.onPrimary(started.position(), goal).orElse(null);
    if (shown == null) {
      postpone(
          started.tables(),
          "The GTIDs of copy.url's server match no position in the primary's binlog. Check that it replicates only the primary, in its order, or remove copy.url.");
      return;
    }
    MySqlCatalog catalog = primary.catalog();
    List<TableName> alike = new ArrayList<>();
    for (TableName name : started.tables()) {
      if (unchanged(catalog, name)) {
        alike.add(name);
      } else if (unchanged(catalog, name, table -> table.with(null))) {
        alike.add(name);
        partitionedOtherwise.add(name);
      } else {
        postpone(
            List.of(name),
            "The replica of copy.url lacks it or defines it differently. If that lasts, repair the replica, or remove copy.url.");
      }
    }
    cover(alike, anchored(shown), time);
  }

  private BinlogPosition anchored(BinlogPosition position) {
    Spares.Shelf<BinlogPosition> shelf = primary.spares().anchored;
    BinlogPosition anchored =
        shelf
            .take()
            .filter(
                last -> last.file().equals(position.file()) && last.offset() <= position.offset())
            .map(BinlogPosition::anchor)
            .map(position::anchored)
            .orElseGet(() -> primary.history().anchored(position));
    if (readers.reusable()) {
      shelf.keep(anchored);
    }
    return anchored;
  }

  /** Definitions are read first and confirmed last, since transactions do not cover the catalog. */
  private void describe(List<TableName> names) {
    MySqlCatalog catalog = origin.catalog();
    names.forEach(
        name -> catalog.describe(name).ifPresent(found -> definitions.put(name, found.table())));
  }

  private void cover(List<TableName> names, BinlogPosition at, Instant time) {
    position = new Position.Timed(at, time);
    MySqlCatalog now = origin.catalog();
    for (TableName name : names) {
      try {
        if (!unchanged(now, name)) {
          throw Failure.busy("It was altered as the snapshot was taken.");
        }
        if (definitions.containsKey(name)) {
          MySqlCatalog.Listing listing = now.listing(name).orElseThrow();
          if (!listing.transactional()) {
            unisolated.add(name);
          }
          sizes.put(name, listing.view() ? listing.size() : estimate(name, listing.size()));
        }
        tables.add(name);
      } catch (Failure e) {
        if (e.isBusy()) {
          postpone(List.of(name), e.getMessage());
        } else if (e.kind() == Failure.Kind.USER) {
          // It concerns this table alone, whose read reports it.
          sizes.put(name, new Size(0, 0));
          tables.add(name);
        } else {
          throw e;
        }
      }
    }
  }

  private boolean unchanged(MySqlCatalog catalog, TableName name) {
    return unchanged(catalog, name, UnaryOperator.identity());
  }

  private boolean unchanged(MySqlCatalog catalog, TableName name, UnaryOperator<MySqlTable> view) {
    return catalog
        .describe(name)
        .map(MySqlCatalog.Described::table)
        .map(view)
        .equals(Optional.ofNullable(definitions.get(name)).map(view));
  }

  private void postpone(List<TableName> names, String why) {
    names.forEach(
        name ->
            postponed.put(
                name, SnapshotConnections.unreadable(name, Failure.busy(why)).getMessage()));
  }

  /** The server's estimate can be a day old, and the optimizer's is not. */
  private Size estimate(TableName name, Size listed) {
    long rows = estimateRows(name, Chunk.WHOLE);
    long rowBytes =
        listed.rows() > 0
            ? listed.bytes() / listed.rows()
            : 16L * definition(name).columns().list().size();
    return new Size(rows, Math.max(listed.bytes(), rows * rowBytes));
  }

  private long estimateRows(TableName name, Chunk chunk) {
    LockMonitor.lock(origin.session(), origin.server().mariadb(), List.of(name));
    return origin
        .session()
        .one(
            "EXPLAIN FORMAT=TRADITIONAL SELECT * FROM "
                + MySqlQuoting.name(name)
                + chunk.whereClause(),
            row -> row.getLong("rows"));
  }

  @Override
  public List<TableName> tables() {
    return Collections.unmodifiableList(tables);
  }

  @Override
  public Map<TableName, String> postponed() {
    return Collections.unmodifiableMap(postponed);
  }

  @Override
  public Position.Timed position(TableName table) {
    return Objects.requireNonNull(position);
  }

  @Override
  public Optional<SourceTable> table(TableName name) {
    if (postponed.containsKey(name)) {
      throw Failure.busy(postponed.get(name));
    }
    return Optional.ofNullable(definitions.get(name))
        .map(table -> partitionedOtherwise.contains(name) ? table.with(null) : table);
  }

  private MySqlTable definition(TableName name) {
    return Objects.requireNonNull(definitions.get(name));
  }

  @Override
  public Size size(TableName name) {
    return Objects.requireNonNull(sizes.get(name));
  }

  @Override
  public Size size(TableName name, Part part) {
    Size whole = size(name);
    long rows =
        estimateRows(name, new Chunk(PartCondition.of(definition(name), part.rows()), false));
    return new Size(rows, rows * (whole.bytes() / Math.max(1, whole.rows())));
  }

  @Override
  public List<Chunk> split(TableName name, int chunks, boolean byKey) {
    return split(name, "", size(name), chunks, byKey);
  }

  @Override
  public List<Chunk> split(TableName name, Part part, int chunks, boolean byKey) {
    String within = PartCondition.of(definition(name), part.rows());
    return split(name, within, size(name, part), chunks, byKey);
  }

  private List<Chunk> split(TableName name, String within, Size size, int chunks, boolean byKey) {
    MySqlTable table = definition(name);
    if (chunks == 1 || table.key().isEmpty() || (!isolates(name) && !replayed)) {
      return List.of(new Chunk(within, byKey));
    }
    try {
      return new ChunkSplitter(origin.session(), origin.server().mariadb(), table, within)
          .split(size.rows(), chunks, byKey, () -> readers.interrupted(name));
    } catch (Failure e) {
      throw e.isBusy() || !unchanged(origin.catalog(), name)
          ? SnapshotConnections.unreadable(name, e)
          : e;
    }
  }

  @Override
  public Optional<KeyAccess> keyAccess(TableName name) {
    return MySqlKeyAccess.of(origin.session(), definition(name));
  }

  @Override
  public Optional<Chunk> read(TableName name, Chunk chunk, RowSink rows) {
    return readers.read(definition(name), chunk, PartCondition.checked(chunk, rows), replayed);
  }

  @Override
  public boolean isolates(TableName table) {
    return !unisolated.contains(table);
  }

  @Override
  public void interrupt(TableName table) {
    readers.interrupt(table);
  }

  @Override
  public void close() {
    readers.close();
  }
}
