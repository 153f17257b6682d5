package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Features at one and at ten times the size of their job. */
class GrowthBench {
  private static final int ROWS = 200_000;
  private static final int TENANTS = 20;

  @TempDir Path folder;

  private interface Job {
    Timing run(Database database, int scale) throws Exception;
  }

  private void measure(String work, double bar, Job job) throws Exception {
    try (Server server = Orders.server()) {
      double small = job.run(server.newDatabase(), 1).seconds();
      Results.report(
          "Tenfold: " + work, job.run(server.newDatabase(), 10), "at one tenth", small, bar);
    }
  }

  private Ours copied(Database database, String settings) throws Exception {
    Ours ours = Ours.create(database, folder, database.name(), settings);
    ours.backfill();
    return ours;
  }

  private static void load(Database database, int scale, String partitioning) {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, note text) %s; INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, %d) n"
            .formatted(partitioning, ROWS * scale));
  }

  private static Timing applied(Ours ours, String change) throws Exception {
    ours.database().execute(change);
    Timing timing = ours.catchUp();
    ours.verify();
    return timing;
  }

  @Test
  void defaultFilledIn() throws Exception {
    measure(
        "a default filled in",
        10,
        (database, scale) -> {
          load(database, scale, "");
          return applied(copied(database, ""), "ALTER TABLE t ADD done boolean DEFAULT false");
        });
  }

  @Test
  void droppedPartition() throws Exception {
    measure(
        "a dropped partition",
        10,
        (database, scale) -> {
          load(
              database,
              scale,
              "PARTITION BY RANGE (id); CREATE TABLE old PARTITION OF t FOR VALUES FROM (0) TO (%d); CREATE TABLE new PARTITION OF t FOR VALUES FROM (%1$d) TO (MAXVALUE)"
                  .formatted(ROWS * scale / 4));
          return applied(copied(database, ""), "DROP TABLE old");
        });
  }

  @Test
  void mergedTenants() throws Exception {
    measure(
        "merged tenants' backfill",
        10,
        (database, scale) -> {
          for (int tenant = 0; tenant < TENANTS * scale; tenant++) {
            database.execute(
                "CREATE SCHEMA s%d; CREATE TABLE s%1$d.t (id int PRIMARY KEY, note text); INSERT INTO s%1$d.t SELECT n, md5(n::text) FROM generate_series(1, %d) n"
                    .formatted(tenant, ROWS / TENANTS));
          }
          Ours ours =
              Ours.create(
                  database,
                  folder,
                  database.name(),
                  "tables.\"s*.t\" { merge = true, name = \"all.t\" }");
          Timing timing = ours.backfill();
          ours.verify();
          return timing;
        });
  }

  @Test
  void audit() throws Exception {
    measure(
        "a pass of the audit",
        10,
        (database, scale) -> {
          load(database, scale, "");
          Ours ours =
              copied(database, "commit.interval = 1s\naudit { interval = 1s, max-percent = 100 }");
          long start = System.nanoTime();
          try (Running daemon = new Running(ours)) {
            daemon.await(() -> daemon.count("audited") > 0);
            return daemon.timing((System.nanoTime() - start) / 1e9);
          }
        });
  }

  /** Its job is the same at either size. */
  @Test
  void show() throws Exception {
    measure(
        "show",
        1.5,
        (database, scale) -> {
          load(database, scale, "");
          return copied(database, "").run("show", "public.t");
        });
  }
}
