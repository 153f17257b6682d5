package dev.cdc2iceberg.source.transform;

import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.MirrorSettings;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.source.decode.RowAssembler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Applies a pipeline's column settings to tables and to their changes. */
final class ColumnTransforms {
  private static final String UNFIT = "its settings no longer fit it";

  private final MirrorSettings settings;
  private final Hasher hasher;

  /** Each table as it was last stored, copied or streamed, if rules hid any of its columns then. */
  private final Map<TableName, TransformedTable> hiding = new ConcurrentHashMap<>();

  ColumnTransforms(MirrorSettings settings) {
    this.settings = settings;
    this.hasher = new Hasher(settings.maskKey());
  }

  /** Transforms a definition as it is, for a reader that writes none of its rows. */
  TransformedTable describe(SourceTable table) {
    ColumnTransform transform = transformOf(table);
    String signature = transform.signature();
    return new TransformedTable(table, transform, signature, signature, null);
  }

  /** The same for a copy, which must not show what a rule hid under another name. */
  TransformedTable transform(SourceTable table) {
    TransformedTable now = describe(table);
    TransformedTable before = hiding.get(table.name());
    Optional<String> exposure =
        before == null
            ? Optional.empty()
            : HiddenRenames.problem(
                before.transform(),
                now.transform(),
                table.incarnation() != 0 && table.incarnation() == before.incarnation());
    if (exposure.isPresent()) {
      return new TransformedTable(
          table, now.transform(), now.signature(), now.wanted(), exposure.get());
    }
    if (!now.transform().hiddenColumns().isEmpty()) {
      hiding.put(table.name(), now);
    }
    return now;
  }

  /** Transforms a stored definition, and remembers what it hides. */
  TransformedTable restore(SourceTable table, String madeWith) {
    ColumnTransform transform = transformOf(table);
    TransformedTable stored =
        new TransformedTable(table, transform, madeWith, transform.signature(), null);
    if (!transform.hiddenColumns().isEmpty()) {
      hiding.putIfAbsent(table.name(), stored);
    }
    return stored;
  }

  private ColumnTransform transformOf(SourceTable table) {
    TableName name = table.name();
    return new ColumnTransform(table, settings.of(name), settings.columnsOf(name), hasher);
  }

  /** Returns a sink that transforms a table's rows and passes them on. */
  SourceSnapshot.RowSink rows(SourceTable plain, SourceSnapshot.RowSink transformed) {
    ColumnTransform transform = transformOf(plain);
    if (transform.verbatim()) {
      return transformed;
    }
    return (row, badValues) -> {
      RowAssembler result = transform.row(row, badValues);
      transformed.accept(result.row(), result.badValues());
    };
  }

  /** Hashes only what the mirror shows. */
  EventFeed.RowHash hash(SourceTable plain) {
    TransformedTable table = describe(plain);
    ColumnTransform transform = table.transform();
    if (table.problem().isPresent()) {
      return (oldKey, row) -> 0;
    }
    return transform.verbatim()
        ? Objects::hash
        : (oldKey, row) ->
            Objects.hash(
                oldKey == null ? null : transform.key(oldKey),
                row == null ? null : transform.row(row, List.of()).row());
  }

  /** Makes a definition the one that a stream goes on with. */
  private void adopt(
      TransformedTable table, Map<TableName, Optional<ColumnTransform>> transformsByTable) {
    TableName name = table.name();
    if (settings.of(name).verbatim() && settings.columns().none()) {
      return;
    }
    if (table.exposure() != null) {
      transformsByTable.put(name, Optional.empty());
      return;
    }
    transformsByTable.put(name, Optional.of(table.transform()));
    if (table.transform().hiddenColumns().isEmpty()) {
      hiding.remove(name);
    } else {
      hiding.put(name, table);
    }
  }

  /**
   * Opens a stream of transformed changes. A table that its settings no longer fit needs a resync.
   */
  ChangeStream stream(
      List<FollowedTable> tables, Function<List<FollowedTable>, ChangeStream> opener) {
    Map<TableName, Optional<ColumnTransform>> transformsByTable = new HashMap<>();
    List<FollowedTable> plain = new ArrayList<>();
    for (FollowedTable mirrored : tables) {
      TransformedTable table = (TransformedTable) mirrored.table();
      plain.add(plain(mirrored));
      adopt(table, transformsByTable);
    }
    ChangeStream stream = opener.apply(plain);
    return new ChangeStream() {
      @Override
      public List<Change> poll(Duration wait) {
        List<Change> changes = new ArrayList<>(stream.poll(wait));
        changes.replaceAll(
            change ->
                change instanceof Change.OfTable ofTable
                    ? apply(ofTable, transformsByTable)
                    : change);
        return changes;
      }

      @Override
      public void mark(String token) {
        stream.mark(token);
      }

      @Override
      public void expect(Selection selection) {
        stream.expect(selection);
      }

      @Override
      public void attach(FollowedTable table, String token) {
        stream.attach(plain(table), token);
      }

      @Override
      public void detach(TableName table) {
        stream.detach(table);
      }

      @Override
      public void acknowledge(Position position) {
        stream.acknowledge(position);
      }

      @Override
      public void close() {
        stream.close();
      }
    };
  }

