package dev.cdc2iceberg.pipeline.apply;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.table.Checkpoint;
import dev.cdc2iceberg.iceberg.table.PreparedCommit;
import dev.cdc2iceberg.iceberg.write.TableWriter;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.HistoryTable;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.row.Column;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.source.BadValue;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.Part;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies the stream's changes to one mirror, and knows how far that has come. One thread at a time
 * may use it, and none after it has thrown.
 */
public final class TableApplier {
  private final Mirror mirror;
  private final TableWriter writer;
  private final SystemTables systemTables;
  private SourceTable definition;
  private Position position;

  /** The stream's definition, which differs only after a skipped schema change. */
  private @Nullable SourceTable skipped;

  private @Nullable ForeignKeyIndex foreignKeyIndex;
  private Change.@Nullable Begin transaction;
  private boolean replaying;
  private boolean dirty;
  private boolean held;

  /**
   * True from the start of a held copy until its commit, as only a committed table can be diverted.
   */
  private boolean uncommittedCopy;

  private long changes;
  private long committed;

  /** The writer must have the definition's schema, and contain the position's transactions. */
  public TableApplier(
      Mirror mirror,
      TableWriter writer,
      SourceTable definition,
      Position position,
      SystemTables systemTables) {
    this.mirror = mirror;
    this.writer = writer;
    this.definition = definition;
    this.position = position;
    this.systemTables = systemTables;
  }

  /** Carries on from a mirror's checkpoint. */
  public static TableApplier resume(Mirror mirror, Workspace workspace, SystemTables systemTables) {
    Checkpoint checkpoint =
        mirror
            .checkpoint()
            .orElseThrow(() -> new DivergedException("its Iceberg table was dropped"));
    SourceTable definition = workspace.source().table(checkpoint.definition());
    TableWriter writer = workspace.writer(mirror);
    writer.updateSchema(definition.rowSchema());
    TableApplier applier =
        new TableApplier(
            mirror,
            writer,
            definition,
            workspace.source().log().position(checkpoint.position()),
            systemTables);
    applier.dirty = writer.outdated();
    return applier;
  }

  public Mirror mirror() {
    return mirror;
  }

  public TableWriter writer() {
    return writer;
  }

  public SourceTable definition() {
    return definition;
  }

  public Position position() {
    return position;
  }

  /** Whether it is due a commit. */
  public boolean dirty() {
    return dirty && !held;
  }

  /** Sets whether it is kept out of every commit, as a copy is until it is whole. */
  public void held(boolean value) {
    held = value;
    uncommittedCopy |= value;
  }

  /** For when its writer has been given other work than changes. */
  public TableApplier withCommitDue() {
    dirty = true;
    return this;
  }

  public long uncommittedChanges() {
    return held ? 0 : changes;
  }

  /** The changes that were committed since the last call. */
  public long takeCommitted() {
    long taken = committed;
    committed = 0;
    return taken;
  }

  /** Whether its rows may already contain the changes to come, or later ones. */
  boolean replaying() {
    return replaying;
  }

  public void replaying(boolean value) {
    writer.replaying(value);
    replaying = value;
  }

  /** Null until a cascade needs it, and again after a change that it cannot follow. */
  @Nullable ForeignKeyIndex foreignKeyIndex() {
    return foreignKeyIndex;
  }

  void index(ForeignKeyIndex built) {
    foreignKeyIndex = built;
  }

  /** Whether the change would take so long that other tables should not wait for it. */
  boolean isSlow(Change.OfTable change) {
    if (uncommittedCopy) {
      return false;
    } else if (change instanceof Change.Insert) {
      return writer.cost().insertIsSlow();
    } else if (change instanceof Change.Update update) {
      return writer.cost().lookupIsSlow(update.row().partial());
    } else if (change instanceof Change.Truncate) {
      return writer.cost().truncateIsSlow();
    } else if (change instanceof Change.Explained) {
      return writer.cost().scanIsSlow();
    }
    return change instanceof Change.Delete && writer.cost().lookupIsSlow(false);
  }

  /**
   * Whether its rows already contain a change. A copy never reflects a partition that vanished
   * while it ran.
   */
  boolean shows(Change.Begin begin, Position start, Change.OfTable change) {
    return position.includes(begin.transaction(), start)
        && !(replaying
            && change instanceof Change.RemovePart removal
            && removal.cause() == Change.RemovePart.Cause.VANISHED);
  }

