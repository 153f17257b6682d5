package dev.cdc2iceberg.engine;

import dev.cdc2iceberg.copy.ChunkExecutor;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.ControlTable;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Request;
import dev.cdc2iceberg.iceberg.maintenance.MaintenanceSettings;
import dev.cdc2iceberg.pipeline.Environment;
import dev.cdc2iceberg.pipeline.Ownership;
import dev.cdc2iceberg.pipeline.Replicator;
import dev.cdc2iceberg.pipeline.Snapshotter;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.pipeline.state.Tagging;
import dev.cdc2iceberg.remote.Cluster;
import dev.cdc2iceberg.report.CopyReport;
import dev.cdc2iceberg.report.DropReport;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.MaintenanceReport;
import dev.cdc2iceberg.report.MirrorLocation;
import dev.cdc2iceberg.report.Monitor;
import dev.cdc2iceberg.report.Progress;
import dev.cdc2iceberg.report.StatusReport;
import dev.cdc2iceberg.report.TagReport;
import dev.cdc2iceberg.report.VerifyReport;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.TablePatterns;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.registry.Sources;
import dev.cdc2iceberg.util.Parallel;
import dev.cdc2iceberg.verify.Verifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One pipeline's commands. Each throws {@link Failure} for whatever its user must be told. */
public final class Engine {
  private final Settings settings;
  private final Progress progress;
  private final Replicator replicator;

  private final ChunkExecutor executor;

  /**
   * With a transport, which {@link Cluster} describes, one-shot copies and comparisons run on a
   * cluster.
   */
  public Engine(Settings settings, Progress progress, @Nullable UnaryOperator<String> transport) {
    this.executor =
        transport == null
            ? ChunkExecutor.local()
            : ChunkExecutor.on(new Cluster(settings, transport));
    this.settings = settings;
    this.progress = progress;
    this.replicator = new Replicator(settings, Environment.of(settings), progress);
  }

  /**
   * Replicates until stopped or, if asked, until all that was committed before the call is
   * mirrored.
   */
  public void replicate(boolean untilCaughtUp, Monitor... monitors) {
    try {
      replicator.run(untilCaughtUp, List.of(monitors));
    } catch (Failure failure) {
      throw withSlotWarning(failure);
    }
  }

  /**
   * Adds how to drop the slot, if nothing has been mirrored yet. Someone whose first run fails may
   * give up, and leave the slot to fill the source's disk.
   */
  private Failure withSlotWarning(Failure failure) {
    try (Source source = Sources.of(settings)) {
      return source
          .retention()
          .flatMap(LogRetention::idleWarning)
          .filter(warning -> !failure.isFenced() && locations().isEmpty())
          .map(failure::with)
          .orElse(failure);
    } catch (Failure unknown) {
      return failure;
    }
  }

  /**
   * Asks {@link #replicate} to commit its complete transactions and return. Safe from any thread.
   */
  public void stop() {
    replicator.stop();
  }

  /** Copies the chosen tables, or those of them that match the globs. */
  public CopyReport snapshot(List<String> globs, boolean createSlot) {
    if (settings.source().connection().feed() != null) {
      return with((source, lake) -> snapshotOfFeed(source, lake, globs));
    }
    try {
      return with(
          (source, lake) ->
              (globs.isEmpty() ? Optional.<CopyReport>empty() : askDaemon(source, lake, globs))
                  .orElseGet(
                      () ->
                          Snapshotter.run(
                              settings,
                              source,
                              lake,
                              progress,
                              executor,
                              chosen -> forgetLost(lake, narrow(chosen, globs)),
                              createSlot)));
    } catch (Failure failure) {
      throw createSlot ? withSlotWarning(failure) : failure;
    }
  }

  private CopyReport snapshotOfFeed(Source source, Lake lake, List<String> globs) {
    if (source.feed().orElseThrow().rereads()) {
      throw Failure.user(
          "snapshot cannot work with Kafka, as it has no connection to the database. Have the connector take a snapshot, which replicate then mirrors.");
    }
    if (!globs.isEmpty()) {
      throw Failure.user("A connector takes its snapshot of all tables. Leave out --table.");
    }
    return Snapshotter.restartFeed(settings, source, lake, progress);
  }

  /** Empty if no daemon is running. */
  private Optional<CopyReport> askDaemon(Source source, Lake lake, List<String> globs) {
    Finding.require(source.check(Source.Purpose.COPY));
    if (lake.control().state().isEmpty() || !Ownership.daemonRuns(settings, source.log())) {
      return Optional.empty();
    }
    Selection selection = source.select(Source.Purpose.STREAM);
    List<TableName> names = narrow(selection, globs);
    List<Finding> findings = new ArrayList<>();
    selection.tables().stream()
        .filter(table -> names.contains(table.name()))
        .forEach(table -> table.refusal().ifPresent(findings::add));
    Finding.require(findings);
    for (TableName name : forgetLost(lake, names)) {
      Preconditions.mirror(settings, name, settings.mirrors().mirror(lake, name))
          .ifPresent(findings::add);
    }
    Finding.require(findings);
    return new DaemonRequests(settings, source, lake).snapshot(names);
  }

