package dev.cdc2iceberg.source.mysql.position;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.source.Position;
import org.jspecify.annotations.Nullable;

/**
 * A binlog offset between transactions. Positions compare by MySQL's GTIDs where both have them.
 * MariaDB's GTIDs can go back, so they count only between servers. Otherwise the file and offset
 * decide.
 *
 * @param anchor null if the position is not stored, or was stored before there were anchors
 */
public record BinlogPosition(
    String server, String file, long offset, @Nullable GtidSet gtids, @Nullable Anchor anchor)
    implements Position {
  private static final String MYSQL = "gtids=";
  private static final String MARIADB = "domains=";

  /** Reads {@link #text}. Throws a {@link Failure} for anything else. */
  public static BinlogPosition parse(String text) {
    try {
      return read(text);
    } catch (IllegalArgumentException | IndexOutOfBoundsException | Failure e) {
      throw Failure.user(
          "The stored offset '%s' is not a binlog position. Check that source.url names the mirror's source, and restore any cdc2iceberg.* table property that was edited."
              .formatted(text));
    }
  }

  private static BinlogPosition read(String text) {
    String[] parts = text.split(" ", 4);
    GtidSet gtids = null;
    if (parts[2].startsWith(MYSQL)) {
      gtids = GtidSet.Ranges.parse(parts[2].substring(MYSQL.length()));
    } else if (parts[2].startsWith(MARIADB)) {
      gtids = GtidSet.Domains.parse(parts[2].substring(MARIADB.length()));
    } else if (!parts[2].equals("-")) {
      throw new IllegalArgumentException("no GTID set");
    }
    if (number(parts[3]) < 0) {
      throw new IllegalArgumentException("no binlog file");
    }
    String[] point = parts[0].split("@", 2);
    Anchor anchor = point.length > 1 ? Anchor.parse(point[1]) : null;
    return new BinlogPosition(parts[1], parts[3], Long.parseLong(point[0]), gtids, anchor);
  }

  @Override
  public String text() {
    String executed =
        gtids == null ? "-" : (gtids instanceof GtidSet.Ranges ? MYSQL : MARIADB) + gtids.text();
    String point = offset + (anchor == null ? "" : "@" + anchor.text());
    return point + " " + server + " " + executed + " " + file;
  }

  public BinlogPosition anchored(Anchor at) {
    return new BinlogPosition(server, file, offset, gtids, at);
  }

  private boolean byOffset(BinlogPosition other) {
    return gtids instanceof GtidSet.Domains && server.equals(other.server);
  }

  /** The sequence number of a binlog file. Names do not sort, as it may outgrow its padding. */
  public static long number(String file) {
    return Long.parseLong(file.substring(file.lastIndexOf('.') + 1));
  }

  private int compareOffsets(BinlogPosition other) {
    int files = file.equals(other.file) ? 0 : Long.compare(number(file), number(other.file));
    return files != 0 ? files : Long.compare(offset, other.offset);
  }

  /** Whether it is later in the same server's binlog, or in another server's. */
  public boolean follows(BinlogPosition other) {
    return !server.equals(other.server) || compareOffsets(other) > 0;
  }

  /** Whether it includes the transaction that starts at the given position. */
  public boolean includes(GtidSet.@Nullable Gtid gtid, BinlogPosition start) {
    return (gtids != null && gtid != null && start.gtids != null && !byOffset(start))
        ? gtids.contains(gtid)
        : compareOffsets(start) > 0;
  }

  @Override
  public boolean includes(String transaction, Position start) {
    BinlogPosition at = (BinlogPosition) start;
    int split = transaction.lastIndexOf(':');
    String origin = transaction.substring(0, split);
    // A replica may have applied MySQL's GTIDs in another order. Other positions are prefixes.
    return (gtids instanceof GtidSet.Ranges && !origin.equals(at.file))
        ? gtids.contains(
            new GtidSet.Gtid(origin, 0, Long.parseLong(transaction.substring(split + 1))))
        : !at.reached(this);
  }

  @Override
  public boolean reached(Position other) {
    BinlogPosition goal = (BinlogPosition) other;
    return (gtids != null && goal.gtids != null && !byOffset(goal))
        ? gtids.containsAll(goal.gtids)
        : compareOffsets(goal) >= 0;
  }

  @Override
  public Position advancedTo(Position cut) {
    BinlogPosition point = (BinlogPosition) cut;
    if (point.reached(this)) {
      return point;
    }
    return gtids != null && point.gtids != null && !byOffset(point)
        ? new BinlogPosition(server, file, offset, gtids.union(point.gtids), anchor)
        : this;
  }
}
