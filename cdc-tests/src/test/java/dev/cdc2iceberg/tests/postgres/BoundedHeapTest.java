package dev.cdc2iceberg.tests.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.GcsServer;
import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.testkit.Warehouse;
import dev.cdc2iceberg.tests.harness.Launched;
import dev.cdc2iceberg.tests.harness.PipelineTest;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The heap grows neither with the tables that change at once nor with the number of huge rows. */
class BoundedHeapTest extends PipelineTest {
  BoundedHeapTest() {
    super(Kind.POSTGRES);
  }

  private void run(String... command) {
    try (Launched process =
        pipeline.launchWithHeap(
            "160m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=/tmp/dev/h.hprof -Xlog:gc+classhisto*=trace:file=/tmp/dev/histo.log",
            command)) {
      process.exits(0);
    }
  }

  private void onEachTable(String sql) {
    IntStream.rangeClosed(1, 16).forEach(table -> pipeline.sql(sql.replace("$t", "t" + table)));
  }

  @Test
  void readsBackUnchangedValuesOfSixteenTablesInOneCommit() {
    pipeline.sql(
        "CREATE TABLE t0 AS SELECT g AS id, string_agg(md5(g || '.' || i), '') AS doc FROM generate_series(1, 2400) g, generate_series(1, 156) i GROUP BY g");
    onEachTable(
        "CREATE TABLE $t (id int PRIMARY KEY, n int, doc text); ALTER TABLE $t ALTER doc SET STORAGE EXTERNAL; INSERT INTO $t SELECT id, 0, doc FROM t0");
    pipeline.sql("DROP TABLE t0");
    run("replicate", "--until-caught-up");
    String copy = pipeline.copyId("t16");
    onEachTable("UPDATE $t SET n = 1");
    run("replicate", "--until-caught-up");
    assertThat(pipeline.copyId("t16")).isEqualTo(copy);
    run("verify");
  }

  @Test
  void commitsManyTablesAtOnceToAFarStoreWhoseStreamsHaveLargeBuffers() {
    try (GcsServer gcs = new GcsServer()) {
      pipeline.configure(Warehouse.gcs(gcs).hocon() + "iceberg.catalog.type = hadoop");
      List<String> tables = IntStream.range(0, 56).mapToObj(table -> "t" + table).toList();
      tables.forEach(
          table ->
              pipeline.sql("CREATE TABLE %s (id int PRIMARY KEY, noise bytea)".formatted(table)));
      run("replicate", "--until-caught-up");
      pipeline.sql(
          "INSERT INTO t0 SELECT g, string_agg(sha512((g * 100 + i)::text::bytea), '') FROM generate_series(1, 100) g, generate_series(1, 45) i GROUP BY g");
      tables.stream()
          .skip(1)
          .forEach(table -> pipeline.sql("INSERT INTO %s TABLE t0".formatted(table)));

      gcs.delay(Duration.ofMillis(300));
      run("replicate", "--until-caught-up");
      gcs.delay(Duration.ZERO);
      pipeline.assertMirrored("t55");
    }
  }

  @Test
  void streamsAndReadsBackManyRowsOfHalfTheLimit() {
    pipeline.sql(
        "CREATE TABLE t (id int PRIMARY KEY, n int, doc text); ALTER TABLE t ALTER doc SET STORAGE EXTERNAL");
    run("replicate", "--until-caught-up");
    String copy = pipeline.copyId("t");
    pipeline.sql(
        "INSERT INTO t SELECT g, 0, repeat((SELECT string_agg(md5(i::text), '') FROM generate_series(1, 31250) i), 2 + g * 7 % 15) FROM generate_series(1, 16) g; UPDATE t SET n = 1");
    run("replicate", "--until-caught-up");
    assertThat(pipeline.copyId("t")).isEqualTo(copy);
    run("verify");
  }
}
