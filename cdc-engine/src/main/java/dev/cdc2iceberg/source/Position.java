package dev.cdc2iceberg.source;

import java.time.Instant;

/**
 * An offset in the source, as a set of committed transactions: those before an LSN, binlog position
 * or GTID set, or those visible in a snapshot. Immutable.
 */
public interface Position {
  /** Whether a stream at this position has passed all transactions of {@code other}. */
  boolean reached(Position other);

  /**
   * Whether it includes a transaction of a stream.
   *
   * @param transaction as {@link Change.Begin} names it
   * @param start the position of the stream's last commit before it
   */
  boolean includes(String transaction, Position start);

  /** Returns the union of these transactions and those before a commit's position. */
  Position advancedTo(Position cut);

  /** Identifies the server whose log this position belongs to. */
  String server();

  /** Serializes it for the Iceberg table's properties. Later releases must parse this. */
  String text();

  /** Like {@link #text}, with anything bulky that only the pipeline's own position must keep. */
  default String fullText() {
    return text();
  }

  /** A position, with the source's time at it. */
  record Timed(Position position, Instant time) {}
}
