package dev.cdc2iceberg.source.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.RowText;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source.Purpose;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.data.Values;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Events shaped as Debezium's docs describe those of SQL Server, Oracle and MongoDB. */
class EventsTest {
  private static final TableName NAME = new TableName("dbo", "t");

  private final FeedOutput out =
      new FeedOutput(
          new FeedSource() {
            @Override
            public List<Finding> check(Purpose purpose) {
              return List.of();
            }

            @Override
            public ChangeStream follow(Position from, List<FollowedTable> tables) {
              throw new UnsupportedOperationException();
            }

            @Override
            public void interrupt() {}

            @Override
            public void close() {}

            @Override
            public boolean rereads() {
              return false;
            }

            @Override
            public Position rewind(Position from, Set<TableName> known, List<Position> resumed) {
              return from;
            }

            @Override
            public String howToCopy(TableName table) {
              return "Copy it.";
            }
          },
          Map.of(),
          FeedPosition.START,
          List.of());
  private final TableFeed table = out.table("t", NAME);
  private List<Column> columns;
  private long sentAt;

  /**
   * Takes names and values in turn; a value is a String, an Integer, a Long, a Struct or a
   * SchemaAndValue.
   */
  private static Struct struct(Object... fields) {
    SchemaBuilder schema = SchemaBuilder.struct().optional();
    List<Object> values = new ArrayList<>();
    for (int at = 0; at < fields.length; at += 2) {
      Object value = fields[at + 1];
      SchemaAndValue typed =
          value instanceof SchemaAndValue given
              ? given
              : new SchemaAndValue(
                  value instanceof Struct inner ? inner.schema() : Values.inferSchema(value),
                  value);
      schema.field((String) fields[at], typed.schema());
      values.add(typed.value());
    }
    Struct struct = new Struct(schema.build());
    struct.schema().fields().forEach(field -> struct.put(field, values.get(field.index())));
    return struct;
  }

  private static SchemaAndValue time(String name, Object value) {
    return new SchemaAndValue(
        SchemaBuilder.type(Values.inferSchema(value).type())
            .name("io.debezium.time." + name)
            .build(),
        value);
  }

  private static SchemaAndValue decimal(int precision, String value) {
    BigDecimal number = new BigDecimal(value);
    return new SchemaAndValue(
        Decimal.builder(number.scale())
            .parameter("connect.decimal.precision", "" + precision)
            .build(),
        number);
  }

  private static Struct sqlServer(int lsn) {
    String text = "00000027:%08x:0005".formatted(lsn);
    return struct(
        "connector",
        "sqlserver",
        "ts_ms",
        1L,
        "db",
        "shop",
        "schema",
        "dbo",
        "table",
        "t",
        "commit_lsn",
        text,
        "change_lsn",
        text,
        "event_serial_no",
        1L);
  }

  private static Struct oracle(int commit) {
    return struct(
        "connector",
        "oracle",
        "ts_ms",
        1L,
        "schema",
        "dbo",
        "table",
        "t",
        "commit_scn",
        "" + commit,
        "txId",
        "0a");
  }

  private List<String> accept(Struct key, Struct source, String op, Object after) {
    table.acceptFlagged(
        new ChangeEvent(
            key, struct("after", after, "source", source, "op", op, "ts_ms", ++sentAt), false),
        Partitions.ONE);
    List<String> texts = new ArrayList<>();
    for (Change change : out.drain()) {
      if (change instanceof Change.CopyBegin begin) {
        columns = begin.start().table().rowSchema().columns();
      } else if (change instanceof Change.Insert insert) {
        texts.add(RowText.describe(columns, insert.row()));
        insert.badValues().forEach(bad -> texts.add("bad " + bad.original()));
      } else if (change instanceof Change.Update update) {
        texts.add("update " + RowText.describe(columns, update.row()));
      } else if (change instanceof Change.Delete delete) {
        texts.add("delete " + RowText.describe(columns.subList(0, 1), delete.key()));
      } else if (change instanceof Change.Stop stop) {
        texts.add(stop.message());
      }
    }
    return texts;
  }

