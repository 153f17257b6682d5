package dev.cdc2iceberg.pipeline.state;

import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.mode.Mode;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.MirrorSettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.TablePatterns;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What must hold before a pipeline changes anything, whatever its source. */
public final class Preconditions {
  private Preconditions() {}

  public static List<Finding> folders(Settings settings, Lake lake) {
    return List.of(
        folder("warehouse", "iceberg.warehouse", lake.unwritable()),
        folder("state folder", "state-dir", Lake.unwritable(settings.stateDir())));
  }

  private static Finding folder(String subject, String setting, Optional<String> problem) {
    return problem
        .map(
            why ->
                Finding.error(
                    subject,
                    "Cannot write the %s: %s.".formatted(subject, why),
                    "Give this user the folder, or choose another with %s.".formatted(setting)))
        .orElse(Finding.ok(subject, "Writable."));
  }

  /** A pattern for a table that was mirrored and is now dropped or renamed is no mistake. */
  public static List<Finding> choice(
      Settings settings, Selection selection, PipelineState state, Lake lake) {
    if (settings.source().connection().feed() != null) {
      return state.tables().isEmpty()
          ? List.of()
          : unmatchedSoFar(
              settings, state.tables().stream().map(PipelineState.Entry::source).toList());
    }
    List<TableName> known = new ArrayList<>(selection.existing());
    state.tables().forEach(entry -> known.add(entry.source()));
    lake.renames().forEach(rename -> known.add(rename.from()));
    lake.control().requests().forEach(request -> known.add(request.table()));
    List<Finding> findings = new ArrayList<>(unmatched(settings, known));
    findings.addAll(collisions(settings, selection));
    if (findings.isEmpty() && selection.tables().isEmpty() && state.tables().isEmpty()) {
      findings.add(
          Finding.error(
              "tables",
              "There is no table to mirror in %s.".formatted(settings.source().address()),
              "Check the database in source.url, source.tables, source.exclude and the user's grants."));
    }
    findings.addAll(selection.findings());
    return findings;
  }

  private static List<Finding> unmatched(Settings settings, List<TableName> known) {
    List<String> blocks =
        settings.mirrors().rules().stream().map(MirrorSettings.Rule::glob).toList();
    return Stream.concat(
            new TablePatterns(settings.source().tables())
                .unmatched("source.tables", known).stream(),
            new TablePatterns(blocks).unmatched("tables", known).stream())
        .toList();
  }

  /** Only warnings, as a feed's tables are known only once their events have come. */
  public static List<Finding> unmatchedSoFar(Settings settings, List<TableName> known) {
    return unmatched(settings, known).stream()
        .map(finding -> Finding.warning(finding.subject(), finding.message(), finding.fix()))
        .toList();
  }

  private static List<Finding> collisions(Settings settings, Selection selection) {
    Map<String, TableName> taken = new HashMap<>();
    List<Finding> findings = new ArrayList<>();
    for (TableName table : selection.names()) {
      TableName mirror = settings.mirrors().nameOf(table);
      TableName other = taken.putIfAbsent(mirror.toString(), table);
      if (other != null) {
        findings.add(collision(other, table, mirror));
      }
    }
    return findings;
  }

  public static Finding collision(TableName other, TableName table, TableName mirror) {
    return Finding.error(
        table.toString(),
        "%s and %s would both be mirrored as %s.".formatted(other, table, mirror),
        "Give one of them another name: tables.\"%s\".name = ...".formatted(table));
  }

  /** Why the Iceberg table may not take this source table's rows, if so. */
  public static Optional<Finding> mirror(Settings settings, TableName source, Mirror mirror) {
    Mode wanted = settings.mirrors().of(source).options().mode();
    TableName holds = mirror.checkpoint().map(Checkpoint::source).orElse(source);
    String fix =
        "Give the table another name in Iceberg (tables.\"%s\".name = ...), or remove the old one: %s"
            .formatted(source, dropCommand(holds));
    if (mirror.foreign()
        || (holds.equals(source) && (!mirror.mode().keepsPast() || mirror.mode() == wanted))) {
      return ownership(source, mirror);
    }
    return Optional.of(
        Finding.error(
            source.toString(),
            holds.equals(source)
                ? "The Iceberg table %s is in %s mode, and %s mode would erase what it has recorded."
                    .formatted(mirror.name(), mirror.mode(), wanted)
                : "The Iceberg table %s is the mirror of %s.".formatted(mirror.name(), holds),
            fix));
  }

  public static Optional<Finding> ownership(TableName source, Mirror mirror) {
    if (mirror.foreign() && mirror.pipeline().isPresent()) {
      return Optional.of(
          Finding.error(
              source.toString(),
              "The Iceberg table %s belongs to the pipeline %s, so it is left alone."
                  .formatted(mirror.name(), mirror.pipeline().get()),
              "Give each table to one pipeline: leave it out here with source.exclude, or give it another name in Iceberg."));
    }
    return mirror.foreign()
        ? Optional.of(
            Finding.error(
                source.toString(),
                "The Iceberg table %s exists and was not created by this pipeline, so it is left alone."
                    .formatted(mirror.name()),
                "Remove or rename it with the tool that made it, choose another warehouse, or leave the table out with source.exclude."))
        : Optional.empty();
  }

  /** The same, given how many commits the control table knows the mirror to have had. */
  public static Optional<Finding> tampering(TableName source, Mirror mirror, long commits) {
    return mirror.exists() && mirror.commits() < commits
        ? Optional.of(tampered(source, mirror, "was put back to older metadata"))
        : tampering(source, mirror);
  }

  public static Optional<Finding> tampering(TableName source, Mirror mirror) {
    return mirror.externalWrite().map(what -> tampered(source, mirror, what));
  }

  private static Finding tampered(TableName source, Mirror mirror, String what) {
    return Finding.error(
        source.toString(),
        "The Iceberg table %s %s, so it no longer matches its position in the log."
            .formatted(mirror.name(), what),
        "Copy it again with: cdc2iceberg snapshot --table " + quoted(source));
  }

  /** For a shell. */
  public static String quoted(TableName table) {
    return table.forShell();
  }

  public static String dropCommand(TableName table) {
    return "cdc2iceberg drop --table " + quoted(table);
  }

  public static Finding gap(Source.Log log, String why) {
    return Finding.error(
        "position",
        "Cannot carry on, because changes may have been missed: %s.".formatted(why),
        "Copy the tables again with: cdc2iceberg snapshot"
            + (log.available() ? "" : " --create-slot"));
  }
}
