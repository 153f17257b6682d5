package dev.cdc2iceberg.tests.feeds;

import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.tests.harness.Pipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Tables with and without a key, and random writes and schema changes to them, on either database.
 */
final class Shop implements AutoCloseable {
  private final Pipeline pipeline;
  private final AtomicBoolean done = new AtomicBoolean();
  private CompletableFuture<Void> writing = CompletableFuture.completedFuture(null);

  Shop(Pipeline pipeline) {
    this.pipeline = pipeline;
    boolean postgres = pipeline.source().server().kind() == Kind.POSTGRES;
    String rows =
        IntStream.range(0, 2000)
            .mapToObj(n -> "(%d, %d)".formatted(n, n % 7))
            .collect(Collectors.joining(", "));
    pipeline.sql(
        """
        CREATE TABLE orders (id int PRIMARY KEY, n int, price decimal(12,2) DEFAULT 1.50, note text);
        CREATE TABLE clicks (id int, n int);
        CREATE TABLE carts (id int PRIMARY KEY, n int);
        %s
        INSERT INTO orders (id, n) VALUES %s; INSERT INTO clicks VALUES %2$s; INSERT INTO carts VALUES (0, 0), (1, 1)"""
            .formatted(
                postgres
                    ? "ALTER TABLE clicks REPLICA IDENTITY FULL; ALTER TABLE orders ALTER note SET STORAGE EXTERNAL;"
                    : "",
                rows));
  }

  void startWriting() {
    writing = CompletableFuture.runAsync(this::write, task -> new Thread(task, "shop").start());
  }

  private void write() {
    Random random = new Random(18);
    try (Connection connection = pipeline.source().connect();
        Statement statement = connection.createStatement()) {
      for (int round = 10_000; !done.get(); round++) {
        int id = random.nextInt(2000);
        for (String sql :
            List.of(
                "BEGIN",
                "INSERT INTO orders (id, n, price, note) VALUES (%d, 0, NULL, repeat('long %1$d', 400))"
                    .formatted(round),
                "UPDATE orders SET n = n + 1 WHERE id IN (%d, %d)".formatted(id, round - 2),
                "UPDATE orders SET id = -id WHERE id = " + (round - 5),
                "DELETE FROM orders WHERE id = " + random.nextInt(2000),
                "INSERT INTO clicks (id, n) VALUES (%d, 0), (%1$d, 0)".formatted(id),
                "UPDATE clicks SET n = n + 1 WHERE id = " + random.nextInt(2000),
                "DELETE FROM clicks WHERE id = " + random.nextInt(2000),
                "COMMIT",
                round % 23 == 0 ? "TRUNCATE carts" : "SELECT 1",
                "INSERT INTO carts VALUES (%d, 0)".formatted(round))) {
          statement.execute(sql);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(150));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Makes a schema change, and a change that shows it. */
  void migrate(int step) {
    String widen =
        pipeline.source().server().kind() == Kind.POSTGRES
            ? "ALTER n TYPE bigint"
            : "MODIFY n bigint";
    pipeline.sql(
        List.of(
                "ALTER TABLE clicks ADD source int DEFAULT 5; INSERT INTO clicks VALUES (1, 1, NULL)",
                "ALTER TABLE orders "
                    + widen
                    + "; INSERT INTO orders (id, n) VALUES (5000, 5000000000)",
                "ALTER TABLE orders ADD city varchar(20); INSERT INTO orders (id, city) VALUES (5001, 'Tromsø')")
            .get(step));
  }

  /** Stops the writes. */
  @Override
  public void close() {
    done.set(true);
    writing.join();
  }
}
