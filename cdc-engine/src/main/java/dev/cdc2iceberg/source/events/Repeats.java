package dev.cdc2iceberg.source.events;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tells the events that a connector sends again after a restart, by their places in the log.
 *
 * <p>A connector that dies may have delivered an event to one partition and not an earlier one to
 * another. A key keeps to its partition, so each has a watermark of its own. Events without a key
 * go to any partition, so an event behind their one watermark is looked for among those read
 * before.
 */
final class Repeats {
  private static final int MOST_RECALLED = 200_000;

  /** By partition; null where none has come. */
  private final List<@Nullable Watermark> marks;

  private final ToIntFunction<ChangeEvent> fingerprint;
  private @Nullable Watermark truncated;

  /** How many events were skipped since one was taken. */
  private long skipped;

  private @Nullable Set<Long> recalled;
  private @Nullable LogPlace oldestRecalled;

  Repeats(@Nullable TableProgress saved, ToIntFunction<ChangeEvent> fingerprint) {
    this.marks = saved == null ? new ArrayList<>() : new ArrayList<>(saved.marks());
    this.truncated = saved == null ? null : saved.truncated();
    this.skipped = saved == null ? 0 : saved.skipped();
    this.fingerprint = fingerprint;
  }

  /** Forgets all events, as the table starts over. */
  void clear() {
    marks.clear();
    truncated = null;
    recalled = null;
  }

  List<@Nullable Watermark> marks() {
    return new ArrayList<>(marks);
  }

  @Nullable Watermark truncated() {
    return truncated;
  }

  long skipped() {
    return skipped;
  }

  /** Whether an event of a later place has been taken. */
  boolean overtaken(ChangeEvent event) {
    LogPlace place = event.place;
    return place != null
        && marks.stream().anyMatch(mark -> mark != null && mark.locate(event, place) < 0);
  }

  /**
   * Whether the event is a repeat, as far as that shows without its values. If not, and unless it
   * truncates, ask {@link #take} next.
   */
  boolean behind(ChangeEvent event, Partitions from) {
    LogPlace place = event.place;
    if (place == null) {
      return false;
    }
    if (truncated != null && truncated.locate(event, place) < (event.truncates() ? 1 : 0)) {
      return skip(event, from);
    }
    if (event.truncates()) {
      if (overtaken(event)) {
        throw new UnfitEventException("a TRUNCATE came after changes that are later than it", "");
      }
      clear();
      truncated =
          new Watermark(place, event.time().toEpochMilli(), 1, 0, event.sentAt, event.sentAt, -1);
      return false;
    }
    Watermark mark = mark(lane(event, from));
    return mark != null
        && mark.locate(event, place) < 0
        && !scattered(event, from)
        && skip(event, from);
  }

  private boolean skip(ChangeEvent event, Partitions from) {
    int lane = lane(event, from);
    Watermark mark = mark(lane);
    if (mark != null && !event.truncates()) {
      marks.set(lane, mark.withResent(event, 0));
    }
    skipped++;
    return true;
  }

  private static boolean scattered(ChangeEvent event, Partitions from) {
    return event.key == null && from.count() > 1;
  }

  private static int lane(ChangeEvent event, Partitions from) {
    return event.key == null ? 0 : from.current();
  }

  private @Nullable Watermark mark(int lane) {
    while (marks.size() <= lane) {
      marks.add(null);
    }
    return marks.get(lane);
  }

  /** Returns false if the event is a repeat, and otherwise remembers it. */
  boolean take(ChangeEvent event, int print, Partitions from) {
    LogPlace place = event.place;
    if (place == null) {
      return true;
    }
    int lane = lane(event, from);
    Watermark mark = mark(lane);
    int order = mark == null ? 1 : mark.locate(event, place);
    if (mark == null || order > 0) {
      long latest = Math.max(event.time().toEpochMilli(), mark == null ? 0 : mark.latestMillis());
      marks.set(lane, new Watermark(place, latest, 1, print, event.sentAt, event.sentAt, -1));
    } else if (scattered(event, from)) {
      boolean suspect = order < 0 || mark.sentLongBefore(event) || mark.restartsWith(event, print);
      if (suspect && wasRead(place, print, from)) {
        skipped++;
        return false;
      }
      marks.set(lane, order == 0 ? mark.withAnother(event) : mark);
    } else {
      int resent = mark.restartsWith(event, print) ? 0 : mark.resent();
      if (resent >= 0 && resent < mark.count()) {
        marks.set(lane, mark.withResent(event, resent + 1));
        return false;
      }
      marks.set(lane, mark.withAnother(event));
    }
    skipped = 0;
    if (recalled != null && recalled.add(id(place, print)) && recalled.size() > MOST_RECALLED) {
      recalled = null;
    }
    return true;
  }

  private boolean wasRead(LogPlace place, int print, Partitions from) {
    if (recalled == null) {
      Set<Long> ids = new HashSet<>();
      oldestRecalled = null;
      from.lookBack(
          skipped,
          (earlier, oldest) -> {
            LogPlace at = earlier.place;
            if (at != null && !earlier.truncates()) {
              ids.add(id(at, fingerprint.applyAsInt(earlier)));
              if (oldest && (oldestRecalled == null || at.compareTo(oldestRecalled) > 0)) {
                oldestRecalled = at;
              }
            }
          });
      recalled = ids;
    }
    return recalled.contains(id(place, print))
        || (oldestRecalled != null && place.compareTo(oldestRecalled) < 0);
  }

  private static long id(LogPlace place, int print) {
    return (long) Arrays.hashCode(place.order()) << Integer.SIZE | Integer.toUnsignedLong(print);
  }
}
