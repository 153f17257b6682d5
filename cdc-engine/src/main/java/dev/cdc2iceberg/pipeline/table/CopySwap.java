package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.write.StagedCopy;
import dev.cdc2iceberg.iceberg.write.TableWriter;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.source.transform.NewlyHiddenColumns;
import java.util.stream.IntStream;

/**
 * Puts a copy in the place of a mirror's rows. Each result is due a commit, which does the swap.
 */
record CopySwap(Workspace workspace, SystemTables systemTables, String copyId, boolean leftovers) {
  TableApplier replace(TableCopy.Files contents, SourceTable definition, Position.Timed at) {
    Mirror mirror = contents.mirror();
    boolean first = mirror.checkpoint().isEmpty();
    if (!first) {
      systemTables
          .history()
          .recordColumns(
              at.time(),
              definition.name(),
              mirror.rowSchema(),
              definition.rowSchema(),
              Column::name);
    }
    TableWriter writer = workspace.writer(mirror);
    writer.replaceWith(
        contents.copy(),
        copyId,
        first && leftovers
            ? NewlyHiddenColumns.all(definition)
            : NewlyHiddenColumns.columns(mirror, definition),
        DroppedPartitions.since(mirror, definition, workspace));
    return new TableApplier(mirror, writer, definition, at.position(), systemTables)
        .withCommitDue();
  }

  /**
   * Returns an applier that changes the copy's rows, as an upsert table's. A table that keeps its
   * past would record those changes as events that never were.
   */
  TableApplier stage(TableCopy.Files contents, SourceTable definition, Position position) {
    TableWriter staging =
        contents
            .mirror()
            .stagingWriter(contents.copy(), workspace.owner(), workspace.keys(), "staged");
    return new TableApplier(contents.mirror(), staging, definition, position, systemTables);
  }

  /** Like {@link #replace}, with the rows that an applier from {@link #stage} has come to. */
  TableApplier fold(TableApplier staged, Position.Timed at) {
    RowSchema rowSchema = staged.definition().rowSchema();
    Mirror target = workspace.mirror(staged.definition().name());
    StagedCopy folded = target.newCopy(rowSchema, at.time());
    int[] all = IntStream.range(0, rowSchema.columns().size()).toArray();
    folded.writePart(0, rows -> staged.writer().forEachCurrent(all, rows));
    staged.writer().truncate();
    return replace(new TableCopy.Files(target, folded), staged.definition(), at);
  }
}
