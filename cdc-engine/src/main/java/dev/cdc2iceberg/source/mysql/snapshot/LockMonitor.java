package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.catalog.MySqlCatalog;
import dev.cdc2iceberg.source.mysql.jdbc.AbortableSession;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlQuoting;
import dev.cdc2iceberg.util.ThreadPools;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Ends the reads whose metadata lock another session waits for.
 *
 * <p>Listing the waiters takes privileges, so it probes with a query that would queue behind them.
 * A reader is then killed from here, which a user may do to its own sessions, because the reader
 * itself may be stuck in its sink or far behind the server.
 */
final class LockMonitor {
  private static final long PROBE_MILLIS = 200;
  private static final long CLOSE_SECONDS = 2;

  /** What KILL says of a session that has ended, or is ending. */
  private static final Set<Integer> GONE = Set.of(1094, 1095);

  private static final int TABLES_PER_PROBE = 500;

  private final AbortableSession own;
  private final boolean mariadb;
  private final Set<SnapshotConnection> readers = ConcurrentHashMap.newKeySet();
  private final Set<TableName> interrupted = ConcurrentHashMap.newKeySet();
  private final Queue<Long> doomed = new ConcurrentLinkedQueue<>();
  private final Thread thread = ThreadPools.daemon("lock-monitor", this::run);

  /** What takes the session once the monitor has ended; null while it watches. */
  private volatile @Nullable Consumer<AbortableSession> successor;

  private volatile @Nullable RuntimeException failure;

  /** Takes ownership of an open session. */
  LockMonitor(AbortableSession own, boolean mariadb) {
    this.own = own;
    this.mariadb = mariadb;
    thread.start();
  }

  /** Takes the tables' metadata locks, or fails as busy within half a second. */
  static void lock(Session session, boolean mariadb, List<TableName> tables) {
    try {
      select(
          session,
          mariadb
              ? "SET STATEMENT lock_wait_timeout = 0 FOR SELECT "
              : "SELECT /*+ MAX_EXECUTION_TIME(500) */ ",
          tables);
    } catch (Failure e) {
      // Any write locks a table without transactions for a moment, which is worth waiting for.
      if (!mariadb
          || !e.isBusy()
          || tables.size() > 1
          || MySqlCatalog.transactional(session, tables.get(0))) {
        throw e;
      }
      select(session, "SET STATEMENT max_statement_time = 0.5 FOR SELECT ", tables);
    }
  }

  private static void select(Session session, String head, List<TableName> tables) {
    session.execute(
        tables.stream()
            .map(table -> "(SELECT 1 FROM %s LIMIT 0)".formatted(MySqlQuoting.name(table)))
            .collect(Collectors.joining(", ", head, "")));
  }

  /** For short queries outside the readers' transactions. */
  Session session() {
    return own.session();
  }

  void watch(SnapshotConnection reader) {
    readers.add(reader);
  }

  void interrupt(TableName table) {
    interrupted.add(table);
    LockSupport.unpark(thread);
  }

  boolean interrupted(TableName table) {
    return interrupted.contains(table);
  }

  /** Ends a reader on both sides, as a proxy may keep the server's side open. Never blocks. */
  void kill(SnapshotConnection reader) {
    if (reader.kill()) {
      doomed.add(reader.id());
    }
    LockSupport.unpark(thread);
  }

  /** Throws what ended the monitor, if anything did. Nothing may be read unwatched. */
  void requireAlive() {
    RuntimeException cause = failure;
    if (cause != null) {
      throw cause;
    }
  }

  private void run() {
    try {
      while (successor == null) {
        kill(reader -> reader.killIfReading(interrupted));
        List<TableName> locked =
            readers.stream().flatMap(reader -> reader.locked().stream()).distinct().toList();
        // Only MariaDB's probe fails at once, so that the search for the table is quick.
        int batch = mariadb ? TABLES_PER_PROBE : 1;
        for (int from = 0; from < locked.size(); from += batch) {
          giveWay(locked.subList(from, Math.min(from + batch, locked.size())));
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PROBE_MILLIS));
      }
      killDoomed();
      Objects.requireNonNull(successor).accept(own);
    } catch (RuntimeException e) {
      failure = e;
      readers.forEach(SnapshotConnection::kill);
      own.close();
    }
  }

  private void giveWay(List<TableName> tables) {
    if (!awaited(tables)) {
      return;
    }
    if (tables.size() == 1) {
      kill(reader -> reader.killIfHolding(tables.get(0)));
    } else {
      giveWay(tables.subList(0, tables.size() / 2));
      giveWay(tables.subList(tables.size() / 2, tables.size()));
    }
  }

  private void kill(Predicate<SnapshotConnection> killed) {
    readers.stream().filter(killed).forEach(reader -> doomed.add(reader.id()));
    killDoomed();
  }

  private boolean awaited(List<TableName> tables) {
    try {
      lock(own.session(), mariadb, tables);
      return false;
    } catch (Failure e) {
      // A table's own trouble, such as a revoked grant, is for its next read to report.
      if (e.isBusy() || e.kind() == Failure.Kind.USER) {
        return true;
      }
      throw e;
    }
  }

  private void killDoomed() {
    for (Long id = doomed.poll(); id != null; id = doomed.poll()) {
      String kill = "KILL CONNECTION " + id;
      own.session()
          .use(
              connection -> {
                try (Statement statement = connection.createStatement()) {
                  return statement.execute(kill);
                } catch (SQLException e) {
                  if (!GONE.contains(e.getErrorCode())) {
                    throw e;
                  }
                  return false;
                }
              });
    }
  }

  /**
   * Ends once the readers that were killed are gone from the server, and then gives its session
   * away. Never blocks.
   */
  void close(Consumer<AbortableSession> next) {
    successor = next;
    LockSupport.unpark(thread);
    CompletableFuture.delayedExecutor(CLOSE_SECONDS, TimeUnit.SECONDS)
        .execute(
            () -> {
              if (thread.isAlive()) {
                own.abort();
              }
            });
  }
}
