package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a commit at the source to its cut in Iceberg, at 10,000 random updates a second. */
class LatencyBench {
  private static final int SECONDS = 60;
  private static final int TRANSACTIONS_PER_SECOND = 100;
  private static final int UPDATES = 100;

  @Test
  void whileCompactingAndBesideACopy(@TempDir Path folder) throws Exception {
    try (Server server = Orders.server()) {
      Database database = server.newDatabase();
      Orders.PLAIN.load(database);
      database.execute(
          "CREATE SCHEMA staging; CREATE TABLE staging.other AS TABLE orders; ALTER TABLE staging.other ADD PRIMARY KEY (id)");
      Ours ours =
          Ours.create(
              database, folder, "latency", "commit.interval = 1s\nsource.tables = [\"public.*\"]");
      ours.backfill();
      database.execute("CHECKPOINT");
      try (Running daemon = new Running(ours)) {
        Instant start = Instant.now();
        database.execute("UPDATE orders SET amount = 0 WHERE id = 1");
        daemon.cutAfter(start);

        Instant end = Instant.now().plusSeconds(SECONDS);
        double alone = p99(daemon, write(database, () -> Instant.now().isAfter(end)));
        assertThat(daemon.count("Compacted")).isPositive();
        Results.report("Latency, p99", daemon.timing(alone), "the goal", 2.5, 1);

        database.execute("ALTER TABLE staging.other SET SCHEMA public");
        double beside = p99(daemon, write(database, () -> daemon.count("Copied public.other") > 0));
        Results.report("Latency, p99 beside a new copy", beside, "s", "without", alone, 2);
      }
      ours.catchUp();
      ours.verify();
    }
  }

  private static double p99(Running daemon, List<Instant> commits) {
    daemon.cutAfter(commits.get(commits.size() - 1));
    long[] millis =
        commits.stream()
            .mapToLong(
                at ->
                    Duration.between(at, daemon.cuts.ceilingEntry(at).getValue().seen()).toMillis())
            .sorted()
            .toArray();
    return millis[millis.length * 99 / 100] / 1e3;
  }

  /** Returns the time just before each commit. */
  private static List<Instant> write(Database database, BooleanSupplier done) throws SQLException {
    List<Instant> commits = new ArrayList<>();
    Random random = new Random(1);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      long start = System.nanoTime();
      for (long n = 0; !done.getAsBoolean(); n++) {
        LockSupport.parkNanos(
            start + n * 1_000_000_000 / TRANSACTIONS_PER_SECOND - System.nanoTime());
        statement.execute(
            random
                .longs(UPDATES, 1, Orders.PLAIN.rows() + 1)
                .mapToObj(Long::toString)
                .collect(
                    Collectors.joining(
                        ",", "UPDATE orders SET amount = amount + 1 WHERE id IN (", ")")));
        commits.add(Instant.now());
        connection.commit();
      }
    }
    return commits;
  }
}