  /**
   * Makes way for new copies, by taking the mirrors out of the catalog that have lost their
   * metadata and kept no past. Fails for a table whose drop has not finished.
   */
  private List<TableName> forgetLost(Lake lake, List<TableName> names) {
    ControlTable control = lake.control();
    for (Request request : control.requests()) {
      if (request.kind() == Request.Kind.DROP && names.contains(request.table())) {
        throw Failure.user(
            "The drop of %s has not finished. Run: %s"
                .formatted(request.table(), Preconditions.dropCommand(request.table())));
      }
    }
    Set<TableName> chosen = Set.copyOf(names);
    Parallel.forEach(
        PipelineState.read(control).tables(),
        Parallel.REQUESTS,
        entry -> {
          if (chosen.contains(entry.source())
              && !settings.mirrors().of(entry.source()).options().mode().keepsPast()
              && lake.hasLostMetadata(entry.mirror())) {
            lake.remove(entry.mirror());
          }
        });
    return names;
  }

  /**
   * Removes the mirrors of the tables that match. Works beside a running daemon.
   *
   * @param confirm is shown what will go, and throws to keep it
   */
  public DropReport drop(List<String> globs, Consumer<DropReport> confirm) {
    return with((source, lake) -> new Dropping(settings, source, lake).tables(globs, confirm));
  }

  /** Like {@link #drop}, for all that the pipeline has made. No daemon may be running. */
  public DropReport dropAll(Consumer<DropReport> confirm) {
    return with((source, lake) -> new Dropping(settings, source, lake).all(confirm));
  }

  /** See {@link Replicator#reload}. */
  public List<String> reload(Settings read) {
    return replicator.reload(read);
  }

  /** With {@code repair}, the rows that differ are mended, and the report is of the result. */
  public VerifyReport verify(List<String> globs, boolean repair) {
    Verifier.Result found = with((source, lake) -> compare(source, lake, globs));
    VerifyReport report = found.report();
    if (!repair || report.verdict() != VerifyReport.Verdict.DIFFERENT) {
      return report;
    }
    Repair.run(settings, progress, executor, found);
    return verify(globs, false);
  }

  private Verifier.Result compare(Source source, Lake lake, List<String> globs) {
    if (source.feed().isPresent()) {
      throw Failure.user(
          "verify cannot work with this source, which gives events but cannot be queried. Compare the rows in a query engine instead.");
    }
    Finding.require(source.check(Source.Purpose.COPY));
    Selection selection = source.select(Source.Purpose.COPY);
    List<TableName> names = narrow(selection, globs);
    List<Finding> findings = new ArrayList<>();
    findings.addAll(
        Preconditions.choice(settings, selection, PipelineState.read(lake.control()), lake));
    selection.tables().stream()
        .filter(table -> names.contains(table.name()))
        .forEach(table -> findings.addAll(table.findings()));
    Finding.require(findings);
    return new Verifier(settings, source, lake, progress, executor, names).run();
  }

  /** Checks every precondition of {@link #replicate}. Changes nothing. */
  public List<Finding> check() {
    return with((source, lake) -> Checks.run(settings, source, lake));
  }

  /** Reads the pipeline's state. Needs neither a running daemon nor the source. */
  public StatusReport status() {
    return with((source, lake) -> Status.read(settings, source, lake));
  }

  /** The mirrors that exist and can be loaded. It needs no source. */
  public List<MirrorLocation> locations() {
    try (Lake lake = settings.openLake()) {
      return Status.locations(lake);
    }
  }

  /**
   * Compacts, expires snapshots and removes orphan files. Works beside a running daemon, and needs
   * no source.
   *
   * @param keepSnapshots null for as many as the settings say
   */
  public MaintenanceReport maintain(
      List<String> globs, @Nullable Integer keepSnapshots, boolean dryRun) {
    MaintenanceSettings usual = settings.maintenance();
    MaintenanceSettings chosen =
        new MaintenanceSettings(
            usual.automatic(),
            usual.snapshotAge(),
            Objects.requireNonNullElse(keepSnapshots, usual.snapshotCount()),
            usual.orphanAge());
    try (Lake lake = settings.openLake()) {
      return Maintenance.run(chosen, settings.mirrors(), lake, progress, globs, dryRun);
    }
  }

  /**
   * Tags or branches every table at one source position. Works beside a running daemon.
   *
   * @param retain null for ever
   */
  public TagReport tag(String name, boolean branch, @Nullable Duration retain) {
    return with((source, lake) -> Tagging.run(source.log(), lake, name, branch, retain));
  }

  private static List<TableName> narrow(Selection chosen, List<String> globs) {
    TablePatterns patterns = new TablePatterns(globs);
    Finding.require(patterns.unmatched("--table", chosen.names()));
    return chosen.names().stream()
        .filter(name -> patterns.isEmpty() || patterns.matches(name))
        .toList();
  }

  private <T> T with(BiFunction<Source, Lake, T> command) {
    try (Source source = Sources.of(settings);
        Lake lake = settings.openLake()) {
      return command.apply(source, lake);
    }
  }
}
