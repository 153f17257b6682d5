package dev.cdc2iceberg.tests.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.Kind;
import dev.cdc2iceberg.tests.harness.PipelineTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A copy reads values in their binary form and the stream in their text, and both must agree. */
class BinaryCopyTest extends PipelineTest {
  private static final String ROWS =
      """
      SELECT setseed(0.17);
      INSERT INTO t SELECT n, r * 32767, r * 2147483647, r * 9e18, r > 0, r * 10 ^ (n % 70 - 35), r * 10 ^ (n % 600 - 300),
        r * 10 ^ (n % 19) * 0.999, r * 0.999 / 10 ^ (n % 18), r * 10 ^ (n % 8) * 0.999, r * 9e6, r / 1001,
        date '2000-01-01' + (r * 2400000)::int, timestamp '2000-01-01' + r * interval '6000 years',
        timestamptz '2000-01-01' + r * interval '1 year', md5(n::text)::uuid, jsonb_build_object('n', r), ' [1, 1.0]',
        'é' || n, decode(md5(n::text), 'hex'), 'calm', ('10.0.0.' || n % 256)::inet, ROW(NULL, NULL)::pair
      FROM (SELECT n, (random() * 2 - 1)::numeric AS r FROM generate_series(1, 3000) n) numbers;
      INSERT INTO t (id) VALUES (0);
      INSERT INTO t (id, f4, f8, cents, day, at, zoned) VALUES
        (-1, 'NaN', 'NaN', 'NaN', 'infinity', 'infinity', 'infinity'),
        (-2, '-0', '-Infinity', 0, '-infinity', '-infinity', '-infinity'),
        (-3, 1e-45, 5e-324, 10000, '5874897-12-31', '294276-12-31 23:59:59.5', '294247-01-10 00:00:00+00'),
        (-4, 0, 0, -0.01, '4713-01-01 BC', '294247-01-09 23:59:59.999999', '4713-01-01 BC')
      """;

  BinaryCopyTest() {
    super(Kind.POSTGRES);
  }

  @Test
  void givesTheSameRowsAndDeadLettersAsTheStream() {
    pipeline.sql(
        """
        CREATE TYPE mood AS ENUM ('calm'); CREATE TYPE pair AS (a int, b int);
        CREATE TABLE t (id int PRIMARY KEY, i2 smallint, i4 int, i8 bigint, flag boolean, f4 real, f8 float8,
          whole numeric(18,0), fraction numeric(18,18), cents numeric(10,2), round numeric(5,-3), tiny numeric(4,7),
          day date, at timestamp, zoned timestamptz, token uuid, doc jsonb, raw json, padded char(8), bytes bytea,
          mood mood, host inet, pair pair)""");
    pipeline.catchUp();
    pipeline.sql(ROWS);
    pipeline.catchUp();
    List<String> streamed = pipeline.rows("t");
    List<String> letters = pipeline.deadLetters();

    pipeline.engine().snapshot(List.of(), false);

    assertThat(streamed).hasSize(3005);
    assertThat(letters).hasSize(9);
    assertThat(pipeline.rows("t")).isEqualTo(streamed);
    assertThat(pipeline.deadLetters()).isEqualTo(letters);
  }
}
