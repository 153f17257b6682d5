package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import java.time.Instant;
import java.util.UUID;

/**
 * A copy whose rows come through the stream, as changes to an empty table. Nothing of it is
 * committed until it is whole. For the writer's thread.
 */
public final class StreamedCopy {
  private final CopySwap swap;
  private final boolean staged;
  private final Position.Timed start;
  private TableApplier applier;
  private boolean whole;

  /** Starts without rows. */
  public StreamedCopy(
      Workspace workspace,
      SystemTables systemTables,
      Mirror mirror,
      Change.CopyBegin begin,
      Instant time) {
    SourceTable definition = begin.start().table();
    swap = new CopySwap(workspace, systemTables, UUID.randomUUID().toString(), false);
    start = new Position.Timed(begin.start().position(), time);
    staged = begin.snapshot() && workspace.keepsPast(definition.name());
    TableCopy.Files empty =
        new TableCopy.Files(mirror, mirror.newCopy(definition.rowSchema(), time));
    applier =
        staged
            ? swap.stage(empty, definition, start.position())
            : swap.replace(empty, definition, start);
    applier.writer().upserting();
    applier.held(true);
  }

  String id() {
    return swap.copyId();
  }

  /** Takes the table's changes. It may be another one after {@link #finish}. */
  public TableApplier applier() {
    return applier;
  }

  /** Whether the next cut commits it. */
  public boolean whole() {
    return whole;
  }

  void finish() {
    if (staged) {
      applier = swap.fold(applier, start);
      applier.held(true);
    }
    applier.held(false);
    whole = true;
  }
}
