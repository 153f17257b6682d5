package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Many tables of a few rows, in SQL that every database takes. */
record SmallTables(int count, int rows) {
  void load(Database database) {
    String values =
        IntStream.rangeClosed(1, rows)
            .mapToObj(id -> "(%d, 0, 'name %1$d')".formatted(id))
            .collect(Collectors.joining(", "));
    database.execute(
        "CREATE TABLE t1 (id int PRIMARY KEY, n int, name text); INSERT INTO t1 VALUES " + values);
    database.execute(
        each(
            2,
            "CREATE TABLE t%d (id int PRIMARY KEY, n int, name text); INSERT INTO t%1$d SELECT * FROM t1;"));
  }

  /** Changes a few rows of each in one transaction. */
  void change(Database database, int round) {
    database.execute(
        "BEGIN;"
            + each(1, "UPDATE t%d SET n = n + 1 WHERE mod(id, 100) = " + round + ";")
            + "COMMIT");
  }

  private String each(int first, String statements) {
    return IntStream.rangeClosed(first, count)
        .mapToObj(statements::formatted)
        .collect(Collectors.joining());
  }
}
