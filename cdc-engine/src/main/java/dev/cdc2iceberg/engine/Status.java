package dev.cdc2iceberg.engine;

import dev.cdc2iceberg.audit.StoredAudit;
import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.ControlTable;
import dev.cdc2iceberg.iceberg.Lake;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.StoredProgress;
import dev.cdc2iceberg.pipeline.system.DeadLetters;
import dev.cdc2iceberg.report.MirrorLocation;
import dev.cdc2iceberg.report.StatusReport;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.util.Parallel;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a pipeline's state from Iceberg. The source is asked only about the log and its reader. */
record Status(
    Source.Log log,
    PipelineState state,
    @Nullable Long lagBytes,
    ToLongFunction<TableName> deadLetters,
    Map<TableName, StoredAudit> audits,
    Map<String, StoredProgress> copies) {
  private static final Logger LOG = LoggerFactory.getLogger(Status.class);

  /** What the source knows of the pipeline. */
  private record Reader(boolean hasLog, boolean alive) {
    static @Nullable Reader of(Source source) {
      try {
        boolean hasLog = source.log().available();
        return new Reader(hasLog, hasLog && source.log().inUse());
      } catch (Failure failure) {
        LOG.warn(
            "The source cannot be asked about the daemon or the lag. {}", failure.getMessage());
        return null;
      }
    }
  }

  private static @Nullable String problem(Source.Log log, PipelineState state) {
    try {
      return state.gap(log).orElse(null);
    } catch (Failure failure) {
      LOG.warn("Whether the source still has the log is unknown. {}", failure.getMessage());
      return null;
    }
  }

  static StatusReport read(Settings settings, Source source, Lake lake) {
    // Before the state: a daemon that commits in between would make that look like a lost position.
    // A feed does not know who reads it.
    Reader reader = source.feed().isPresent() ? null : Reader.of(source);
    ControlTable control = lake.control();
    PipelineState state = PipelineState.read(control);
    Source.Log log = source.log();
    Status status =
        new Status(
            log,
            state,
            reader == null ? null : lagBytes(log, state),
            deadLetterCounts(lake),
            StoredAudit.read(control),
            StoredProgress.read(control));
    return new StatusReport(
        settings.name(),
        state.position() == null || source.feed().isEmpty()
            ? state.position()
            : log.position(state.position()).text(),
        status.lagBytes(),
        reader == null ? null : reader.alive(),
        (reader == null || source.retention().isEmpty()) ? null : reader.hasLog(),
        (reader == null || reader.alive()) ? null : problem(log, state),
        Parallel.map(state.tables(), Parallel.REQUESTS, e -> status.table(e, lake)),
        reader == null ? List.of() : unpublished(source));
  }

  /** Leaves out, with a warning, each mirror that cannot be loaded. */
  static List<MirrorLocation> locations(Lake lake) {
    List<MirrorLocation> locations = new ArrayList<>();
    for (LoadedMirror loaded :
        Parallel.map(
            PipelineState.read(lake.control()).tables(),
            Parallel.REQUESTS,
            entry -> LoadedMirror.of(entry.source(), () -> lake.mirror(entry.mirror())))) {
      if (loaded instanceof LoadedMirror.Failed failed) {
        LOG.warn("A table is left out. {}", failed.explanation());
      } else if (loaded instanceof LoadedMirror.Found found
          && found.mirror().checkpoint().isPresent()) {
        Mirror mirror = found.mirror();
        locations.add(
            new MirrorLocation(
                mirror.name(),
                mirror.location().orElseThrow(),
                mirror.metadataLocation().orElseThrow()));
      }
    }
    return locations;
  }

  /** Empty if the source cannot be asked. */
  static List<String> unpublished(Source source) {
    try {
      return source.retention().stream()
          .flatMap(retention -> retention.unpublished().stream())
          .map(TableName::toString)
          .toList();
    } catch (Failure failure) {
      LOG.debug("The publication cannot be read. {}", failure.getMessage());
      return List.of();
    }
  }

  private static @Nullable Long lagBytes(Source.Log log, PipelineState state) {
    try {
      return state.position() == null ? null : log.bytesAfter(log.position(state.position()));
    } catch (Failure failure) {
      LOG.warn("The lag in bytes is unknown. {}", failure.getMessage());
      return null;
    }
  }

  private static ToLongFunction<TableName> deadLetterCounts(Lake lake) {
    try {
      return DeadLetters.counts(lake);
    } catch (Failure | DivergedException e) {
      LOG.warn("The dead letters cannot be counted, and are shown as 0. {}", e.getMessage());
      return table -> 0;
    }
  }

  private StatusReport.Table table(PipelineState.Entry entry, Lake lake) {
    LoadedMirror loaded = LoadedMirror.of(entry.source(), () -> lake.mirror(entry.mirror()));
    if (!(loaded instanceof LoadedMirror.Failed failed)) {
      return table(entry, ((LoadedMirror.Found) loaded).mirror());
    }
    return new StatusReport.Table(
        entry.source().toString(),
        entry.mirror().toString(),
        entry.state(),
        entry.state() == TableState.STOPPED ? entry.reason() : failed.explanation(),
        null,
        deadLetters.applyAsLong(entry.source()),
        null,
        null,
        null,
        null,
        StoredAudit.report(audits.get(entry.source())),
        null);
  }

  private StatusReport.Table table(PipelineState.Entry entry, Mirror mirror) {
    TableState tableState = state.stateOf(entry, mirror);
    Optional<Checkpoint> checkpoint = mirror.checkpoint();
    Instant time = checkpoint.map(Checkpoint::sourceTime).orElse(null);
    boolean streaming = tableState == TableState.STREAMING;
    String position = checkpoint.map(Checkpoint::position).orElse(null);
    // An idle table gets no commits, and is as far along as the pipeline.
    if (streaming && position != null && state.position() != null) {
      position = log.position(position).advancedTo(log.position(state.position())).text();
    }
    if (streaming
        && time != null
        && state.time() != null
        && Instant.parse(state.time()).isAfter(time)) {
      time = Instant.parse(state.time());
    }
    Long lag = time == null ? null : Math.max(0, Duration.between(time, Instant.now()).toSeconds());
    return new StatusReport.Table(
        entry.source().toString(),
        entry.mirror().toString(),
        tableState,
        tableState == entry.state() ? entry.reason() : null,
        mirror.rows(),
        deadLetters.applyAsLong(entry.source()),
        position,
        time,
        streaming && Long.valueOf(0).equals(lagBytes) ? lagBytes : lag,
        mirror.foreign() ? null : mirror.metadataLocation().orElse(null),
        StoredAudit.report(audits.get(entry.source())),
        Optional.ofNullable(entry.copy())
            .filter(id -> !entry.copyCommittedTo(mirror))
            .map(copies::get)
            .map(progress -> progress.report(Instant.now()))
            .orElse(null));
  }
}
