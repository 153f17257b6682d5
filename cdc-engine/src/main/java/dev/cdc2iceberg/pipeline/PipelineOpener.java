package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.iceberg.ControlTable;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.catalog.CatalogKind;
import dev.cdc2iceberg.iceberg.index.IndexStore;
import dev.cdc2iceberg.iceberg.store.StoreKind;
import dev.cdc2iceberg.iceberg.table.Owner;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.pipeline.state.StoredState;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.FindingGroup;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.Source.Purpose;
import dev.cdc2iceberg.util.Parallel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks everything that can be checked, and only then takes the pipeline and prepares the source.
 */
final class PipelineOpener {
  private static final Logger LOG = LoggerFactory.getLogger(PipelineOpener.class);

  private final Settings settings;
  private final Environment environment;
  private final Source source;
  private final Lake lake;
  private final Purpose purpose;
  private final ControlTable control;
  private final Selection selection;
  private final PipelineState before;

  PipelineOpener(
      Settings settings, Environment environment, Source source, Lake lake, Purpose purpose) {
    this.environment = environment;
    this.settings = settings;
    this.source = source;
    this.lake = lake;
    this.purpose = purpose;
    Finding.require(source.check(purpose));
    Finding.require(Preconditions.folders(settings, lake));
    this.selection = source.select(purpose);
    this.control = lake.control();
    this.before = PipelineState.read(control);
    Finding.require(Preconditions.choice(settings, selection, before, lake));
    // Not every store that speaks S3 honours the condition that such commits rest on.
    if (settings.iceberg().kind() == CatalogKind.HADOOP
        && StoreKind.of(settings.iceberg().warehouse()).equals(Optional.of(StoreKind.S3))
        && control.state().isEmpty()) {
      lake.probe();
    }
  }

  Selection selection() {
    return selection;
  }

  /** Whether no stream has started yet. */
  boolean fresh() {
    return before.position() == null;
  }

  /** Fails unless nothing stands in the way of these tables. */
  void require(List<TableName> names) {
    List<Finding> findings = findings(names);
    Finding.require(findings);
    warn(findings);
  }

  /**
   * Fails if every table is refused, so that no slot is made for nothing. Otherwise the refused
   * ones are stopped as they are admitted.
   */
  void requireAny() {
    List<Finding> findings = findings(selection.names());
    Set<String> refused =
        findings.stream().filter(Finding::fatal).map(Finding::subject).collect(Collectors.toSet());
    if (selection.names().stream().map(TableName::toString).allMatch(refused::contains)) {
      Finding.require(findings);
    }
    warn(findings);
  }

  private void warn(List<Finding> findings) {
    List<Finding> warnings =
        Stream.concat(selection.findings().stream(), findings.stream())
            .filter(finding -> finding.level() == Finding.Level.WARNING)
            .toList();
    FindingGroup.digest(warnings, FindingGroup::explanation).forEach(text -> LOG.warn("{}", text));
  }

  private List<Finding> findings(List<TableName> names) {
    List<Finding> findings = new ArrayList<>();
    selection.tables().stream()
        .filter(table -> names.contains(table.name()))
        .forEach(table -> findings.addAll(table.findings()));
    Parallel.map(
            names,
            Parallel.REQUESTS,
            name ->
                LoadedMirror.of(name, () -> settings.mirrors().mirror(lake, name))
                    .found()
                    .flatMap(mirror -> Preconditions.mirror(settings, name, mirror)))
        .forEach(finding -> finding.ifPresent(findings::add));
    return findings;
  }

  /**
   * Takes the pipeline.
   *
   * @param overGap whether to start afresh, rather than fail, if the log cannot be carried on from.
   *     A feed then always does.
   * @param suspects see {@link Recovery#run}
   */
  CommitCoordinator open(PipelineLock claim, boolean overGap, Map<TableName, Integer> suspects) {
    IndexStore keys = claim.lock(source);
    Source.Log log = source.log();
    control.refresh();

    Owner owner = claim.take(control);
    PipelineState saved =
        new RenameRecovery(settings.mirrors(), source, lake, control, owner).run(selection);
    if (!overGap) {
      saved
          .gap(log)
          .ifPresent(
              why -> {
                control.save(owner, StoredState.write(saved.refusing(log, why)));
                Finding.require(List.of(Preconditions.gap(log, why)));
              });
    }
    Optional<Position> position = Optional.ofNullable(saved.position()).map(log::position);
    Optional<String> gap =
        position.isEmpty()
            ? Optional.of("it was copied before the source kept a log for it")
                .filter(why -> purpose == Purpose.STREAM)
            : purpose == Purpose.COPY
                ? Optional.of("the source no longer keeps its log")
                : saved.gap(log);
    Position.Timed resume = null;
    if (purpose == Purpose.STREAM) {
      source.retention().ifPresent(slot -> slot.publish(selection.accepted()));
      resume =
          gap.isPresent() || (overGap && source.feed().isPresent())
              ? new Position.Timed(log.start(), Instant.now())
              : new Position.Timed(
                  position.orElseThrow(), Instant.parse(Objects.requireNonNull(saved.time())));
    }
    Workspace workspace =
        new Workspace(
            settings,
            source,
            environment.sources(),
            lake,
            owner,
            keys,
            environment.clock(),
            resume != null);
    CommitCoordinator pipeline = new CommitCoordinator(workspace, control, resume);
    TableRegistry tables = pipeline.tables;
    new Recovery(pipeline, saved, gap.orElse(null)).run(suspects);
    pipeline.requests.hold(control.requests());

    // A table that is gone from the source stays until the stream has given its last changes.
    tables
        .where(
            table ->
                !(table.phase() instanceof Phase.Dropped) && !settings.source().chooses(table.name))
        .forEach(table -> tables.drop(table, workspace.clock().instant()));
    Set<TableName> active =
        tables.all().stream()
            .filter(table -> !table.resting() && !(table.phase() instanceof Phase.Waiting))
            .map(table -> table.name)
            .collect(Collectors.toCollection(HashSet::new));
    if (source.feed().isPresent()) {
      return pipeline;
    }
    if (!overGap && Renames.suspected(tables, selection, settings.mirrors())) {
      // The first survey admits the new names, by when the stream has told which are renamed
      // tables.
      selection.names().stream().filter(name -> tables.find(name) == null).forEach(active::add);
    }
    pipeline
        .systemTables
        .history()
        .groupingStops(
            () ->
                Admission.admit(
                    Survey.of(selection, active, workspace::mirror),
                    tables,
                    workspace,
                    pipeline.systemTables.history()));
    return pipeline;
  }
}
