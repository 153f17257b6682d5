package dev.cdc2iceberg.settings;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Globs over {@code schema.table}, where {@code *} is any text and {@code ?} any one character. One
 * without a dot names tables in any schema.
 */
public final class TablePatterns {
  private static final int EXAMPLES = 5;

  /** Globs come only from the config and the command line, and are matched for every table. */
  private static final Map<String, Pattern> COMPILED = new ConcurrentHashMap<>();

  private final List<String> globs;
  private final List<Pattern> patterns;

  public TablePatterns(List<String> globs) {
    this.globs = globs;
    this.patterns = globs.stream().map(TablePatterns::compile).toList();
  }

  /** Returns the pattern of one glob. */
  public static Pattern compile(String glob) {
    return COMPILED.computeIfAbsent(glob, TablePatterns::translate);
  }

  private static Pattern translate(String glob) {
    return Pattern.compile(
        glob.replaceAll("\\*+", "*")
            .codePoints()
            .mapToObj(c -> c == '*' ? ".*" : c == '?' ? "." : Pattern.quote(Character.toString(c)))
            .collect(Collectors.joining()),
        Pattern.DOTALL);
  }

  public boolean isEmpty() {
    return globs.isEmpty();
  }

  public boolean matches(TableName name) {
    for (int ordinal = 0; ordinal < globs.size(); ordinal++) {
      if (matches(ordinal, name)) {
        return true;
      }
    }
    return false;
  }

  private boolean matches(int ordinal, TableName name) {
    String subject = globs.get(ordinal).contains(".") ? name.toString() : name.table();
    return patterns.get(ordinal).matcher(subject).matches();
  }

  /** Whether a glob's part before its first dot matches the schema. */
  public boolean reachesInto(String schema) {
    return globs.stream()
        .filter(glob -> glob.contains("."))
        .anyMatch(glob -> compile(glob.substring(0, glob.indexOf('.'))).matcher(schema).matches());
  }

  /** Whether a glob is exactly this name. */
  public boolean names(TableName name) {
    return globs.contains(name.toString()) || globs.contains(name.table());
  }

  /** An error for each glob that matches none of the tables. */
  public List<Finding> unmatched(String setting, Collection<TableName> tables) {
    List<Finding> findings = new ArrayList<>();
    for (int ordinal = 0; ordinal < globs.size(); ordinal++) {
      int glob = ordinal;
      if (tables.stream().noneMatch(name -> matches(glob, name))) {
        findings.add(
            Finding.error(
                "tables",
                "The pattern \"%s\" in %s matches no table.".formatted(globs.get(ordinal), setting),
                "Write it as schema.table, in the table's own case." + examples(tables)));
      }
    }
    return findings;
  }

  private static String examples(Collection<TableName> tables) {
    return tables.isEmpty()
        ? ""
        : tables.stream()
            .sorted()
            .limit(EXAMPLES)
            .map(TableName::toString)
            .collect(Collectors.joining(", ", " Tables here include ", "."));
  }
}
