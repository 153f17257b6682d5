package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.catalog.MySqlCatalog;
import dev.cdc2iceberg.source.mysql.catalog.MySqlTable;
import dev.cdc2iceberg.source.mysql.jdbc.AbortableSession;
import dev.cdc2iceberg.source.mysql.position.MySqlServer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Connections that read chunks, each in one transaction. A reader whose metadata lock blocks
 * another session gives way: it is killed, and its snapshot is lost.
 *
 * <p>After each chunk, a rollback to a savepoint releases the table's metadata lock and keeps the
 * snapshot. MariaDB with a binlog keeps the lock all the same, so there a reader gives way for the
 * tables that it has finished too.
 */
public final class SnapshotConnections implements AutoCloseable {
  private final boolean mariadb;
  private final boolean keepsLocks;
  private final LockMonitor monitor;
  private final List<SnapshotConnection> alive = new ArrayList<>();
  private final Deque<SnapshotConnection> idle = new ArrayDeque<>();
  private final Spares spares;
  private boolean closed;
  private boolean reusable;

  public SnapshotConnections(Endpoint endpoint, int count) {
    mariadb = endpoint.server().mariadb();
    keepsLocks = mariadb && endpoint.server().logs();
    spares = endpoint.spares();
    monitor =
        new LockMonitor(spares.monitors.take().orElseGet(() -> openMonitor(endpoint)), mariadb);
    try {
      while (alive.size() < count) {
        SnapshotConnection reader =
            spares
                .readers
                .take()
                .orElseGet(() -> open(endpoint, endpoint.connections().abortable()));
        alive.add(reader);
        idle.add(reader);
        monitor.watch(reader);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private static AbortableSession openMonitor(Endpoint endpoint) {
    AbortableSession monitoring = endpoint.connections().abortable();
    open(endpoint, monitoring);
    // It must outlast an interrupt, to kill the readers.
    endpoint.connections().spare(monitoring);
    return monitoring;
  }

  private static SnapshotConnection open(Endpoint endpoint, AbortableSession opened) {
    MySqlServer server = endpoint.server();
    try {
      Session session = opened.session();
      String identity =
          session.text(server.mariadb() ? "SELECT @@server_id" : "SELECT @@server_uuid");
      if (!identity.equals(server.identity())) {
        throw Failure.outside(
            "Connections to %s reach different servers. Name one server there, not a load balancer."
                .formatted(endpoint.connections().setting()));
      }
      session.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      return new SnapshotConnection(
          opened, session.one("SELECT CONNECTION_ID()", row -> row.getLong(1)));
    } catch (RuntimeException e) {
      opened.close();
      throw e;
    }
  }

  synchronized List<Session> sessions() {
    return alive.stream().map(SnapshotConnection::session).toList();
  }

  /** Starts a transaction on each, in place of any earlier one. */
  public void begin() {
    sessions()
        .forEach(reader -> reader.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
  }

  /** Has the connections kept for the next snapshot, which is about to follow. */
  synchronized void reuse() {
    reusable = true;
  }

  synchronized boolean reusable() {
    return reusable;
  }

  /** Closes all but one, before anything is read. */
  synchronized void keepOne() {
    while (alive.size() > 1) {
      SnapshotConnection spare = idle.removeLast();
      alive.remove(spare);
      spare.close();
    }
  }

  /** Records that every connection holds the table's metadata lock until its transaction ends. */
  synchronized void noteLock(TableName table) {
    alive.forEach(reader -> reader.noteLock(table));
  }

  /**
   * See {@link SourceSnapshot#read}.
   *
   * @param replayed whether a table without transactions may be read in several statements
   */
  public Optional<SourceSnapshot.Chunk> read(
      MySqlTable table, SourceSnapshot.Chunk chunk, SourceSnapshot.RowSink rows, boolean replayed) {
    TableName name = table.name();
    monitor.requireAlive();
    boolean locking = !MySqlCatalog.transactional(monitor.session(), name);
    KeyOrder order =
        chunk.byKey() || (locking && replayed)
            ? KeyOrder.of(monitor.session(), table).orElse(null)
            : null;
    boolean interruptible = !chunk.byKey() || order != null;
    ChunkQuery query = new ChunkQuery(table, chunk, order, locking);
    SnapshotConnection reader = interruptible && monitor.interrupted(name) ? null : take();
    if (reader != null && read(reader, table, query, interruptible, rows)) {
      return Optional.empty();
    }
    monitor.requireAlive();
    if (reader == null && !monitor.interrupted(name)) {
      throw Failure.busy(
          "The read of %s needs a new snapshot, as the last one gave way to another session."
              .formatted(name));
    }
    return Optional.of(
        query
            .rest()
            .orElseThrow(
                () -> Failure.busy("The read of %s gave way to another session.".formatted(name))));
  }

  /** Returns whether all rows were read. */
  private boolean read(
      SnapshotConnection reader,
      MySqlTable table,
      ChunkQuery query,
      boolean interruptible,
      SourceSnapshot.RowSink rows) {
    Session session = reader.session();
    boolean reusable = false;
    try {
      if (reader.takeFirstRead()) {
        // Only once, since a transaction that has read an Aria table can set no savepoint.
        session.execute("SAVEPOINT chunk");
      }
      LockMonitor.lock(session, mariadb, List.of(table.name()));
      reader.startRead(table.name(), interruptible);
      // The lock keeps the columns as they are from here on, and this covers the time before.
      if (!MySqlCatalog.columnsNow(monitor.session(), mariadb, table.name())
          .readsAs(table.columns())) {
        throw Failure.busy("It was altered after the snapshot was taken.");
      }
      reusable = session.use(connection -> query.run(connection, unmasked(rows), reader::killed));
      return reusable;
    } catch (SinkFailure e) {
      throw e.failure;
    } catch (Failure e) {
      if (reader.killed()) {
        return false;
      }
      reusable = e.isBusy() || e.kind() == Failure.Kind.USER;
      throw e.isBusy() ? unreadable(table.name(), e) : e;
    } finally {
      reusable = reusable && unlock(session);
      reader.endRead(table.name(), keepsLocks);
      giveBack(reader, reusable);
    }
  }

  static Failure unreadable(TableName table, Failure busy) {
    return Failure.busy("%s cannot be read yet. %s".formatted(table, busy.getMessage()));
  }

  /** Keeps the sink's failures apart from the connection's. */
  private static SourceSnapshot.RowSink unmasked(SourceSnapshot.RowSink rows) {
    return (row, badValues) -> {
      try {
        rows.accept(row, badValues);
      } catch (Failure e) {
        throw new SinkFailure(e);
      }
    };
  }

  private static final class SinkFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Failure failure;

    SinkFailure(Failure failure) {
      super(failure);
      this.failure = failure;
    }
  }

  /** False if the transaction is gone, and the savepoint with it. */
  private static boolean unlock(Session session) {
    try {
      session.execute("ROLLBACK TO SAVEPOINT chunk");
      return true;
    } catch (Failure lost) {
      return false;
    }
  }

  /** Null if none is left. */
  private synchronized @Nullable SnapshotConnection take() {
    try {
      for (dropKilled(); !closed && idle.isEmpty() && !alive.isEmpty(); dropKilled()) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    if (closed) {
      throw new CancellationException();
    }
    return idle.poll();
  }

  private void dropKilled() {
    for (SnapshotConnection reader : idle.stream().filter(SnapshotConnection::killed).toList()) {
      idle.remove(reader);
      alive.remove(reader);
      reader.close();
    }
  }

  private synchronized void giveBack(SnapshotConnection reader, boolean reusable) {
    if (reusable && !closed) {
      idle.add(reader);
    } else {
      alive.remove(reader);
      monitor.kill(reader);
      reader.close();
    }
    notifyAll();
  }

  /** See {@link SourceSnapshot#interrupt}. */
  void interrupt(TableName table) {
    monitor.interrupt(table);
  }

  boolean interrupted(TableName table) {
    return monitor.interrupted(table);
  }

  @Override
  public synchronized void close() {
    closed = true;
    alive.stream().filter(reader -> !idle.contains(reader)).forEach(monitor::kill);
    for (SnapshotConnection reader : idle) {
      (reusable && !reader.killed() ? reader.recycle() : Optional.<SnapshotConnection>empty())
          .ifPresentOrElse(spares.readers::keep, reader::close);
    }
    monitor.close(reusable ? spares.monitors::keep : AbortableSession::close);
    idle.clear();
    alive.clear();
    notifyAll();
  }
}
