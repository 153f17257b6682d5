package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shapes of real schemas, beside the databases' own dump and log tools. */
class WorkloadsBench {
  private static final int RESIDENT_MEGABYTES = 1024;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "POSTGRES, many-tables, 3.0, 2.0, 3.5",
    "POSTGRES, documents, 1.0, 3.0, 1.5",
    "POSTGRES, orders, 1.1, 0.9, 1.05",
    "POSTGRES, bank, 1.6, 0.55, 0.8",
    "MARIADB, many-tables, 3.0, 2.0, 3.5",
    "MARIADB, documents, 1.0, 3.0, 1.5"
  })
  void besideTheirOwnTools(
      Kind kind, String workload, double backfillBar, double catchUpBar, double cpuBar)
      throws Exception {
    boolean postgres = kind == Kind.POSTGRES;
    String name = workload + (postgres ? "" : " on MariaDB") + ": ";
    try (Server server = postgres ? Orders.server() : MariaDbBench.server()) {
      Database database = server.newDatabase();
      load(database, workload);
      double dump = Baselines.dump(database, folder);
      Ours ours = Ours.create(database, folder, "ours", "");
      Timing backfill = ours.backfill();
      Ours unbounded = Ours.create(database, folder, "unbounded", "");
      long resident =
          postgres ? unbounded.runWithDefaultHeap("snapshot", "--create-slot").peakMegabytes() : 0;
      double drain = Baselines.drain(database, folder, () -> churn(database, workload));
      Timing catchUp = ours.catchUp();

      Results.report(
          name + "backfill", backfill, postgres ? "pg_dump" : "mariadb-dump", dump, backfillBar);
      Results.report(
          name + "catch-up",
          catchUp,
          postgres ? "pg_recvlogical" : "mariadb-binlog",
          drain,
          catchUpBar);
      Results.report(
          name + "CPU of both",
          backfill.cpuSeconds() + catchUp.cpuSeconds(),
          "s",
          "both baselines",
          dump + drain,
          cpuBar);
      Results.report(name + "verify", ours.verify(), "the backfill", backfill.seconds(), 1.2);
      if (postgres) {
        Results.report(
            name + "resident without JAVA_OPTS",
            Math.max(
                resident,
                unbounded.runWithDefaultHeap("replicate", "--until-caught-up").peakMegabytes()),
            "MB",
            "the goal",
            RESIDENT_MEGABYTES,
            1);
      }
    }
  }

  private static void load(Database database, String workload) {
    if (workload.equals("orders")) {
      Orders.PLAIN.load(database);
    } else {
      play(database, workload + "/load");
    }
    if (database.server().kind() == Kind.POSTGRES) {
      database.execute("VACUUM ANALYZE; CHECKPOINT");
    }
  }

  private static void churn(Database database, String workload) {
    if (workload.equals("orders")) {
      Orders.PLAIN.churn(database, 1000, Orders.LARGE, "");
    } else {
      play(database, workload + "/churn");
    }
  }

  private static void play(Database database, String script) {
    String kind = database.server().kind().name().toLowerCase(Locale.ROOT);
    try (InputStream in =
        WorkloadsBench.class.getResourceAsStream("/workloads/" + script + "." + kind + ".sql")) {
      database.execute(new String(in.readAllBytes(), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
