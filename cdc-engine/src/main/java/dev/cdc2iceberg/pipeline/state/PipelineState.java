package dev.cdc2iceberg.pipeline.state;

import dev.cdc2iceberg.iceberg.ControlTable;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.pipeline.backlog.FileRange;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the control table holds. It is saved after the data tables, so they are never behind it.
 *
 * @param position where the stream resumes; null if the source keeps no log for the pipeline
 * @param time the source's clock there
 * @param refusal why the position is lost, if it is known to be
 */
public record PipelineState(
    @Nullable String position,
    @Nullable String time,
    List<Entry> tables,
    @Nullable Refusal refusal) {
  /**
   * A server's log was found not to continue the position. That stays true until a new copy, even
   * if the log grows until it seems to. Another server, such as the right one after a mistaken
   * address, is judged afresh.
   */
  public record Refusal(String server, String reason) {}

  /**
   * One table.
   *
   * @param mirror its name in Iceberg
   * @param copy until it joins, the id that its new copy gives the mirror
   * @param staleCopy format 1 has this instead: the id of the copy that it had before
   * @param notes where a copy that can be resumed keeps its progress
   * @param commits how far its Iceberg table had come, at least
   */
  public record Entry(
      TableName source,
      TableName mirror,
      TableState state,
      @Nullable String reason,
      @Nullable String copy,
      @Nullable String staleCopy,
      @Nullable String notes,
      @Nullable SavedBacklog backlog,
      long commits) {
    public Entry renamed(TableName newSource, TableName newMirror) {
      return new Entry(
          newSource, newMirror, state, reason, copy, staleCopy, notes, backlog, commits);
    }

    /** Whether the copy that it names was committed since it was saved. */
    public boolean copyCommittedTo(Mirror table) {
      return table.checkpoint().isPresent()
          && (copy != null ? copy.equals(table.copyId()) : !table.copyId().equals(staleCopy));
    }
  }

  /**
   * A table's changes up to the position that its mirror lacks. Tables that cascade to each other
   * may share the files.
   *
   * @param definition the source table at the position
   * @param parts those that must be copied before the files can be committed; null if they can be
   *     committed as they are
   */
  public record SavedBacklog(List<FileRange> files, String definition, @Nullable String parts) {}

  public static PipelineState read(ControlTable control) {
    return control
        .state()
        .map(StoredState::read)
        .orElse(new PipelineState(null, null, List.of(), null));
  }

  /** Why the log cannot be read on from the position, if so. Empty if no stream has started. */
  public Optional<String> gap(Source.Log log) {
    if (position == null) {
      return Optional.empty();
    }
    return log.gapAfter(log.position(position))
        .or(
            () ->
                Optional.ofNullable(refusal)
                    .filter(known -> known.server().equals(log.end().server()))
                    .map(Refusal::reason));
  }

  /** The same, remembering a gap in this server's log. One of the position's own server stays. */
  public PipelineState refusing(Source.Log log, String reason) {
    boolean keep =
        refusal != null
            && position != null
            && refusal.server().equals(log.position(position).server());
    return keep
        ? this
        : new PipelineState(position, time, tables, new Refusal(log.end().server(), reason));
  }

  /** The same, with these entries in place of any of the same tables. */
  public PipelineState with(List<Entry> newer) {
    Map<TableName, Entry> merged = new TreeMap<>();
    Stream.concat(tables.stream(), newer.stream())
        .forEach(entry -> merged.put(entry.source(), entry));
    return new PipelineState(position, time, List.copyOf(merged.values()), refusal);
  }

  /** Empty unless a stream has started. */
  public Optional<Position.Timed> resume(Source.Log log) {
    return position == null || time == null
        ? Optional.empty()
        : Optional.of(new Position.Timed(log.position(position), Instant.parse(time)));
  }

  public boolean refreshes(TableName source) {
    return entry(source).filter(entry -> entry.state() == TableState.REFRESHING).isPresent();
  }

  public Optional<Entry> entry(TableName source) {
    return tables.stream().filter(entry -> entry.source().equals(source)).findFirst();
  }

  /** The entry's state, allowing for a copy that was committed since and has no backlog. */
  public TableState stateOf(Entry entry, Mirror mirror) {
    if (entry.state() == TableState.COPYING
        && entry.backlog() == null
        && entry.copyCommittedTo(mirror)) {
      return position == null ? TableState.COPIED : TableState.STREAMING;
    }
    return entry.state();
  }
}
