package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlConnections;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlQuoting;
import dev.cdc2iceberg.source.mysql.position.BinlogPosition;
import dev.cdc2iceberg.source.mysql.position.MySqlServer;
import dev.cdc2iceberg.util.Waits;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts transactions on several connections that all see the same rows, and finds the position
 * that those rows belong to. It tries the ways that disturb the source least first.
 */
final class SnapshotStarter {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotStarter.class);
  private static final int QUIET_TRIES = 10;
  private static final int TABLE_TRIES = 3;
  private static final Duration QUERY_PATIENCE = Duration.ofMillis(500);

  /** The tables that the transactions are good for, and their position. */
  record Started(List<TableName> tables, BinlogPosition position) {}

  private final MySqlConnections connections;
  private final Session admin;
  private final MySqlServer server;
  private final SnapshotConnections readers;
  private final Function<Session, BinlogPosition> shownBy;
  private final Spares spares;
  private boolean denied;

  /**
   * Starts nothing yet.
   *
   * @param shownBy what a reader's snapshot shows, which only MariaDB can tell
   */
  SnapshotStarter(
      Endpoint endpoint, SnapshotConnections readers, Function<Session, BinlogPosition> shownBy) {
    this.connections = endpoint.connections();
    this.admin = endpoint.session();
    this.server = endpoint.server();
    this.spares = endpoint.spares();
    this.readers = readers;
    this.shownBy = shownBy;
  }

  /**
   * Empty if it covers no table.
   *
   * @param postponed takes the tables that cannot be covered yet
   */
  Optional<Started> start(List<TableName> tables, Map<TableName, String> postponed) {
    Optional<BinlogPosition> position = betweenCommits();
    if (position.isPresent()) {
      return Optional.of(new Started(tables, position.get()));
    }
    Optional<Session> spare = spares.lockers.take();
    Session lock = spare.orElseGet(connections::session);
    boolean keep = false;
    try {
      if (spare.isEmpty()) {
        lock.execute("SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 5");
      }
      position =
          spare.isEmpty() && noLongQuery()
              ? locked(lock, "FLUSH TABLES WITH READ LOCK")
              : Optional.empty();
      if (position.isPresent()) {
        return Optional.of(new Started(tables, position.get()));
      }
      boolean neverGlobal = denied || spare.isPresent();
      Optional<Started> started = oneTable(lock, tables, postponed);
      keep = neverGlobal && started.isPresent() && started.get().tables().size() < tables.size();
      return started;
    } finally {
      if (keep) {
        spares.lockers.keep(lock);
        readers.reuse();
      } else {
        lock.close();
      }
    }
  }

  private Optional<Started> oneTable(
      Session lock, List<TableName> tables, Map<TableName, String> postponed) {
    // Managed services grant no global lock. Locking several tables at once could deadlock with the
    // application, which the server would settle by failing the application's transaction.
    for (TableName table : tables.subList(0, Math.min(TABLE_TRIES, tables.size()))) {
      Optional<BinlogPosition> position =
          locked(lock, "LOCK TABLES " + MySqlQuoting.name(table) + " READ");
      if (position.isPresent()) {
        return Optional.of(new Started(List.of(table), position.get()));
      }
      if (server.mariadb()) {
        // One reader needs no lock to agree with itself.
        readers.keepOne();
        return betweenCommits().map(found -> new Started(tables, found));
      }
      postponed.put(table, whyNot(table));
    }
    return Optional.empty();
  }

  private String whyNot(TableName table) {
    if (!denied) {
      return "%s cannot be read yet. A long transaction is writing to it, or it is locked. It is read once that ends."
          .formatted(table);
    }
    String why =
        "%s cannot be read consistently while the server takes writes. GRANT RELOAD or LOCK TABLES to the user."
            .formatted(table);
    if (!server.hasGtids()) {
      throw Failure.user(why);
    }
    return why;
  }

  /**
   * Starts the transactions without a lock, which works if nothing commits meanwhile. MySQL can
   * show that only with GTIDs.
   */
  private Optional<BinlogPosition> betweenCommits() {
    for (int tries = 0; tries < QUIET_TRIES && server.hasGtids(); tries++) {
      if (server.mariadb()) {
        readers.begin();
        List<BinlogPosition> shown = readers.sessions().stream().map(shownBy).distinct().toList();
        if (shown.size() == 1) {
          return Optional.of(shown.get(0));
        }
      } else {
        BinlogPosition before = server.end();
        boolean noneCommitting = admin.text("SELECT @@global.gtid_owned").isEmpty();
        readers.begin();
        if (noneCommitting && before.equals(server.end())) {
          return Optional.of(before);
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Whether no long query is running. FLUSH TABLES WITH READ LOCK would wait for it, and block that
   * table's writers even after timing out.
   */
  private boolean noLongQuery() {
    Set<TableName> busy = new HashSet<>(inUse());
    return Waits.until(
        QUERY_PATIENCE,
        () -> {
          busy.retainAll(inUse());
          return busy.isEmpty();
        });
  }

  private List<TableName> inUse() {
    return admin.list(
        "SHOW OPEN TABLES WHERE In_use > 0",
        row -> new TableName(row.getString(1), row.getString(2)));
  }

  /**
   * Waits a second at most for the lock, and holds it only while the transactions start. The server
   * frees it by itself if we go silent.
   */
  private Optional<BinlogPosition> locked(Session lock, String statement) {
    try {
      lock.execute(statement);
    } catch (Failure refused) {
      LOG.debug("{} failed: {}", statement, refused.getMessage());
      denied = refused.kind() == Failure.Kind.USER;
      // A flush that timed out may have kept its lock.
      lock.execute("UNLOCK TABLES");
      return Optional.empty();
    }
    readers.begin();
    BinlogPosition position =
        server.mariadb() ? shownBy.apply(readers.sessions().get(0)) : server.end();
    // Fails if the lock was lost meanwhile.
    lock.execute("UNLOCK TABLES");
    return Optional.of(position);
  }
}