  /** Skips a change that its rows already contain. */
  void skip(Change.OfTable change) {
    if (change instanceof Change.SchemaChange redefine) {
      skipped = redefine.definition();
    }
  }

  /**
   * Fails unless the stream's next rows will have the mirror's schema, and its cascades the same
   * foreign keys.
   */
  public void requireSameSchema() {
    if (skipped != null
        && !(skipped.rowSchema().equals(definition.rowSchema())
            && skipped.foreignKeys().equals(definition.foreignKeys()))) {
      throw new DivergedException("it was altered as its copy began");
    }
    skipped = null;
  }

  /** For any change but a cascade. */
  @SuppressWarnings("ReferenceEquality") // Each transaction is one object.
  void apply(Change.Begin begin, Change.OfTable change) {
    if (transaction != begin) {
      requireSameSchema();
      transaction = begin;
      writer.begin(begin.transaction(), begin.time());
    }
    dirty = true;
    changes++;
    if (foreignKeyIndex != null && !foreignKeyIndex.follow(change)) {
      foreignKeyIndex = null;
    }
    if (change instanceof Change.Insert insert) {
      writer.insert(insert.row());
      account(insert.row(), insert.badValues());
    } else if (change instanceof Change.Update update) {
      writer.update(update.oldKey(), update.row());
      account(update.row(), update.badValues());
    } else if (change instanceof Change.Delete delete) {
      writer.delete(delete.key());
    } else if (change instanceof Change.Truncate) {
      writer.truncate();
      systemTables
          .history()
          .record(
              begin.time(), definition.name(), HistoryTable.Event.TRUNCATED, "all rows are gone");
    } else if (change instanceof Change.SchemaChange redefine) {
      if (replaying
          && redefine.definition().foreignKeys().size() != definition.foreignKeys().size()) {
        throw new DivergedException("it got a foreign key that cascades during its copy");
      }
      RowSchema next = redefine.definition().rowSchema();
      systemTables
          .history()
          .recordColumns(begin.time(), definition.name(), definition.rowSchema(), next, Column::id);
      writer.updateSchema(next);
      definition = redefine.definition();
    } else if (change instanceof Change.RemovePart removal) {
      if (removal.cause() == Change.RemovePart.Cause.TRUNCATED) {
        writer.replaceWhere(List.of(removal.part().rows()), none -> {});
      } else {
        writer.drop(removal.part().rows());
      }
      record(begin, HistoryTable.Event.TRUNCATED, removal);
    } else if (change instanceof Change.CopyPart copy) {
      record(begin, HistoryTable.Event.ALTERED, copy);
    } else if (change instanceof Change.Rewrite rewrite) {
      rewrite(begin, rewrite);
    } else if (change instanceof Change.ResyncRequired stale) {
      throw new DivergedException(stale.reason());
    }
  }

  private void rewrite(Change.Begin begin, Change.Rewrite rewrite) {
    // Rows from a later snapshot have the new values already, but lack a column added since.
    if (replaying
        && rewrite.values().stream().anyMatch(value -> value.to() != null && !value.fills())) {
      throw new DivergedException(rewrite.reason());
    }
    if (!rewrite.values().isEmpty()) {
      writer.rewrite(rewrite.where(), rewrite.values(), rewrite.reason());
    }
    if (rewrite.values().stream().anyMatch(value -> value.to() != null)) {
      record(begin, HistoryTable.Event.ALTERED, rewrite);
    }
  }

  private void record(Change.Begin begin, HistoryTable.Event event, Change.Explained change) {
    systemTables.history().record(begin.time(), definition.name(), event, change.reason());
  }

  /** Replaces the rows of some parts with those that they have at the given time. */
  public void replaceParts(List<Part> parts, Instant time, Consumer<Consumer<Row>> rows) {
    dirty = true;
    transaction = null;
    foreignKeyIndex = null;
    writer.begin(null, time);
    writer.replaceWhere(parts.stream().map(Part::rows).toList(), rows);
  }

  private void account(Row row, List<BadValue> values) {
    if (!values.isEmpty()) {
      systemTables.deadLetters().record(definition.name(), definition.rowSchema(), row, values);
    }
  }

  /** Writes all that a commit up to the cut needs. */
  PreparedCommit prepare(Position.Timed cut) {
    position = position.advancedTo(cut.position());
    committed += changes;
    changes = 0;
    dirty = false;
    uncommittedCopy = false;
    return writer.prepare(
        new Checkpoint(definition.name(), position.text(), cut.time(), definition.text()));
  }
}