  private static FollowedTable plain(FollowedTable transformed) {
    TransformedTable table = (TransformedTable) transformed.table();
    return new FollowedTable(table.table(), transformed.position(), table.transform().leftOut());
  }

  private Change apply(
      Change.OfTable change, Map<TableName, Optional<ColumnTransform>> transformsByTable) {
    TableName name = change.table();
    if (change instanceof Change.Attached attached) {
      TransformedTable table = transform(attached.start().table());
      adopt(table, transformsByTable);
      return new Change.Attached(
          new FollowedTable(table, attached.start().position()), attached.token());
    }
    if (change instanceof Change.CopyBegin begin) {
      TransformedTable table = transform(begin.start().table());
      adopt(table, transformsByTable);
      if (table.problem().isPresent()) {
        transformsByTable.put(name, Optional.empty());
      } else if (settings.of(name).verbatim() && settings.columns().none()) {
        transformsByTable.remove(name);
      }
      return new Change.CopyBegin(
          new FollowedTable(table, begin.start().position()), begin.snapshot());
    }
    if (change instanceof Change.SchemaChange redefine) {
      return redefine(redefine.definition(), transformsByTable);
    }
    if (transformsByTable.isEmpty() || !transformsByTable.containsKey(name)) {
      return change;
    }
    ColumnTransform transform = transformsByTable.get(name).orElse(null);
    if (transform == null) {
      return new Change.ResyncRequired(name, UNFIT);
    }
    if (transform.verbatim()) {
      return change;
    }
    if (change instanceof Change.Insert insert) {
      RowAssembler row = transform.row(insert.row(), insert.badValues());
      return new Change.Insert(name, row.row(), row.badValues());
    }
    if (change instanceof Change.Update update) {
      RowAssembler row = transform.row(update.row(), update.badValues());
      return new Change.Update(
          name,
          update.oldKey() == null ? null : transform.key(update.oldKey()),
          row.row(),
          row.badValues());
    }
    if (change instanceof Change.RemovePart removal) {
      return orResync(
          transform
              .part(removal.part())
              .map(part -> new Change.RemovePart(name, part, removal.cause())),
          name,
          removal.reason());
    }
    if (change instanceof Change.CopyPart copy) {
      return orResync(
          transform.part(copy.part()).map(part -> new Change.CopyPart(name, part, copy.reason())),
          name,
          copy.reason());
    }
    if (change instanceof Change.Rewrite rewrite) {
      return orResync(transform.rewrite(rewrite), name, rewrite.reason());
    }
    return change instanceof Change.Delete delete
        ? new Change.Delete(name, transform.key(delete.key()))
        : change;
  }

  private Change redefine(
      SourceTable plain, Map<TableName, Optional<ColumnTransform>> transformsByTable) {
    TableName name = plain.name();
    TransformedTable table = describe(plain);
    ColumnTransform next = table.transform();
    Optional<String> problem = table.problem();
    if (transformsByTable.containsKey(name)) {
      ColumnTransform before = transformsByTable.get(name).orElse(null);
      // A merged table's ids go by its columns' names.
      problem =
          before == null
              ? problem.or(() -> Optional.of(UNFIT))
              : problem
                  .or(() -> HiddenRenames.problem(before, next, plain.members().isEmpty()))
                  .or(
                      () ->
                          next.changedSince(before)
                              .map(column -> "other settings now apply to its column " + column));
      if (problem.isEmpty()) {
        adopt(table, transformsByTable);
      } else {
        transformsByTable.put(name, Optional.empty());
      }
    }
    return problem
        .<Change>map(why -> new Change.ResyncRequired(name, why))
        .orElseGet(() -> new Change.SchemaChange(table));
  }

  private static Change orResync(Optional<? extends Change> change, TableName name, String reason) {
    return change.isPresent() ? change.get() : new Change.ResyncRequired(name, reason);
  }
}
