package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.cli.config.Flags;
import dev.cdc2iceberg.cli.config.SettingsReader;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.registry.Sources;
import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Orders;
import dev.cdc2iceberg.testkit.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the number of a source's tables costs. */
class CatalogBench {
  private static final int SURVEYS = 7;

  @TempDir Path folder;

  @Test
  void survey() throws Exception {
    try (Server server = Orders.server()) {
      double large = surveyMillis(server, 5000);
      Results.report(
          "Survey of 5,000 tables", large, "ms", "of 500", surveyMillis(server, 500), 12);
    }
  }

  /** The fastest of several, in this process, with rules that each table is matched against. */
  private double surveyMillis(Server server, int tables) throws IOException {
    Database database = server.newDatabase();
    new SmallTables(tables, 1).load(database);
    database.execute("ANALYZE");
    Ours ours =
        Ours.create(
            database,
            folder,
            "survey" + tables,
            "source.exclude = [\"*.tmp_*\"]\ncolumns.exclude = [\"*_secret\", \"na*\"]\ntables.\"public.t1*\".mode = history");
    long fastest = Long.MAX_VALUE;
    try (Source source =
        Sources.of(
            new SettingsReader(new Flags("pipeline.conf", null, null), ours.folder(), Map.of())
                .settings())) {
      for (int round = 0; round < SURVEYS; round++) {
        long start = System.nanoTime();
        assertThat(source.select(Source.Purpose.STREAM).accepted()).hasSize(tables);
        fastest = Math.min(fastest, System.nanoTime() - start);
      }
    }
    return fastest / 1e6;
  }

  /** Without GTIDs every snapshot needs a lock, as it does on a server that is never idle. */
  @Test
  void mySqlWithoutTheGlobalLock() throws Exception {
    try (Server server = Server.start(Kind.MYSQL, "gtid_mode=OFF")) {
      Database database = server.newDatabase();
      new SmallTables(400, 100).load(database);
      Ours with = Ours.create(database, folder, "locking", "");
      double copy = with.run("snapshot").seconds();
      double verify = with.verify().seconds();

      database.execute("REVOKE RELOAD ON *.* FROM " + database.user());
      Ours without = Ours.create(database, folder, "managed", "");
      Results.report(
          "MySQL, 400 tables, no global lock: copy", without.run("snapshot"), "with it", copy, 2);
      Results.report(
          "MySQL, 400 tables, no global lock: verify", without.verify(), "with it", verify, 2);
    }
  }
}
