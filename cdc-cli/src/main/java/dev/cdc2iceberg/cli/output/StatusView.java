package dev.cdc2iceberg.cli.output;

import dev.cdc2iceberg.cli.terminal.Amounts;
import dev.cdc2iceberg.report.CopyProgress;
import dev.cdc2iceberg.report.StatusReport;
import dev.cdc2iceberg.report.StatusReport.Table;
import dev.cdc2iceberg.report.TableState;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What {@code status} shows: whether the pipeline runs, and each table's state. */
public final class StatusView {
  /** Of more tables than this, only those that need attention are listed, and no more. */
  private static final int LISTED = 30;

  private StatusView() {}

  /**
   * The pipeline, its tables, and the reason for each table that does not simply stream.
   *
   * @param verbose whether to show every table and column, and raw positions
   */
  public static Result of(StatusReport report, boolean verbose) {
    StringJoiner text = new StringJoiner("\n\n").add(headline(report, verbose));
    List<Table> all = report.tables();
    List<Table> listed =
        verbose || all.size() <= LISTED
            ? all
            : all.stream()
                .filter(table -> urgency(table) > 0)
                .sorted(Comparator.comparingInt(StatusView::urgency).reversed())
                .limit(LISTED)
                .toList();
    if (all.isEmpty()) {
      text.add("No tables are mirrored yet. Run `replicate` or `snapshot`.");
    } else if (!listed.isEmpty()) {
      text.add(table(report, listed, verbose));
    }
    for (Table table : listed) {
      if (table.reason() != null) {
        text.add(table.source() + ": " + table.reason());
      }
    }
    CheckView.unpublished(report.unpublished()).ifPresent(text::add);
    if (listed.size() < all.size()) {
      text.add(summary(report) + " `status -v` lists them all.");
    }
    return Result.done(report, text.toString());
  }

  private static int urgency(Table table) {
    if (table.copy() != null) {
      return 4;
    } else if (table.state() == TableState.STOPPED || table.rows() == null) {
      return 3;
    } else if (table.state() == TableState.COPYING || table.state() == TableState.CATCHING_UP) {
      return 2;
    }
    return table.deadLetters() > 0 ? 1 : 0;
  }

  private static String headline(StatusReport report, boolean verbose) {
    StringJoiner text = new StringJoiner(" ").add("Pipeline " + report.pipeline() + ":");
    Boolean alive = report.daemonAlive();
    text.add(
        alive == null
            ? "the source did not tell whether a daemon is running."
            : alive ? "a daemon is running." : "no daemon is running.");
    Boolean slot = report.slotExists();
    if (slot != null) {
      text.add(slot ? "The slot exists." : "There is no slot.");
    }
    Long lag = report.lagBytes();
    if (report.position() == null) {
      text.add("It has not started streaming.");
    } else if (lag != null && report.problem() == null) {
      text.add("It is " + Amounts.bytes(lag) + " behind the source.");
    }
    if (verbose && report.position() != null) {
      text.add("Its position is " + report.position() + ".");
    }
    if (report.problem() != null) {
      return text
          + "\nStreaming cannot go on: %s. `check` gives the fix."
              .formatted(report.problem().replaceFirst("\\.$", ""));
    }
    return Boolean.FALSE.equals(alive) && Boolean.TRUE.equals(slot)
        ? text + "\nThe source keeps its WAL until `replicate` runs, or `slot drop` ends that."
        : text.toString();
  }

  private static String table(StatusReport report, List<Table> tables, boolean verbose) {
    TextTable<Table> text = new TextTable<>(tables).left("SOURCE", Table::source);
    if (verbose || tables.stream().anyMatch(table -> !table.iceberg().equals(table.source()))) {
      text.left("ICEBERG", Table::iceberg);
    }
    text.left("STATE", table -> state(report, table))
        .right("ROWS", StatusView::rows)
        .right("LAG", StatusView::lag);
    if (verbose || tables.stream().anyMatch(table -> table.deadLetters() > 0)) {
      text.right("DEAD LETTERS", table -> Amounts.count(table.deadLetters()));
    }
    if (verbose || tables.stream().anyMatch(table -> table.audit().equalAt() != null)) {
      text.left("AUDITED", table -> Objects.toString(table.audit().equalAt(), TextTable.NONE));
    }
    if (verbose || tables.stream().anyMatch(table -> table.audit().mendedRows() > 0)) {
      text.right("MENDED", table -> Amounts.count(table.audit().mendedRows()));
    }
    if (verbose) {
      text.left("POSITION", table -> Objects.toString(table.position(), TextTable.NONE));
    }
    if (tables.stream().anyMatch(table -> table.copy() != null)) {
      text.left("COPY", StatusView::copy);
    }
    return text.render();
  }

  private static String summary(StatusReport report) {
    String states =
        report.tables().stream()
            .collect(
                Collectors.groupingBy(
                    table -> state(report, table), TreeMap::new, Collectors.counting()))
            .entrySet()
            .stream()
            .map(state -> Amounts.count(state.getValue()) + " " + state.getKey())
            .collect(Collectors.joining(", "));
    long rows =
        report.tables().stream()
            .map(Table::rows)
            .filter(Objects::nonNull)
            .mapToLong(Long::longValue)
            .sum();
    return "%s with %s: %s."
        .formatted(
            Amounts.count(report.tables().size(), "table"), Amounts.count(rows, "row"), states);
  }

  /** A table that only a daemon moves on is paused without one. */
  private static String state(StatusReport report, Table table) {
    boolean needsDaemon =
        table.state() == TableState.STREAMING || table.state() == TableState.CATCHING_UP;
    return needsDaemon && Boolean.FALSE.equals(report.daemonAlive())
        ? "paused"
        : TextTable.word(table.state());
  }

  private static String copy(Table table) {
    CopyProgress copy = table.copy();
    if (copy == null) {
      return TextTable.NONE;
    }
    Long expected = copy.expectedRows();
    Long left = copy.secondsLeft();
    return (expected == null ? "" : 100 * copy.rows() / expected + "%, ")
        + Amounts.count(copy.rows(), "row")
        + (left == null ? "" : ", " + Amounts.duration(left) + " left");
  }

  private static String rows(Table table) {
    Long rows = table.rows();
    return rows == null ? TextTable.NONE : Amounts.count(rows);
  }

  private static String lag(Table table) {
    Long seconds = table.lagSeconds();
    return seconds == null ? TextTable.NONE : Amounts.duration(seconds);
  }
}
