package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.jdbc.AbortableSession;
import dev.cdc2iceberg.source.mysql.position.BinlogPosition;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * What one snapshot leaves for the next. Without the global lock each table needs a snapshot, and
 * opening its connections anew would take longer than reading a small table. Safe from any thread.
 */
public final class Spares implements AutoCloseable {
  private static final long KEPT_MILLIS = 1000;

  final Shelf<SnapshotConnection> readers = new Shelf<>(SnapshotConnection::close);
  final Shelf<AbortableSession> monitors = new Shelf<>(AbortableSession::close);

  /** Sessions that hold no lock, and could not take the global one. */
  final Shelf<Session> lockers = new Shelf<>(Session::close);

  final Shelf<BinlogPosition> anchored = new Shelf<>(position -> {});

  /** Idle things of one kind, each of which is discarded unless it is taken soon. */
  static final class Shelf<T> {
    private final Queue<AtomicReference<T>> kept = new ConcurrentLinkedQueue<>();
    private final Consumer<T> discard;

    private Shelf(Consumer<T> discard) {
      this.discard = discard;
    }

    void keep(T spare) {
      AtomicReference<T> entry = new AtomicReference<>(spare);
      kept.add(entry);
      CompletableFuture.delayedExecutor(KEPT_MILLIS, TimeUnit.MILLISECONDS)
          .execute(
              () -> {
                if (kept.remove(entry)) {
                  discard.accept(spare);
                }
              });
    }

    Optional<T> take() {
      return Optional.ofNullable(kept.poll()).map(AtomicReference::get);
    }

    private void clear() {
      for (Optional<T> spare = take(); spare.isPresent(); spare = take()) {
        discard.accept(spare.get());
      }
    }
  }

  @Override
  public void close() {
    List.of(readers, monitors, lockers).forEach(Shelf::clear);
  }
}
