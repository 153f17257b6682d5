package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Project;
import dev.cdc2iceberg.testkit.Server;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MariaDbBench {
  private static final int ROUNDS = 1000;

  @Test
  void backfillAndCatchUp(@TempDir Path folder) throws IOException, InterruptedException {
    try (Server server = server()) {
      Database database = server.newDatabase();
      play(database, "orders");
      String[] client =
          Baselines.mariadb(
              database, "mariadb", "--quick", "-e", "SELECT * FROM orders", database.name());
      double select =
          Math.min(
              Timing.of(database, folder, client).seconds(),
              Timing.of(database, folder, client).seconds());
      Ours ours = Ours.create(database, folder, "bench", "");
      Results.report("MariaDB backfill", ours.backfill(), "mariadb --quick", select, 2);

      Timing.of(database, folder, stock(database, 0));
      play(database, "churn");
      double stock = Timing.of(database, folder, stock(database, ROUNDS * 1000)).seconds();
      Results.report("MariaDB catch-up", ours.catchUp(), "stock Debezium", stock, 0.7);
      ours.verify();
    }
  }

  static Server server() {
    return Server.start(Kind.MARIADB, "innodb_buffer_pool_size=2G", "innodb_log_file_size=2G");
  }

  private static void play(Database database, String script) throws IOException {
    try (InputStream in = MariaDbBench.class.getResourceAsStream("/" + script + ".mariadb.sql")) {
      database.execute(
          new String(in.readAllBytes(), StandardCharsets.UTF_8)
              .replace(":rows", "" + Orders.PLAIN.rows())
              .replace(":rounds", "" + ROUNDS));
    }
  }

  private static String[] stock(Database database, int changes) {
    return new String[] {
      Project.JAVA,
      "-cp",
      System.getProperty("java.class.path"),
      StockDebezium.class.getName(),
      database.server().host(),
      "" + database.server().port(),
      database.user(),
      database.name(),
      "" + changes
    };
  }
}
