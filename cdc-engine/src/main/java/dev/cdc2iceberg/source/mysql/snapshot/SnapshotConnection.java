package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.jdbc.AbortableSession;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A connection that reads chunks, and the metadata locks that it holds. Safe from any thread. */
final class SnapshotConnection {
  private final AbortableSession connection;
  private final long id;
  private final Set<TableName> locked = new HashSet<>();

  /** The table that it is reading, if an interrupt may end that read. */
  private @Nullable TableName interruptible;

  private volatile boolean killed;
  private boolean used;

  SnapshotConnection(AbortableSession connection, long id) {
    this.connection = connection;
    this.id = id;
  }

  Session session() {
    return connection.session();
  }

  /** The server's id of the connection. */
  long id() {
    return id;
  }

  synchronized Set<TableName> locked() {
    return Set.copyOf(locked);
  }

  synchronized void noteLock(TableName table) {
    locked.add(table);
  }

  synchronized void startRead(TableName table, boolean mayInterrupt) {
    locked.add(table);
    interruptible = mayInterrupt ? table : null;
  }

  synchronized void endRead(TableName table, boolean keepsLock) {
    interruptible = null;
    if (!keepsLock) {
      locked.remove(table);
    }
  }

  /** True at the first call only. */
  synchronized boolean takeFirstRead() {
    boolean first = !used;
    used = true;
    return first;
  }

  boolean killed() {
    return killed;
  }

  /** Closes the socket, and returns whether it was open. */
  synchronized boolean kill() {
    boolean alive = !killed;
    killed = true;
    locked.clear();
    if (alive) {
      connection.abort();
    }
    return alive;
  }

  /** Ends its transaction, and hands its connection on to a new reader. Empty if that is lost. */
  Optional<SnapshotConnection> recycle() {
    try {
      session().execute("ROLLBACK");
    } catch (Failure lost) {
      return Optional.empty();
    }
    synchronized (this) {
      boolean alive = !killed;
      killed = true;
      return alive ? Optional.of(new SnapshotConnection(connection, id)) : Optional.empty();
    }
  }

  synchronized boolean killIfHolding(TableName table) {
    return locked.contains(table) && kill();
  }

  synchronized boolean killIfReading(Set<TableName> tables) {
    return interruptible != null && tables.contains(interruptible) && kill();
  }

  /** Only for the thread that is using the connection. */
  void close() {
    connection.close();
  }
}
