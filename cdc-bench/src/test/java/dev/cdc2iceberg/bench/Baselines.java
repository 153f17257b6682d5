package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The databases' own tools, writing to nowhere. */
final class Baselines {
  private Baselines() {}

  /** The faster of two dumps of the rows. */
  static double dump(Database database, Path folder) throws IOException, InterruptedException {
    String[] command =
        database.server().kind() == Kind.POSTGRES
            ? new String[] {"pg_dump", "-d", database.url(), "-a", "--no-sync", "-f", "/dev/null"}
            : mariadb(
                database,
                "mariadb-dump",
                "--single-transaction",
                "--no-create-info",
                database.name());
    return Math.min(
        Timing.of(database, folder, command).seconds(),
        Timing.of(database, folder, command).seconds());
  }

  /** Makes the changes, and then times the reading of their log. */
  static double drain(Database database, Path folder, Runnable changes)
      throws IOException, InterruptedException {
    if (database.server().kind() != Kind.POSTGRES) {
      database.execute("FLUSH BINARY LOGS");
      String first = database.query("SHOW MASTER STATUS").get(0).get(0);
      changes.run();
      return Timing.of(
              database,
              folder,
              mariadb(
                  database, "mariadb-binlog", "--read-from-remote-server", "--to-last-log", first))
          .seconds();
    }
    database.execute(
        "CREATE PUBLICATION baseline FOR ALL TABLES; SELECT pg_create_logical_replication_slot('baseline', 'pgoutput')");
    changes.run();
    database.execute("VACUUM; CHECKPOINT");
    return Timing.of(
            database,
            folder,
            "pg_recvlogical",
            "-d",
            database.url(),
            "-S",
            "baseline",
            "--start",
            "-E",
            database.value("SELECT pg_current_wal_lsn()"),
            "-o",
            "proto_version=1",
            "-o",
            "publication_names=baseline",
            "-F",
            "0",
            "-f",
            "/dev/null")
        .seconds();
  }

  static String[] mariadb(Database database, String program, String... arguments) {
    Server server = database.server();
    return Stream.concat(
            Stream.of(
                program,
                "--no-defaults",
                "-h",
                server.host(),
                "-P",
                "" + server.port(),
                "-u",
                database.user()),
            Stream.of(arguments))
        .toArray(String[]::new);
  }
}
