package dev.cdc2iceberg.source;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.LogReport;
import dev.cdc2iceberg.row.Comments;
import dev.cdc2iceberg.row.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A database to replicate. Every source implements the abstract methods. Those that return an
 * {@link Optional} are capabilities, which a source may lack. A {@link SourceProvider} ties it to
 * its URL schemes, and {@code SourceContract} tests what is promised here.
 *
 * <p><b>Order of calls.</b> It connects on first use. A first run calls {@link #check}, {@link
 * #select}, {@link LogRetention#publish}, {@link Log#start} and {@link #follow}. Each table is then
 * added with {@link #current}, {@link ChangeStream#attach} and {@link #snapshot}, in that order, so
 * that the stream has every transaction that the snapshot lacks. A later run parses its stored
 * offsets and definitions with {@link Log#position} and {@link #table}, checks {@link
 * Log#gapAfter}, and passes them to {@link #follow}. Close snapshots and streams before their
 * source.
 *
 * <p><b>Threads.</b> Several threads may call a source, but their queries may share one connection
 * and wait for each other. Work that can block, such as a copy job, therefore opens a source of its
 * own. Positions and definitions are immutable, and valid in every source of the same database.
 *
 * <p><b>Failures.</b> Any call that reaches the server may throw {@link Failure}, whose message has
 * no secret. Kind {@code USER} needs a person to act. After kind {@code OUTSIDE}, close the source
 * and retry with a new one. {@link Failure#isBusy} means that a lock was in the way, and the call
 * may be repeated shortly. A problem with one table is not thrown but returned: as a {@link
 * Finding}, in {@link SourceSnapshot#postponed}, or as a {@link Change.ResyncRequired}.
 */
public interface Source extends AutoCloseable {
  /** What the caller will do, which decides the privileges and server settings that it needs. */
  enum Purpose {
    /** Read snapshots only. */
    COPY,
    /** Read snapshots, and stream changes from the log. */
    STREAM
  }

  /** Checks the server's settings and the user's privileges. Changes nothing. */
  List<Finding> check(Purpose purpose);

  /** Lists the tables that the settings select now, with their problems. Changes nothing. */
  Selection select(Purpose purpose);

  /**
   * Returns the current definition of each table that exists, with the position that the definition
   * is valid at. Waits for no table lock.
   */
  List<FollowedTable> current(List<TableName> tables);

  /**
   * Opens a consistent snapshot of the tables. For {@code STREAM}, it includes every transaction on
   * them that a stream may have read before this call, and the log has every one that it lacks.
   *
   * @param readers the most chunks that will be read at once
   * @param purpose {@code STREAM} if streaming will continue from the snapshot's position
   */
  SourceSnapshot snapshot(List<TableName> tables, int readers, Purpose purpose);

  /**
   * Opens a snapshot of one table for one reader, which includes the transactions of a position
   * that a stream has passed. Its own position need not be exact, which may spare the source a
   * lock.
   */
  default SourceSnapshot sample(TableName table, Position passed) {
    return snapshot(List.of(table), 1, Purpose.STREAM);
  }

  /** Returns the comments of those of the tables whose comments can be read now. */
  default Map<TableName, Comments> comments(List<TableName> tables) {
    return Map.of();
  }

  /** Returns the change log, without querying the server. */
  Log log();

  /**
   * Starts streaming as the pipeline's owner. A pipeline has one such stream at a time.
   *
   * @param from from {@link Log#start} or a {@link Change.Commit}, and not before any position that
   *     was acknowledged
   * @param tables each as its mirror has it; the transactions in a table's position are skipped
   */
  ChangeStream follow(Position from, List<FollowedTable> tables);

  /** Parses {@link SourceTable#text}, of this or an earlier release. Needs no server. */
  SourceTable table(String text);

  /** Fails any call that is waiting for the server, and every later one. Safe from any thread. */
  void interrupt();

  /** Disconnects. A replication slot or publication stays on the server. */
  @Override
  void close();

  /** Present if the server retains its log for this pipeline, rather than for a set time. */
  default Optional<LogRetention> retention() {
    return Optional.empty();
  }

  /** Present if the log can be read beside the owner. Without it, verify cannot rule out lag. */
  default Optional<LogObserver> observer() {
    return Optional.empty();
  }

  /** Present if several machines can read one table. Without it, one Spark task reads it whole. */
  default Optional<RemoteReader> remoteReader() {
    return Optional.empty();
  }

  /** Present if a table can show the rows of child tables. */
  default Optional<Inheritance> inheritance() {
    return Optional.empty();
  }

  /** Present if the source is a stream of events alone, whose tables and copies come with it. */
  default Optional<EventFeed> feed() {
    return Optional.empty();
  }

  /** Positions in the change log, such as the WAL or the binlog. */
  interface Log {
    /** Whether the server has a log for this pipeline now, without a call of {@link #start}. */
    boolean available();

    /**
     * Returns a position at the end of the log that a new stream can start from. A source with
     * {@link LogRetention} first creates its slot, if it has none.
     */
    Position start();

    /** Returns the end of the log: no transaction that is visible so far comes after it. */
    Position end();

    /** Whether any process is streaming as this pipeline's owner. */
    boolean inUse();

    /** Parses {@link Position#text}, of this or an earlier release. Needs no server. */
    Position position(String text);

    /** Says why streaming from the position would miss changes; empty if it would not. */
    Optional<String> gapAfter(Position position);

    /** Returns the lag of the position, in bytes of log. */
    long bytesAfter(Position position);

    /** Returns the lag of the position, with a warning if the log after it may soon be removed. */
    LogReport report(Position.Timed position);
  }
}
