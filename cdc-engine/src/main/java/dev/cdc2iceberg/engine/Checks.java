package dev.cdc2iceberg.engine;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.catalog.CatalogKind;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.util.Parallel;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The check command. It gathers every finding, whereas a starting pipeline stops at the first
 * error.
 */
final class Checks {
  private Checks() {}

  /** Nothing is called in order that also has a warning or an error. */
  static List<Finding> run(Settings settings, Source source, Lake lake) {
    List<Finding> findings = gather(settings, source, lake);
    Set<String> faulted =
        findings.stream()
            .filter(finding -> finding.level() != Finding.Level.OK)
            .map(Finding::subject)
            .collect(Collectors.toSet());
    return findings.stream()
        .filter(
            finding -> finding.level() != Finding.Level.OK || !faulted.contains(finding.subject()))
        .toList();
  }

  private static List<Finding> gather(Settings settings, Source source, Lake lake) {
    List<Finding> findings = new ArrayList<>(source.check(Source.Purpose.STREAM));
    boolean usable = findings.stream().noneMatch(f -> f.fatal() && f.subject().equals("server"));
    findings.addAll(Preconditions.folders(settings, lake));
    findings.addAll(tls(settings.source()));
    Finding store = store(settings, lake);
    findings.add(store);
    if (!usable || store.fatal()) {
      return findings;
    }
    try {
      pipeline(settings, source, lake, findings);
    } catch (Failure failure) {
      if (failure.kind() != Failure.Kind.USER || findings.stream().noneMatch(Finding::fatal)) {
        throw failure;
      }
      findings.add(
          Finding.warning(
              "tables",
              "Not everything could be checked. " + failure.getMessage(),
              "Fix the errors, then check again."));
    }
    return findings;
  }

  private static void pipeline(
      Settings settings, Source source, Lake lake, List<Finding> findings) {
    source.feed().ifPresent(feed -> findings.addAll(feed.sample()));
    Selection selection = source.select(Source.Purpose.STREAM);
    PipelineState state = PipelineState.read(lake.control());
    findings.addAll(Preconditions.choice(settings, selection, state, lake));
    Parallel.map(selection.tables(), Parallel.REQUESTS, table -> table(settings, table, lake))
        .forEach(findings::addAll);
    state
        .gap(source.log())
        .map(why -> Preconditions.gap(source.log(), why))
        .or(
            () ->
                state
                    .resume(source.log())
                    .map(at -> source.log().report(at).danger())
                    .map(danger -> Finding.warning("position", danger, null)))
        .ifPresent(findings::add);
  }

  private static List<Finding> tls(SourceSettings source) {
    return source.connection().tls().mode() != ConnectionSettings.TlsMode.REQUIRE
        ? List.of()
        : List.of(
            Finding.warning(
                "tls",
                "The connection is encrypted, but the server's certificate is not checked.",
                "Set source.tls.ca-file to the certificate of the server's authority."));
  }

  private static Finding store(Settings settings, Lake lake) {
    try {
      return lake.probe()
          ? Finding.ok(
              "catalog",
              settings.iceberg().kind() == CatalogKind.SQLITE
                  ? "SQLite, in the warehouse."
                  : "The catalog answers, and its store takes writes.")
          : Finding.warning(
              "catalog",
              "The catalog answers. Write access to its store can be tested only after the first run.",
              null);
    } catch (Failure failure) {
      return Finding.error(
          "catalog", failure.getMessage(), "Check iceberg.warehouse and iceberg.catalog.");
    }
  }

  private static List<Finding> table(Settings settings, Selection.Table table, Lake lake) {
    List<Finding> findings = new ArrayList<>(table.findings());
    LoadedMirror loaded =
        LoadedMirror.of(table.name(), () -> settings.mirrors().mirror(lake, table.name()));
    if (loaded instanceof LoadedMirror.Found found) {
      Preconditions.mirror(settings, table.name(), found.mirror())
          .or(() -> Preconditions.tampering(table.name(), found.mirror()))
          .ifPresent(findings::add);
    } else if (loaded instanceof LoadedMirror.Failed failed) {
      findings.add(Finding.error(table.name().toString(), failed.cause(), failed.fix()));
    }
    return findings.isEmpty() ? List.of(Finding.mirrorable(table.name())) : findings;
  }
}
