package dev.cdc2iceberg.copy;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.Mirror;
import dev.cdc2iceberg.iceberg.write.StagedCopy;
import dev.cdc2iceberg.row.RowSchema;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Part;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.SchemaRules;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.util.Parallel;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to copy a table, which may take several jobs, snapshots and runs.
 *
 * <p>A large table with a key is split by key and saves its progress. Its chunks may then come from
 * different snapshots, and show a state that the table really had only once the backlog is replayed
 * over them. Any other table is read from one snapshot, or starts over.
 *
 * <p>One job or worker has it at a time. {@link #cancel}, {@link #redefine} and {@link
 * #progressLocation} are safe from any thread.
 */
public final class TableCopy {
  private static final Logger LOG = LoggerFactory.getLogger(TableCopy.class);

  /** How to split the table, given how earlier attempts ended. */
  public enum Strategy {
    /** By key only if the readers cannot take it in one round. */
    FASTEST,
    /** By key whatever its size, since an attempt was interrupted. */
    BY_KEY,
    /** Its backlog could not be replayed over chunks from several snapshots. */
    ONE_SNAPSHOT
  }

  /** The files so far, and the table that they are written for. */
  public record Files(Mirror mirror, StagedCopy copy) {}

  private final TableName name;
  private final String id;
  private final Strategy strategy;
  private final Supplier<Mirror> mirrors;

  private final CopyMeter meter = new CopyMeter();

  /** What is left to read of each chunk. */
  private final Map<Integer, SourceSnapshot.Chunk> unread = new ConcurrentSkipListMap<>();

  private @Nullable SourceTable definition;
  private Position.@Nullable Timed first;
  private @Nullable Files files;

  /** Empty for the whole table. */
  private List<Part> parts = List.of();

  private int chunks;
  private boolean restoring;
  private volatile boolean reloadNeeded;
  private volatile boolean mixed;
  private volatile boolean advanced;
  private volatile boolean cancelled;
  private volatile @Nullable String progressLocation;
  private volatile @Nullable SourceTable streamed;

  /**
   * Touches neither the source nor the catalog.
   *
   * @param id becomes the mirror's {@link Mirror#copyId}
   * @param mirrors gives a mirror that nothing has written with
   */
  public TableCopy(TableName name, String id, Strategy strategy, Supplier<Mirror> mirrors) {
    this.name = name;
    this.id = id;
    this.strategy = strategy;
    this.mirrors = mirrors;
  }

  /**
   * The copy whose progress an earlier run saved, if its files still fit the table and settings.
   */
  public static Optional<TableCopy> resume(
      TableName name, String id, String progressLocation, Supplier<Mirror> mirrors, Source source) {
    StoredPlan plan = mirrors.get().copyPlan(progressLocation).map(StoredPlan::read).orElse(null);
    if (plan == null) {
      return Optional.empty();
    }
    SourceTable table = source.table(plan.definition());
    if (table.outdated() || table.problem().isPresent() || !table.replayable()) {
      return Optional.empty();
    }
    TableCopy resumed = new TableCopy(name, id, Strategy.BY_KEY, mirrors);
    resumed.definition = table;
    resumed.first = plan.first(source.log());
    resumed.plan(plan.snapshotChunks());
    resumed.progressLocation = progressLocation;
    resumed.restoring = true;
    resumed.mixed = true;
    return Optional.of(resumed).filter(copy -> copy.files().copy().resumeFrom(progressLocation));
  }

  /**
   * A copy of some parts of a table that the stream already follows. It is never committed as it
   * is, nor resumed by a later run.
   */
  public static TableCopy ofParts(
      SourceTable table, List<Part> parts, Strategy strategy, Supplier<Mirror> mirrors) {
    TableCopy copy = new TableCopy(table.name(), UUID.randomUUID().toString(), strategy, mirrors);
    copy.definition = table;
    copy.parts = parts;
    return copy;
  }

  public CopyMeter meter() {
    return meter;
  }

  public boolean partial() {
    return !parts.isEmpty();
  }

  public TableName name() {
    return name;
  }

  public String id() {
    return id;
  }

  /** The table as of {@link #first}, once a job has begun it. */
  public SourceTable definition() {
    return Objects.requireNonNull(definition);
  }

  /** The oldest snapshot that rows were read from, once a job has begun it. */
  public Position.Timed first() {
    return Objects.requireNonNull(first);
  }

  /** Whether rows were read from a later snapshot too. */
  public boolean mixed() {
    return mixed;
  }

  /** Makes it count as {@link #mixed}, if it may be, and says so. Safe from any thread. */
  public boolean requireReplay() {
    if (replayable()) {
      mixed = true;
    }
    return replayable();
  }

  /** Makes it {@link #mixed} whatever its strategy, as its reads show later changes. */
  void readWithoutIsolation() {
    if (definition().rowSchema().keyless() || !definition().replayable()) {
      String why = "it has no consistent reads, and no mirrored key to reconcile them by";
      throw Failure.user(SchemaRules.unstreamable(definition(), why, null).explanation());
    }
    mixed = true;
  }

  private boolean replayable() {
    return strategy != Strategy.ONE_SNAPSHOT
        && !definition().rowSchema().keyless()
        && definition().replayable();
  }

  /** Where its progress is saved; null unless it can be resumed. */
  public @Nullable String progressLocation() {
    return progressLocation;
  }

  /** Whether it has a plan, which only a resumable copy can carry into another job. */
  public boolean planned() {
    return chunks > 0;
  }

  /** Whether rows were added since the last call. */
  public boolean takeAdvanced() {
    boolean was = advanced;
    advanced = false;
    return was;
  }

  /** The files, through a newly loaded table after {@link #reloadBeforeNextWrite}. */
  public Files files() {
    Files earlier = files;
    if (earlier != null && !reloadNeeded) {
      return earlier;
    }
    Mirror mirror = mirrors.get();
    StagedCopy copy = mirror.newCopy(definition().rowSchema(), first().time());
    if (earlier != null && !copy.adopt(earlier.copy())) {
      throw new DivergedException("its Iceberg table changed during the copy");
    }
    files = new Files(mirror, copy);
    reloadNeeded = false;
    return files;
  }

  /** Makes {@link #files} reload the table, since a failed write may have broken its FileIO. */
  public void reloadBeforeNextWrite() {
    reloadNeeded = true;
  }

  /**
   * Records the stream's current definition of the table.
   *
   * @throws DivergedException if a snapshot's columns could no longer be told apart by their names
   */
  public void redefine(SourceTable table) {
    RowSchema next = table.rowSchema();
    RowSchema before = streamed().rowSchema();
    if (Stream.of(before, definition().rowSchema())
        .anyMatch(old -> !old.equals(next) && Projection.alike(old, next))) {
      throw new DivergedException("its columns were replaced during the copy");
    }
    streamed = table;
  }

  private SourceTable streamed() {
    return Objects.requireNonNullElse(streamed, definition());
  }

  /** Makes its job leave it soon. It is attached to no stream after this returns. */
  public synchronized void cancel() {
    cancelled = true;
  }

  /** Deletes its files. No commit of them may have been tried. */
  public void discard() {
    progressLocation = null;
    if (files != null) {
      files.copy().discard();
    }
  }

  /** Deletes its saved progress, and leaves the data files to the table or to orphan removal. */
  public void discardProgress() {
    progressLocation = null;
    if (files != null) {
      files.copy().discardProgress();
    }
  }

  void requireWanted() {
    if (cancelled) {
      throw new CancellationException();
    }
  }

  synchronized void attach(ChangeStream stream, FollowedTable start) {
    if (!cancelled) {
      definition = start.table();
      stream.attach(start, id);
    }
  }

  /**
   * Gets ready to read from a snapshot.
   *
   * @param following whether a stream reports the table's schema changes
   */
  Projection enter(SourceTable seen, Position.Timed position, boolean following) {
    int width = seen.rowSchema().columns().size();
    if (!planned()) {
      if (definition != null && !fits(seen)) {
        throw Failure.busy("%s was altered as its copy began.".formatted(name));
      }
      definition = partial() ? definition : seen;
      first = position;
      try {
        files();
      } catch (DivergedException e) {
        String fix =
            "Give it another name in Iceberg, or run: cdc2iceberg drop --table " + name.forShell();
        throw Failure.user(SchemaRules.refuse(seen, e.reason(), fix).explanation());
      }
      return Projection.of(seen.rowSchema(), seen.rowSchema(), width);
    }
    restore();
    SourceTable followed = streamed();
    RowSchema known = followed.rowSchema();
    if (seen.incarnation() != definition().incarnation()
        || (!following && !seen.text().equals(definition().text()))) {
      throw new DivergedException("it was altered or replaced during the copy");
    }
    if (!Projection.alike(known, seen.rowSchema()) || !followed.accountsFor(seen)) {
      throw Failure.busy(
          "The copy of %s waits for the stream to reach its schema change.".formatted(name));
    }
    mixed = true;
    files();
    return Projection.of(definition().rowSchema(), known, width);
  }

  private boolean fits(SourceTable seen) {
    return partial()
        ? seen.incarnation() == definition().incarnation()
            && Projection.alike(definition().rowSchema(), seen.rowSchema())
            && streamed().accountsFor(seen)
        : definition().text().equals(seen.text());
  }

  SourceSnapshot.Size size(SourceSnapshot snapshot) {
    List<SourceSnapshot.Size> sizes =
        partial()
            ? parts.stream().map(part -> snapshot.size(name, part)).toList()
            : List.of(snapshot.size(name));
    return new SourceSnapshot.Size(
        sizes.stream().mapToLong(SourceSnapshot.Size::rows).sum(),
        sizes.stream().mapToLong(SourceSnapshot.Size::bytes).sum());
  }

  /** See {@link SourceSnapshot#split}. Each part gets its share of the chunks. */
  List<SourceSnapshot.Chunk> chunks(SourceSnapshot snapshot, int count, boolean byKey) {
    if (!partial()) {
      return snapshot.split(name, count, byKey);
    }
    double perByte = (double) count / Math.max(1, size(snapshot).bytes());
    return parts.stream()
        .flatMap(
            part ->
                snapshot
                    .split(
                        name,
                        part,
                        (int) Math.max(1, snapshot.size(name, part).bytes() * perByte),
                        byKey)
                    .stream())
        .toList();
  }

  private void restore() {
    if (restoring) {
      StagedCopy copy = files().copy();
      Parallel.forEach(
          List.copyOf(unread.keySet()),
          Parallel.FILES,
          number -> {
            if (copy.restorePart(number)) {
              unread.remove(number);
            } else {
              copy.restorePartial(number)
                  .ifPresent(rest -> unread.put(number, new SourceSnapshot.Chunk(rest, true)));
            }
          });
      restoring = false;
      LOG.info("Resuming the copy of {}: {} chunks are left", name, unread.size());
    }
  }

  /** Whether a replay of its backlog can reconcile chunks from several snapshots. */
  boolean maySpanSnapshots(CopyContext context) {
    return context.log() && replayable();
  }

  /** Splits the table, unless that is done. */
  void split(ChunkReader reader, SourceSnapshot.Size size, CopyContext context) {
    if (planned()) {
      return;
    }
    int count = Chunks.count(size.bytes(), context.settings());
    ChunkReader.Plan split =
        reader.split(this, count, maySpanSnapshots(context), strategy == Strategy.BY_KEY);
    if (split.resumable()) {
      files().copy().saveProgress(StoredPlan.write(definition(), first(), split.chunks()));
      progressLocation = files().copy().progressLocation().orElseThrow();
    }
    if (split.mixed()) {
      mixed = true;
    }
    plan(split.chunks());
  }

  private void plan(List<SourceSnapshot.Chunk> split) {
    chunks = split.size();
    IntStream.range(0, chunks).forEach(number -> unread.put(number, split.get(number)));
  }

  /** What is left to read of each chunk, by its number. */
  Map<Integer, SourceSnapshot.Chunk> unread() {
    return Collections.unmodifiableMap(unread);
  }

  long expectedRows(SourceSnapshot.Size size) {
    return planned() ? size.rows() * unread.size() / chunks : size.rows();
  }

  /** Records that a chunk's rows are in data files, except for any unread remainder. */
  void wrote(int number, Optional<SourceSnapshot.Chunk> rest, BadValues badValues) {
    rest.ifPresentOrElse(chunk -> unread.put(number, chunk), () -> unread.remove(number));
    advanced = true;
    if (progressLocation != null) {
      badValues.commit();
      StagedCopy copy = files().copy();
      rest.ifPresentOrElse(
          chunk -> copy.savePartial(number, chunk.condition()), () -> copy.savePart(number));
    }
  }

  /** Records that its only chunk was read from an executor's own snapshot, at this position. */
  void readAt(Position.Timed position) {
    first = position;
  }
}
