package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;

/**
 * The latest place that a sequence of events has reached. It is stored as an array, in this order.
 *
 * @param latestMillis the latest time of any of the events, by the source's clock
 * @param count how many events of the place were taken
 * @param first the fingerprint of the first of those
 * @param resent how many of them have come again since; -1 unless the connector has gone back
 */
@JsonFormat(shape = JsonFormat.Shape.ARRAY)
@JsonPropertyOrder({
  "place",
  "latestMillis",
  "count",
  "first",
  "firstSentAt",
  "lastSentAt",
  "resent"
})
record Watermark(
    LogPlace place,
    long latestMillis,
    int count,
    int first,
    long firstSentAt,
    long lastSentAt,
    int resent) {
  /** The events of one place are sent together, and no restart of a connector is this quick. */
  private static final long RESTART_NANOS = 1_000_000_000;

  /** Negative if the event lies behind this, and positive if ahead or in another log. */
  int locate(ChangeEvent event, LogPlace at) {
    int order = place.comparableTo(at) ? at.compareTo(place) : 1;
    // A change that is newer than all before it is no repeat. The log was reset, or is another
    // server's.
    return order < 0 && event.time().toEpochMilli() > latestMillis ? 1 : order;
  }

  boolean sentLongBefore(ChangeEvent event) {
    return Math.abs(event.sentAt - lastSentAt) > RESTART_NANOS;
  }

  /** Whether an event of this place is its first one again, and not just another like it. */
  boolean restartsWith(ChangeEvent event, int fingerprint) {
    return fingerprint == first
        && (sentLongBefore(event)
            || (event.key != null && !event.mayHaveTwin())
            || (event.sentAt == firstSentAt && (event.finelyTimed() || !event.mayHaveTwin())));
  }

  Watermark withResent(ChangeEvent event, int number) {
    return new Watermark(place, latestMillis, count, first, firstSentAt, event.sentAt, number);
  }

  Watermark withAnother(ChangeEvent event) {
    return new Watermark(place, latestMillis, count + 1, first, firstSentAt, event.sentAt, -1);
  }
}
