package dev.cdc2iceberg.tests.feeds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.tests.harness.Daemon;
import dev.cdc2iceberg.tests.harness.PipelineTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Debezium's PostgreSQL connector as it is, in the embedded engine. */
class ConnectorTest extends PipelineTest {
  ConnectorTest() {
    super(Kind.POSTGRES);
    Feeds.runConnector(pipeline);
  }

  @Test
  void mirrorsValuesExactlyAndMovesTheSlot() {
    String values =
        """
        (%d, -32768, 9223372036854775807, 12.34, 123456789012345678901234567890.12345678, 1.005, 0.1, 'NaN', true, '1582-10-10',
         '1969-12-31 23:59:59.999999', '2024-03-10 02:30:00.5+05:45', '23:59:59.5', '\\x00ff', 'ñ 😀', '{1,NULL}',
         '{"n": 9007199254740995}', '00112233-4455-6677-8899-aabbccddeeff', NULL, repeat('long', 3000))""";
    pipeline.sql(
        """
        CREATE TABLE t (id int PRIMARY KEY, i2 smallint, i8 bigint, cents numeric(9,2), wide numeric(38,8), free numeric,
          f4 real, f8 float8, flag boolean, day date, at timestamp, zoned timestamptz, clock time, bytes bytea, word text,
          list int[], doc jsonb, token uuid, defaulted int DEFAULT 7, toasted text);
        ALTER TABLE t ALTER toasted SET STORAGE EXTERNAL;
        CREATE TABLE emptied (id int PRIMARY KEY); INSERT INTO emptied VALUES (1);
        INSERT INTO t VALUES """
            + values.formatted(1));
    pipeline.catchUp();
    pipeline.assertMirrored();

    pipeline.sql(
        "INSERT INTO t VALUES "
            + values.formatted(2)
            + "; UPDATE t SET i2 = 1; UPDATE t SET id = 3 WHERE id = 1; TRUNCATE emptied");
    String written = pipeline.source().value("SELECT pg_current_wal_lsn()");
    pipeline.sql("INSERT INTO t (id, at) VALUES (4, 'infinity')");
    try (Daemon daemon = pipeline.daemon()) {
      daemon.await(pipeline::assertMirrored);
      daemon.await(
          () ->
              assertThat(
                      pipeline
                          .source()
                          .value(
                              "SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = '%s'"
                                  .formatted(written, pipeline.name())))
                  .isEqualTo("t"));
    }
    assertThat(pipeline.deadLetters()).containsExactly("public.t|id=4|at|infinity");
  }

  @Test
  void aTableAppearsWholeAfterAnInterruptedSnapshot() {
    pipeline.configure(
        "mode = append\nsource.debezium { max.batch.size = 20, max.queue.size = 40, poll.interval.ms = 100 }");
    pipeline.sql(
        "CREATE TABLE bag AS SELECT n % 10 AS n FROM generate_series(1, 20000) n; ALTER TABLE bag REPLICA IDENTITY FULL");
    try (Daemon daemon = pipeline.daemon()) {
      daemon.await(() -> assertThat(pipeline.status("bag").state()).isEqualTo(TableState.COPYING));
    }
    assertThat(pipeline.status("bag").metadataLocation()).isNull();

    pipeline.configure("source.debezium { max.batch.size = 2000, max.queue.size = 8000 }");
    pipeline.catchUp();

    assertThat(pipeline.rows("bag")).hasSize(20_000).allMatch(row -> row.contains("|copy|"));
  }

  @Test
  void aStoppedTableLetsOthersGoOnAndSnapshotMendsIt() {
    pipeline.sql(
        """
        CREATE TABLE t (id int PRIMARY KEY, old int); CREATE TABLE other (id int PRIMARY KEY);
        INSERT INTO t VALUES (1, 1); INSERT INTO other VALUES (1)""");
    pipeline.catchUp();
    pipeline.sql(
        "ALTER TABLE t RENAME old TO new; INSERT INTO t VALUES (2, 2); INSERT INTO other VALUES (2)");

    assertRefused(pipeline, "public.t", "rename", "cdc2iceberg snapshot");
    pipeline.assertMirrored("other");

    pipeline.sql("DELETE FROM other");
    pipeline.allowCopy("t", "other");
    assertThat(pipeline.engine().snapshot(List.of(), false).tables()).hasSize(2);
    pipeline.assertMirrored();
  }

  @Test
  void namesWhatKeepsTheConnectorFromStarting() {
    pipeline.configure("source.debezium.database.user = nobody");
    assertRefused(pipeline, "source.debezium");

    pipeline.configure("source.connector = io.debezium.connector.sqlserver.SqlServerConnector");
    assertRefused(pipeline, "SqlServerConnector", "ext folder");
  }
}
