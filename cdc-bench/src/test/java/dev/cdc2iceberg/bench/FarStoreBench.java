package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.GcsServer;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.RestCatalog;
import dev.cdc2iceberg.testkit.Server;
import dev.cdc2iceberg.testkit.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts of many changed tables, where each request to the store or the catalog takes 100 ms. */
class FarStoreBench {
  private static final SmallTables TABLES = new SmallTables(200, 1000);
  private static final Duration DELAY = Duration.ofMillis(100);
  private static final String CATALOGS_TOKEN = "catalogs-token";
  private static final int CUTS = 3;

  @ParameterizedTest
  @ValueSource(strings = {"hadoop", "rest"})
  void cutOf200Tables(String type, @TempDir Path folder) throws Exception {
    try (Server server = Orders.server();
        GcsServer gcs = new GcsServer()) {
      Warehouse warehouse = Warehouse.gcs(gcs);
      // The catalog is next to the store.
      gcs.accept(CATALOGS_TOKEN);
      Map<String, String> near = new HashMap<>(warehouse.properties());
      near.put("gcs.oauth2.token", CATALOGS_TOKEN);
      try (RestCatalog rest = new RestCatalog(new Warehouse(warehouse.uri(), near))) {
        Database database = server.newDatabase();
        TABLES.load(database);
        String catalog = type.equals("rest") ? rest.hocon() : "iceberg.catalog.type = hadoop\n";
        Ours ours =
            Ours.create(
                database,
                folder,
                "far",
                warehouse.hocon()
                    + catalog
                    + "commit.interval = 1s\nmaintenance.automatic = false");
        ours.backfill();
        gcs.delay(DELAY);
        rest.delay(DELAY);
        LongSupplier requests =
            () ->
                gcs.requests()
                    + rest.log().lines().filter(line -> line.matches("[A-Z]+ /v1.*")).count();
        try (Running daemon = new Running(ours)) {
          measure("Cut of 200 tables, " + type, daemon, database, requests);
        }
        gcs.delay(Duration.ZERO);
        ours.verify();
      }
    }
  }

  /** The first cut of a run lists every table's files, and the second builds their key indexes. */
  private static void measure(String work, Running daemon, Database database, LongSupplier requests)
      throws IOException {
    Results.report(work + ", a run's first", cut(daemon, database, 0), "s", "the goal", 5, 1);
    cut(daemon, database, 1);
    long before = requests.getAsLong();
    double seconds = 0;
    for (int round = 2; round < 2 + CUTS; round++) {
      seconds += cut(daemon, database, round) / CUTS;
    }
    Results.report(work, seconds, "s", "the goal", 5, 1);
    System.out.printf(
        "%s: %.1f requests for each table and cut%n",
        work, (double) (requests.getAsLong() - before) / CUTS / TABLES.count());
  }

  private static double cut(Running daemon, Database database, int round) {
    Instant start = Instant.now();
    TABLES.change(database, round);
    Running.Cut cut = daemon.cutAfter(start);
    assertThat(cut.tables()).isEqualTo(TABLES.count());
    return cut.took().toMillis() / 1e3;
  }
}
