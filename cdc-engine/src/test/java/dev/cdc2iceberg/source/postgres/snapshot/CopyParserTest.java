package dev.cdc2iceberg.source.postgres.snapshot;

import static dev.cdc2iceberg.source.postgres.catalog.TestTables.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import dev.cdc2iceberg.row.Times;
import dev.cdc2iceberg.row.ValueType;
import dev.cdc2iceberg.source.Fuzz;
import dev.cdc2iceberg.source.postgres.catalog.PostgresTable;
import dev.cdc2iceberg.source.postgres.catalog.TestTables;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CopyParserTest {
  private static final String HEADER = "5047434f50590aff0d0a00" + "00000000" + "00000000";
  private static final PostgresTable TEXTS =
      TestTables.table(column(1, "a", TestTables.TEXT), column(2, "b", TestTables.TEXT));
  private static final PostgresTable MIXED =
      TestTables.table(
          column(1, "a", TestTables.INT8),
          column(2, "b", TestTables.NUMERIC),
          column(3, "c", TestTables.TIMESTAMPTZ),
          column(4, "d", TestTables.BYTEA),
          column(5, "e", TestTables.FLOAT8),
          TestTables.array(6, "f", TestTables.TEXT));

  private final List<Row> rows = new ArrayList<>();

  private static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
  }

  private static String tuple(String... values) {
    return Stream.of(values)
        .map(value -> value == null ? "ffffffff" : "%08x%s".formatted(value.length() / 2, value))
        .collect(Collectors.joining("", "%04x".formatted(values.length), ""));
  }

  private static String mixed(String decimal) {
    return HEADER
        + tuple(
            "fffffffffffffff9",
            hex(decimal),
            "00000000000f4240",
            hex("hi"),
            "3ff8000000000000",
            hex("{a,NULL}"));
  }

  private CopyParser parse(PostgresTable table, String... messages) {
    CopyParser parser =
        new CopyParser(table, table.columns().subList(0, 1), (row, bad) -> rows.add(row));
    Stream.of(messages).map(HexFormat.of()::parseHex).forEach(parser::accept);
    return parser;
  }

  @Test
  void tellsNullFromEmptyTextAndRemembersTheLastKey() {
    CopyParser parser = parse(TEXTS, HEADER + tuple("", null), tuple(hex("\té"), ""), "ffff");

    assertThat(rows)
        .containsExactly(
            new RowBuilder().text("").nullValue().build(),
            new RowBuilder().text("\té").text("").build());
    assertThat(parser.lastKey()).contains(List.of("\té"));
  }

  @Test
  void anEmptyTableIsAHeaderAndATrailer() {
    assertThat(parse(TEXTS, HEADER + "ffff").lastKey()).isEmpty();
    assertThat(rows).isEmpty();
  }

  @Test
  void decodesValuesByType() {
    assertThat(parse(MIXED, mixed("12345678901.50")).lastKey()).contains(List.of("-7"));

    Row row = rows.get(0);
    assertThat(row.cell(0).number()).isEqualTo(-7);
    assertThat(row.cell(1).decimal(ValueType.decimal(30, 2))).isEqualTo("12345678901.50");
    assertThat(Times.instant(row.cell(2).number())).isEqualTo("2000-01-01T00:00:01Z");
    assertThat(row.cell(3).text()).isEqualTo("hi");
    assertThat(row.cell(4).real()).isEqualTo(1.5);
  }

  @Test
  void refusesAMessageThatDoesNotFitTheColumns() {
    String row = tuple("61", "62");
    for (String message :
        List.of(
            "",
            row,
            HEADER + tuple("61"),
            HEADER + row + "00",
            HEADER + "00027fffffff",
            HEADER + "0002fffffff0")) {
      assertThatThrownBy(() -> parse(TEXTS, message))
          .isInstanceOf(Failure.class)
          .hasMessageContaining("public.t");
    }
    assertThat(rows).isEmpty();
  }

  @Test
  void refusesAnExponentWithoutExpandingOrQuotingIt() {
    assertThatThrownBy(() -> parse(MIXED, mixed("1e99999999")))
        .isInstanceOf(Failure.class)
        .hasNoCause()
        .hasMessageNotContaining("1e9");
  }

  @Test
  void corruptMessagesAreParsedOrRefused() {
    Fuzz.bytes(
        List.of(HexFormat.of().parseHex(mixed("1.50"))),
        message -> parse(MIXED, HexFormat.of().formatHex(message)),
        Failure.class);
  }
}
