package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Keeps each work's latest result in {@code cdc-bench/target}, as a table and as a chart. */
final class Results {
  private static final Path FOLDER = Project.ROOT.resolve("cdc-bench/target");
  private static final int LABELS = 400;
  private static final int PIXELS_PER_UNIT = 110;

  /** Longer bars are cut off here. */
  private static final double LONGEST = 5;

  private static final int ROW = 22;
  private static final int HEADING = 420;
  private static final int MARGIN = 40;

  private Results() {}

  /** The bar is the highest ratio that is wanted. */
  static void report(String work, Timing ours, String baseline, double baselineSeconds, double bar)
      throws IOException {
    add(
        work,
        format("%.1f s | %.1f s | %d MB", ours.seconds(), ours.cpuSeconds(), ours.peakMegabytes()),
        format("%s, %.1f s", baseline, baselineSeconds),
        ours.seconds() / baselineSeconds,
        bar);
  }

  /** For an amount that is not a whole process's time. */
  static void report(
      String work, double ours, String unit, String baseline, double theirs, double bar)
      throws IOException {
    add(
        work,
        amount(ours, unit) + " | | ",
        baseline + ", " + amount(theirs, unit),
        ours / theirs,
        bar);
  }

  private static String amount(double value, String unit) {
    return format(value < 100 ? "%.1f %s" : "%.0f %s", value, unit);
  }

  private static String format(String template, Object... parts) {
    return String.format(Locale.ROOT, template, parts);
  }

  private static void add(String work, String ours, String baseline, double ratio, double bar)
      throws IOException {
    String line = format("| %s | %s | %s | %.2f | %.2f |", work, ours, baseline, ratio, bar);
    System.out.println(line);
    Path table = FOLDER.resolve("results.md");
    List<String> lines =
        new ArrayList<>(Files.exists(table) ? Files.readAllLines(table) : List.of());
    lines.removeIf(old -> old.startsWith("| " + work + " |"));
    lines.add(line);
    lines.sort(null);
    Files.write(table, lines);
    Files.writeString(FOLDER.resolve("performance.svg"), chart(lines));
  }

  private static String chart(List<String> lines) {
    StringBuilder shapes = new StringBuilder();
    int y = 2 * ROW;
    double widest = HEADING;
    for (String line : lines) {
      String[] cells = line.split(" ?\\| ?", -1);
      double ratio = Double.parseDouble(cells[6]);
      double bar = Double.parseDouble(cells[7]);
      double length = Math.min(ratio, LONGEST) * PIXELS_PER_UNIT;
      double tick = Math.min(bar, LONGEST) * PIXELS_PER_UNIT;
      double extent = Math.max(length, tick);
      widest = Math.max(widest, extent);
      shapes.append(
          String.format(
              Locale.ROOT,
              """
          <text x="%d" y="%d" text-anchor="end">%s / %s</text><rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/>
          <rect x="%.0f" y="%d" width="2" height="20"/><text x="%.0f" y="%2$d">%.2f</text>
          """,
              LABELS - 8,
              y,
              cells[1],
              cells[5].replaceFirst(", [^,]*$", ""),
              LABELS,
              y - 12,
              length,
              ratio <= bar ? "#4c78a8" : "#e45756",
              LABELS + tick,
              y - 15,
              LABELS + extent + 8,
              ratio));
      y += ROW;
    }
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
        <rect width="100%%" height="100%%" fill="white"/>
        <text x="%d" y="18" font-weight="bold">Time over the baseline's. Shorter is better; the tick is the bar.</text>
        %s</svg>
        """
        .formatted(LABELS + Math.round(widest) + MARGIN, y, LABELS, shapes);
  }
}
