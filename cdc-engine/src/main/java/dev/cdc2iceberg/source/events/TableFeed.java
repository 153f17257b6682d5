package dev.cdc2iceberg.source.events;

import dev.cdc2iceberg.iceberg.table.StoredName;
import dev.cdc2iceberg.row.Replacement;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowFilter;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.BadValue;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.RowLimit;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Turns one table's events, in the order that they happened, into its changes. */
public final class TableFeed {
  private final FeedOutput out;
  private final String key;
  private final Repeats repeats;
  private TableName name;
  private @Nullable EventTable definition;
  private @Nullable RowDecoder rows;
  private @Nullable RowDecoder keys;
  private EventFeed.@Nullable RowHash hash;
  private @Nullable String topicId;
  private Supplier<List<Long>> offsets = List::of;

  /** Whether some of its events are not in its mirror, so that only a snapshot can help. */
  private boolean lost;

  private boolean lossReported;

  /** The rows of the copy that is under way; -1 if there is none. */
  private long copied = -1;

  private boolean copyReplaces;
  private boolean midSnapshot;
  private long snapshotEndedAt;

  /** The old key of a change of key whose insert has not come yet. */
  private @Nullable Row movedFrom;

  TableFeed(
      FeedOutput out,
      String key,
      TableName name,
      @Nullable TableProgress saved,
      @Nullable EventTable definition) {
    this.out = out;
    this.key = key;
    this.name = name;
    this.definition = definition;
    this.repeats = new Repeats(saved, this::fingerprintOfEarlier);
    this.lost = saved != null && definition == null;
    this.midSnapshot = saved != null && saved.midSnapshot();
    this.snapshotEndedAt = saved == null ? 0 : saved.snapshotEndedAt();
  }

  /** Debezium names a table's topic {@code prefix.schema.table}. */
  public static TableName presumedName(String topic) {
    List<String> words = List.of(("kafka." + topic).split("\\.", -1));
    return new TableName(words.get(words.size() - 2), words.get(words.size() - 1));
  }

  String key() {
    return key;
  }

  public TableName name() {
    return name;
  }

  /** Whether an event has told which table it is. */
  public boolean identified() {
    return definition != null || lost;
  }

  public void rename(TableName real) {
    name = real;
  }

  /** Has its progress include a topic's offsets. */
  public void readFrom(String topic, Supplier<List<Long>> next) {
    topicId = topic;
    offsets = next;
  }

  /** Says that its offsets have moved. */
  public void advance() {
    out.advance(this);
  }

  /** Says that the events before the next one are gone, which may have begun a snapshot. */
  public void skipped() {
    midSnapshot = true;
    copied = -1;
  }

  TableProgress progress() {
    return new TableProgress(
        StoredName.of(name),
        topicId,
        offsets.get(),
        repeats.marks(),
        repeats.truncated(),
        repeats.skipped(),
        midSnapshot,
        snapshotEndedAt,
        definition != null && !lost && copied < 0);
  }

  /** See {@link ChangeStream#attach} and {@link ChangeStream#detach}. */
  public void followed(boolean value) {
    lost = !value;
    lossReported = !value;
  }

  public boolean copying() {
    return copied >= 0;
  }

  /** Whether it has half of a change of key, so that no transaction may end. */
  public boolean midChange() {
    return movedFrom != null;
  }

  /** Takes an event whose flags alone tell where a snapshot begins and ends. */
  public void acceptFlagged(ChangeEvent event, Partitions from) {
    boolean last = event.snapshot == ChangeEvent.Snapshot.LAST;
    if (last && !midSnapshot && event.sentAt == snapshotEndedAt) {
      return;
    }
    if (event.snapshot == ChangeEvent.Snapshot.FIRST || (last && !midSnapshot)) {
      beginCopy(event);
    } else if (copying() && !event.ofSnapshot()) {
      if (copyReplaces && copied > 1) {
        stop(new UnfitEventException("the connector's snapshot of it was not finished", ""));
      }
      endCopy();
    }
    accept(event, from);
    midSnapshot = event.ofSnapshot() && !last;
    if (last) {
      snapshotEndedAt = event.sentAt;
      endCopy();
    }
  }

  /** Debezium flags the only row of a snapshot's first table as its first, and not as its last. */
  public boolean mayHaveOnlyRow() {
    return copied == 1;
  }

  /** Starts the table over, with the schema of a snapshot's row. */
  public void beginCopy(ChangeEvent event) {
    try {
      copyReplaces = identified();
      copied = 0;
      start(EventTable.of(event), true);
    } catch (UnfitEventException e) {
      stop(e);
    }
  }

  /** For a table that a snapshot of all tables had no row of. */
  public void copyAsEmpty() {
    if (definition != null) {
      copied = 0;
      start(definition, true);
    }
  }

  private void start(EventTable table, boolean snapshot) {
    flushMove();
    redefine(table);
    repeats.clear();
    followed(true);
    advance();
    out.add(new Change.CopyBegin(new FollowedTable(table, out.position().only(key)), snapshot));
  }

  public void endCopy() {
    if (copying() && !lost) {
      out.add(new Change.CopyEnd(name));
    }
    copied = -1;
    advance();
  }

  /** Takes an event, as a row of the copy if one is under way. */
  public void accept(ChangeEvent event, Partitions from) {
    advance();
    if (lost) {
      stop(
          new UnfitEventException(
              "some of its changes were passed over while it was not mirrored", ""));
      return;
    }
    try {
      if (repeats.behind(event, from)) {
        return;
      }
      if (!event.truncates()) {
        change(event, from);
      } else if (definition != null) {
        flushMove();
        out.add(new Change.Truncate(name));
      }
    } catch (UnfitEventException e) {
      stop(e);
    }
  }

