package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Backfill and catch-up of several shapes of table, beside PostgreSQL's own tools. */
class PostgresBench {
  @TempDir Path folder;

  private record Times(Timing backfill, Timing catchUp) {}

  /** About 10 KB that do not compress away. */
  static final String LARGE_VALUE =
      "(SELECT string_agg(md5((n * 1000 + k)::text), '') FROM generate_series(1, 320) k)";

  private Times measure(
      String name,
      Orders orders,
      int rounds,
      Orders.Round round,
      double backfillBar,
      double catchUpBar)
      throws Exception {
    try (Server server = Orders.server()) {
      Database database = server.newDatabase();
      orders.load(database);
      database.execute("CHECKPOINT");
      String[] psql = {"psql", database.url(), "-Xc", "COPY orders TO STDOUT"};
      double copy =
          Math.min(
              Timing.of(database, folder, psql).seconds(),
              Timing.of(database, folder, psql).seconds());
      Ours ours = Ours.create(database, folder, "rows_" + orders.rows(), "");
      Timing backfill = ours.backfill();
      Results.report("Backfill, " + name, backfill, "COPY", copy, backfillBar);

      double drain =
          Baselines.drain(database, folder, () -> orders.churn(database, rounds, round, ""));
      Timing catchUp = ours.catchUp();
      Results.report("Catch-up, " + name, catchUp, "pg_recvlogical", drain, catchUpBar);
      ours.verify();
      return new Times(backfill, catchUp);
    }
  }

  @Test
  void tenTimesTheSize() throws Exception {
    Times small = measure("3 M orders", Orders.PLAIN, 1000, Orders.LARGE, 2, 1.4);
    Times large =
        measure(
            "30 M orders", Orders.PLAIN.sized("orders", 30_000_000), 1000, Orders.LARGE, 2, 2.8);
    Results.report(
        "Scale: backfill of 30 M",
        large.backfill(),
        "ten of 3 M",
        10 * small.backfill().seconds(),
        1.2);
    Results.report(
        "Scale: catch-up on 30 M", large.catchUp(), "on 3 M", small.catchUp().seconds(), 2);
  }

  @Test
  void textKey() throws Exception {
    measure(
        "random text key",
        new Orders("orders", 3_000_000, "text", "md5((-n)::text)", Map.of()),
        1000,
        Orders.LARGE,
        3,
        2);
  }

  @Test
  void wide() throws Exception {
    Map<String, String> more = new LinkedHashMap<>();
    for (int column = 0; column < 62; column++) {
      more.put("i" + column + " int", "n * " + (column + 1) + " % 1000003");
      more.put("t" + column + " text", "'v' || n % " + (column * column * 50 + 7));
      more.put("d" + column + " numeric(10,2)", "n % 99991 / 100.0 + " + column);
    }
    measure(
        "200 columns", new Orders("orders", 400_000, "bigint", "n", more), 200, Orders.LARGE, 3, 2);
  }

  @Test
  void largeValues() throws Exception {
    measure(
        "10 KB values",
        new Orders("orders", 100_000, "bigint", "n", Map.of("body text", LARGE_VALUE)),
        100,
        Orders.LARGE,
        3,
        2);
  }

  @Test
  void smallTransactions() throws Exception {
    measure("transactions of 3 rows", Orders.PLAIN, 333_333, new Orders.Round(1, 1, 1), 3, 2);
  }
}