  static Stream<Arguments> values() {
    Schema scaled =
        SchemaBuilder.struct()
            .name("io.debezium.data.VariableScaleDecimal")
            .field("scale", Schema.INT32_SCHEMA)
            .field("value", Schema.BYTES_SCHEMA)
            .build();
    return Stream.of(
        Arguments.of(
            decimal(19, "-922337203685477.5808"), "decimal(19,4)", "-922337203685477.5808"),
        Arguments.of(decimal(5, "12E+2"), "decimal(7,0)", "1200"),
        Arguments.of(decimal(65, "1.5"), "string", "1.5"),
        Arguments.of(
            new SchemaAndValue(Decimal.schema(0), new BigDecimal("18446744073709551615")),
            "decimal(38,0)",
            "18446744073709551615"),
        Arguments.of(
            new Struct(scaled).put("scale", 40).put("value", new byte[] {-1}),
            "string",
            "-0." + "0".repeat(39) + "1"),
        Arguments.of(time("Date", -719_162), "date", "0001-01-01"),
        Arguments.of(time("Timestamp", -1L), "timestamp", "1969-12-31T23:59:59.999"),
        Arguments.of(time("MicroTimestamp", 1L), "timestamp", "1970-01-01T00:00:00.000001"),
        Arguments.of(
            time("NanoTimestamp", 1_529_507_596_945_104_100L),
            "string",
            "2018-06-20T15:13:16.9451041"),
        Arguments.of(
            time("ZonedTimestamp", "2018-06-20T15:13:16.9451041+02:00"),
            "string",
            "2018-06-20T15:13:16.9451041+02:00"),
        Arguments.of(time("Time", 1), "string", "00:00:00.001"),
        Arguments.of(time("MicroTime", -3_020_399_000_000L), "string", "-838:59:59"),
        Arguments.of(time("NanoTime", 86_399_999_999_900L), "string", "23:59:59.9999999"),
        Arguments.of(new SchemaAndValue(Time.SCHEMA, new Date(1500)), "string", "00:00:01.5"),
        Arguments.of(
            new SchemaAndValue(Timestamp.SCHEMA, new Date(-1)),
            "timestamp",
            "1969-12-31T23:59:59.999"),
        Arguments.of(
            new SchemaAndValue(SchemaBuilder.int32().optional().defaultValue(7).build(), null),
            "int",
            "NULL"),
        Arguments.of(
            struct(
                "n",
                decimal(30, "0.000000010"),
                "day",
                time("Date", 1),
                "in",
                struct("s", "\"", "b", new byte[] {1})),
            "string",
            "{\"n\":0.000000010,\"day\":\"1970-01-02\",\"in\":{\"s\":\"\\\"\",\"b\":\"AQ==\"}}"));
  }

  @ParameterizedTest
  @MethodSource("values")
  void keepsEveryDigit(Object value, String type, String text) {
    assertThat(accept(null, sqlServer(1), "c", struct("v", value))).containsExactly("v=" + text);
    assertThat(columns.get(0).type()).hasToString(type);
  }

  @Test
  void aNumberBeyondItsSchemaIsABadValue() {
    assertThat(accept(null, sqlServer(1), "c", struct("v", decimal(2, "100"))))
        .containsExactly("v=NULL", "bad 100");
  }

  @Test
  void skipsWhatSqlServersConnectorSendsAgain() {
    List<Integer> taken =
        Stream.of(9, 10, 26, 10, 26, 27)
            .filter(lsn -> !accept(null, sqlServer(lsn), "c", struct("v", 1)).isEmpty())
            .toList();

    assertThat(taken).containsExactly(9, 10, 26, 27);
  }

  @Test
  void countsOraclesEqualRowsOfOneCommitAcrossRestarts() {
    Random random = new Random(1);
    List<Integer> commits = random.ints(3000, 0, 600).sorted().boxed().toList();
    int taken = 0;
    for (int next = 0, reached = 0; next < commits.size(); next++) {
      if (random.nextInt(20) == 0) {
        next = commits.indexOf(commits.get(Math.max(0, next - random.nextInt(12))));
        sentAt += 5000;
      }
      taken += accept(null, oracle(commits.get(next)), "c", struct("v", next % 2)).size();
      reached = Math.max(reached, next + 1);
      assertThat(taken).isEqualTo(reached);
    }
  }

  @Test
  void leavesOraclesUnavailableLobUnchanged() {
    Struct row =
        struct("id", 1, "lob", "__debezium_unavailable_value".getBytes(StandardCharsets.UTF_8));

    assertThat(accept(struct("id", 1), oracle(1), "u", row))
        .containsExactly("update id=1, lob=(unchanged)");
  }

  @Test
  void keepsMongoDbsDocumentsAsJson() {
    Struct key = struct("id", "{\"$oid\": \"5d\"}");
    IntFunction<Struct> source =
        ord ->
            struct(
                "connector", "mongodb", "ts_ms", 1000L, "db", "dbo", "collection", "t", "ord", ord);
    SchemaAndValue none = new SchemaAndValue(Schema.OPTIONAL_STRING_SCHEMA, null);

    assertThat(accept(key, source.apply(1), "c", "{\"n\": 1}"))
        .containsExactly("_id={\"$oid\": \"5d\"}, document={\"n\": 1}");
    assertThat(accept(key, source.apply(2), "d", none))
        .containsExactly("delete _id={\"$oid\": \"5d\"}");
    assertThatThrownBy(() -> accept(key, source.apply(3), "u", none))
        .hasMessageContaining("capture.mode");
  }

  @Test
  void refusesAKeylessTableOfAConnectorWhoseRepeatsItCannotTell() {
    Struct source = struct("connector", "other", "db", "dbo", "table", "t");

    assertThat(accept(null, source, "c", struct("v", 1)))
        .singleElement()
        .asString()
        .contains("message.key.columns");
  }
}