  private void change(ChangeEvent event, Partitions from) {
    if (definition == null) {
      start(EventTable.of(event), false);
      out.add(new Change.CopyEnd(name));
    }
    RowDecoder decoder = follow(event);
    if (event.key == null && event.place == null && !event.ofSnapshot()) {
      throw new UnfitEventException(
          "it has no key, and its events have no log position to tell repeats by",
          "Give it a key with the connector's message.key.columns.");
    }
    boolean ending = event.op == ChangeEvent.Op.INSERT && event.movesKey;
    Row old = identity(event, decoder);
    Row row =
        event.after == null
            ? null
            : decoder.decode(
                event.after,
                event.op == ChangeEvent.Op.UPDATE || ending ? out.placeholder() : null);
    if (row != null && RowLimit.exceededBy(row.size())) {
      stop(RowLimit.refusal(name, row.size()));
      return;
    }
    List<BadValue> badValues = decoder.badValues();
    if (event.place != null && !repeats.take(event, fingerprint(event, old, row), from)) {
      return;
    }
    copied += copying() ? 1 : 0;
    if (ending && row != null && movedFrom != null) {
      out.add(new Change.Update(name, movedFrom, row, badValues));
      movedFrom = null;
      return;
    }
    flushMove();
    if (row == null && event.movesKey) {
      movedFrom = old;
    } else if (row == null) {
      out.add(new Change.Delete(name, Objects.requireNonNull(old)));
    } else if (event.op == ChangeEvent.Op.UPDATE) {
      out.add(new Change.Update(name, old, row, badValues));
    } else if (row.partial()) {
      throw new UnfitEventException(
          "a row with an unchanged TOAST value changed its key, and its old key is not known", "");
    } else {
      out.add(new Change.Insert(name, row, badValues));
    }
  }

  /** Gives up waiting for the second half of a change of key, and deletes the old row. */
  public void flushMove() {
    if (movedFrom != null) {
      out.add(new Change.Delete(name, movedFrom));
      movedFrom = null;
    }
  }

  /** The key of a deleted row, or without a key the whole of a deleted or updated one. */
  private @Nullable Row identity(ChangeEvent event, RowDecoder decoder) {
    Struct given = event.key;
    if (given != null) {
      return event.op == ChangeEvent.Op.DELETE
          ? Objects.requireNonNull(keys).decode(given, null)
          : null;
    } else if (event.op == ChangeEvent.Op.INSERT) {
      return null;
    } else if (event.before == null) {
      throw new UnfitEventException(
          "it has no key, and its events lack the old row",
          "Give it a key, or have the database log whole rows, as REPLICA IDENTITY FULL does.");
    }
    return decoder.decode(event.before, null);
  }

  private int fingerprint(ChangeEvent event, @Nullable Row old, @Nullable Row row) {
    if (hash == null) {
      hash = out.feed().hash(Objects.requireNonNull(definition));
    }
    return 31 * hash.of(old, row) + event.op.name().hashCode();
  }

  private int fingerprintOfEarlier(ChangeEvent event) {
    RowDecoder decoder = rows != null && rows.reads(event.rowSchema) ? rows : decoder(event);
    return fingerprint(
        event,
        event.before == null || event.op == ChangeEvent.Op.INSERT
            ? null
            : decoder.decode(event.before, null),
        event.after == null
            ? null
            : decoder.decode(
                event.after, event.op == ChangeEvent.Op.UPDATE ? out.placeholder() : null));
  }

  /**
   * Evolves the table to the event's schema, unless a later event has come, and returns its
   * decoder.
   */
  private RowDecoder follow(ChangeEvent event) {
    Struct given = event.key;
    if (rows != null
        && rows.reads(event.rowSchema)
        && (given == null ? keys == null : keys != null && keys.reads(given.schema()))) {
      return rows;
    }
    EventTable before = Objects.requireNonNull(definition);
    boolean late = repeats.overtaken(event);
    EventTable after = late ? before : before.evolvedBy(event);
    if (!after.equals(before)) {
      flushMove();
      redefine(after);
      out.add(new Change.SchemaChange(after));
      List<Replacement> fills = after.fillsSince(before, event);
      if (!fills.isEmpty()) {
        out.add(
            new Change.Rewrite(
                name,
                RowFilter.ALL,
                fills,
                "its earlier rows got the defaults of its new columns"));
      }
    }
    keys =
        given == null
            ? null
            : new RowDecoder(given.schema(), after.rowSchema().identityColumns(), event.connector);
    RowDecoder decoder = decoder(event);
    rows = late ? null : decoder;
    return decoder;
  }

  private RowDecoder decoder(ChangeEvent event) {
    return new RowDecoder(
        event.rowSchema, Objects.requireNonNull(definition).rowSchema().columns(), event.connector);
  }

  private void redefine(EventTable table) {
    definition = table;
    rows = null;
    hash = null;
  }

  /** Reports a record that is no event, unless the table is skipped anyway. */
  public void unreadable(String where, String reason) {
    if (!lost) {
      out.add(new Change.Unreadable(name, where, reason));
    }
  }

  /** Skips the table until its next snapshot. */
  public void stop(UnfitEventException why) {
    String fix = why.fix().isEmpty() ? "" : why.fix() + "\n  ";
    stop(
        "Cannot replicate %s: %s.\n  %s%s"
            .formatted(name, why.getMessage(), fix, out.feed().howToCopy(name)));
  }

  private void stop(String message) {
    if (!lossReported) {
      out.add(new Change.Stop(name, message));
    }
    movedFrom = null;
    followed(false);
    advance();
  }
}
