package dev.cdc2iceberg.pipeline;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.HistoryTable;
import dev.cdc2iceberg.pipeline.table.Phase;
import dev.cdc2iceberg.pipeline.table.ReplicatedTable;
import dev.cdc2iceberg.pipeline.table.StreamedCopy;
import dev.cdc2iceberg.pipeline.table.TableRegistry;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.SchemaRules;
import dev.cdc2iceberg.source.SourceTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes in the tables and the copies that an {@link EventFeed} sends. For the writer's thread. */
record FeedTables(CommitCoordinator pipeline, ChangeStream stream, Workers workers) {
  private static final Logger LOG = LoggerFactory.getLogger(FeedTables.class);
  private static final Duration POLL = Duration.ofMillis(20);

  void accept(Change.OfFeed change, Instant time) {
    TableRegistry tables = pipeline.tables;
    ReplicatedTable known = tables.find(change.table());
    if (tables.held().contains(change.table())) {
      stream.detach(change.table());
      return;
    }
    try {
      if (change instanceof Change.CopyBegin begin) {
        begin(begin, time);
      } else if (change instanceof Change.Stop stop) {
        if (known == null || !(known.phase() instanceof Phase.Stopped)) {
          throw Failure.user(stop.message());
        }
      } else if (change instanceof Change.Unreadable record) {
        pipeline
            .systemTables
            .deadLetters()
            .recordUnreadable(record.table(), record.where(), record.reason());
      } else if (known != null && known.phase() instanceof Phase.Loading loading) {
        tables.finishLoad(loading.copy());
      }
    } catch (Failure | DivergedException e) {
      if (TableRegistry.retryable(e)) {
        throw e;
      }
      tables.fail(table(change.table()), e, time);
      stream.detach(change.table());
    }
  }

  /** Says that every table that had events when the run began is now known. */
  void caughtUp() {
    List<TableName> known = pipeline.tables.all().stream().map(table -> table.name).toList();
    Preconditions.unmatchedSoFar(pipeline.workspace.settings(), known)
        .forEach(finding -> LOG.warn("{} {}", finding.message(), finding.fix()));
  }

  private ReplicatedTable table(TableName name) {
    Workspace workspace = pipeline.workspace;
    if (pipeline.tables.find(name) == null) {
      pipeline.tables.add(
          new ReplicatedTable(
              name,
              workspace.mirrorName(name),
              ReplicatedTable.waiting(null),
              0,
              workspace.clock().instant()),
          false);
    }
    return pipeline.tables.get(name);
  }

  private void begin(Change.CopyBegin begin, Instant time) {
    Workspace workspace = pipeline.workspace;
    SourceTable definition = begin.start().table();
    Mirror mirror = workspace.mirror(begin.table());
    ReplicatedTable table = table(begin.table());
    while (table.lent()) {
      workers.drain(POLL);
    }
    List<Finding> refusals = new ArrayList<>(SchemaRules.check(definition));
    definition.problem().ifPresent(why -> refusals.add(SchemaRules.misconfigured(definition, why)));
    Preconditions.mirror(workspace.settings(), table.name, mirror).ifPresent(refusals::add);
    pipeline
        .tables
        .where(
            other ->
                other.mirrorName.equals(table.mirrorName)
                    && !other.name.equals(table.name)
                    && !other.resting())
        .forEach(
            other ->
                refusals.add(Preconditions.collision(other.name, table.name, table.mirrorName)));
    Finding.require(refusals);
    boolean replaces = mirror.checkpoint().isPresent();
    if (replaces && !begin.snapshot()) {
      throw new DivergedException("it has a mirror already, which its events do not continue");
    }
    pipeline.tables.load(
        table, () -> new StreamedCopy(workspace, pipeline.systemTables, mirror, begin, time));
    stream.attach(begin.start(), "");
    if (replaces) {
      pipeline
          .systemTables
          .history()
          .record(time, table.name, HistoryTable.Event.RECOPY, "the connector took a snapshot");
    } else if (!begin.snapshot()) {
      pipeline
          .systemTables
          .history()
          .record(
              time,
              table.name,
              HistoryTable.Event.CREATED,
              "it starts from a change, without a snapshot");
    }
  }
}
