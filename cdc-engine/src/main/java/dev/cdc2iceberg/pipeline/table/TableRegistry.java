package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.error.DivergedException;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.pipeline.apply.ChangeApplier;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import dev.cdc2iceberg.pipeline.backlog.BacklogFiles;
import dev.cdc2iceberg.pipeline.state.LoadedMirror;
import dev.cdc2iceberg.pipeline.state.PipelineState;
import dev.cdc2iceberg.pipeline.state.Preconditions;
import dev.cdc2iceberg.pipeline.state.Workspace;
import dev.cdc2iceberg.pipeline.system.HistoryTable;
import dev.cdc2iceberg.pipeline.system.SystemTables;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pipeline's tables. It makes each transition of a table's phase, with all that goes with it. For
 * the writer's thread.
 */
public final class TableRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(TableRegistry.class);

  /** What the streaming tables' writers may buffer between them. */
  private static final long BUFFER_BYTES = MemoryBudget.BATCH_BYTES;

  /** Only a copy can tell whether what stopped a table is gone, so that is done seldom. */
  private static final Duration BETWEEN_COPY_RETRIES = Duration.ofMinutes(5);

  private static final int MOST_RETRY_INTERVALS = 12;
  private static final int MOST_FAILED_COPIES = 7;

  private final Workspace workspace;
  private final SystemTables systemTables;
  private final BacklogFiles files;
  private final Map<TableName, ReplicatedTable> tables = new TreeMap<>();

  /** Those whose first copy an earlier run began, and may have left files of. */
  private final Set<TableName> interrupted = new HashSet<>();

  private @Nullable ChangeApplier streaming;
  private Consumer<TableName> detach = table -> {};
  private boolean changed;
  private Set<TableName> held = Set.of();

  public TableRegistry(Workspace workspace, SystemTables systemTables, BacklogFiles files) {
    this.workspace = workspace;
    this.systemTables = systemTables;
    this.files = files;
  }

  /** In the order of their names. */
  public Collection<ReplicatedTable> all() {
    return tables.values();
  }

  public List<ReplicatedTable> where(Predicate<ReplicatedTable> test) {
    return all().stream().filter(test).toList();
  }

  public @Nullable ReplicatedTable find(TableName name) {
    return tables.get(name);
  }

  public ReplicatedTable get(TableName name) {
    return Objects.requireNonNull(tables.get(name));
  }

  public List<Backlog> backlogs() {
    return all().stream()
        .map(table -> table.phase().backlog())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  public void add(ReplicatedTable table, boolean firstCopyInterrupted) {
    tables.put(table.name, table);
    changed = true;
    if (firstCopyInterrupted) {
      interrupted.add(table.name);
    }
  }

  /** Whether the control table would show a table otherwise than at the last {@link #saved}. */
  public boolean changed() {
    return changed;
  }

  public void saved() {
    changed = false;
  }

  /** From now on the returned applier holds exactly the streaming tables. */
  public ChangeApplier streamThrough(ChangeApplier.Owner owner) {
    ChangeApplier applier = new ChangeApplier(owner, workspace.keys(), BUFFER_BYTES);
    for (ReplicatedTable table : all()) {
      if (table.phase() instanceof Phase.Streaming phase) {
        applier.add(phase.applier());
      }
    }
    streaming = applier;
    return applier;
  }

  /** Opens a stream of the tables that take changes, and detaches each from it that ceases to. */
  public ChangeStream follow(Position from) {
    ChangeStream stream = workspace.source().follow(from, FollowedTables.of(all(), from));
    detach = stream::detach;
    return stream;
  }

  public Backlog newBacklog() {
    return new Backlog(files, List.of(), null);
  }

  public Backlog restoreBacklog(PipelineState.SavedBacklog saved) {
    return new Backlog(files, saved.files(), saved.parts());
  }

  public BacklogReplay newReplay(TableName table) {
    return new BacklogReplay(workspace, systemTables, files, interrupted.contains(table));
  }

  /**
   * Takes a streaming table off the writer's thread, with those that need its cascades. None may
   * have anything uncommitted. It does nothing if one of those has a backlog of its own, whose
   * order the cascades would then miss.
   */
  public void divert(TableName top, String reason) {
    boolean passesCascades = !get(top).followedForeignKeys().isEmpty();
    List<ReplicatedTable> group =
        (passesCascades ? Descendants.of(top, all()) : Set.of(top))
            .stream().map(this::get).toList();
    List<TableApplier> appliers = new ArrayList<>();
    for (ReplicatedTable table : group) {
      if (!(table.phase() instanceof Phase.Streaming phase)) {
        return;
      }
      appliers.add(phase.applier());
    }
    BacklogReplay replay = newReplay(top);
    appliers.forEach(replay.applier()::add);
    CatchUp work =
        CatchUp.of(
            appliers.stream().map(a -> new FollowedTable(a.definition(), a.position())).toList(),
            newBacklog(),
            replay);
    for (ReplicatedTable table : group) {
      Optional.ofNullable(streaming).ifPresent(applier -> applier.remove(table.name));
      table.divert(table.name.equals(top) ? reason : "it needs the cascades of " + top, work);
    }
    changed = true;
    LOG.info(
        "{} catches up in the background, so that other tables need not wait: {}", top, reason);
  }

  /** Its backlog is worked off, and the applier may have uncommitted changes. */
  public void join(ReplicatedTable table, TableApplier applier) {
    if (table.phase() instanceof Phase.CatchingUp phase) {
      phase.work().leave(table.name);
    }
    table.writtenWith(applier.mirror());
    if (workspace.keepsLog() && !table.refresh.active()) {
      table.join(applier);
      Optional.ofNullable(streaming).ifPresent(all -> all.add(applier));
    } else {
      table.keepCopy();
      table.refresh.refreshed(workspace.clock().instant());
    }
    changed = true;
  }

  /** Has the table take a copy from the stream, whatever it was doing. */
  public void load(ReplicatedTable table, Supplier<StreamedCopy> opener) {
    // Without a reason, its mirror has all changes so far.
    String reason =
        table.phase() instanceof Phase.CatchingUp
            ? "a snapshot overtook its backlog"
            : table.phase().reason();
    leave(table);
    StreamedCopy copy = opener.get();
    table.load(reason, copy);
    Objects.requireNonNull(streaming).add(copy.applier());
    changed = true;
  }

  public void finishLoad(StreamedCopy copy) {
    copy.finish();
    Objects.requireNonNull(streaming).add(copy.applier());
    changed = true;
  }

  /** Whether trying again may cure it. A failure of the whole pipeline is thrown instead. */
  public static boolean retryable(RuntimeException cause) {
    if (cause instanceof Failure failure && !failure.isFenced()) {
      return failure.kind() == Failure.Kind.OUTSIDE || failure.isDenial();
    }
    if (cause instanceof DivergedException) {
      return false;
    }
    throw cause;
  }

  /**
   * Deals with a failure that has cost a table its copy or its uncommitted changes.
   *
   * @param time the source's, for the history table
   * @throws TableWriteException if the table streams and needs those changes again
   */
  public void fail(ReplicatedTable table, RuntimeException cause, Instant time) {
    boolean retryable = retryable(cause);
    if (cause instanceof Failure failure && !retryable) {
      stopUntilCopied(table, failure.getMessage(), Failure.Kind.USER);
    } else if (cause instanceof Failure failure && table.phase() instanceof Phase.Loading) {
      throw failure;
    } else if (cause instanceof Failure failure && table.phase() instanceof Phase.Streaming) {
      LoadedMirror.of(table.name, () -> workspace.mirror(table.name))
          .found()
          .ifPresent(table::loaded);
      if (!stopIfTampered(table)) {
        throw new TableWriteException(table.name, failure);
      }
    } else if (table.phase() instanceof Phase.Copying
        || (table.phase() instanceof Phase.CatchingUp phase && phase.work().copy() != null)) {
      if (mayRetry(table, cause, MOST_FAILED_COPIES)) {
        restartCopy(
            table, cause instanceof DivergedException diverged ? diverged.reason() : null, time);
      }
    } else {
      recopy(table, String.valueOf(cause.getMessage()), time);
    }
  }

  /** Counts a failure that has cost no work, and stops the table at one too many. */
  public boolean mayRetry(ReplicatedTable table, RuntimeException cause) {
    return mayRetry(table, cause, MOST_FAILED_COPIES);
  }

  public boolean mayRetry(ReplicatedTable table, RuntimeException cause, int mostFailures) {
    String why =
        cause instanceof DivergedException
            ? "Its copy had to start over: " + cause.getMessage() + "."
            : String.valueOf(cause.getMessage());
    Duration pause = table.retries.failed(why, workspace.clock().instant());
    changed = true;
    if (table.retries.failures() > mostFailures) {
      stopUntilCopied(
          table,
          "Cannot replicate %s: it has failed %d times in a row. %s\n  %s"
              .formatted(
                  table.name,
                  table.retries.failures(),
                  why,
                  workspace
                      .source()
                      .feed()
                      .map(feed -> feed.howToCopy(table.name))
                      .orElse(
                          "It is copied again later. To try at once, run: cdc2iceberg snapshot --table "
                              + table.name.forShell())),
          cause instanceof Failure failure ? failure.kind() : Failure.Kind.USER);
      return false;
    }
    LOG.warn("{}: {} Trying again in {} ms.", table.name, why.replace('\n', ' '), pause.toMillis());
    LOG.debug("The cause", cause);
    return true;
  }

  /** Delays the next attempt, without counting a failure. */
  public void postpone(ReplicatedTable table, String why) {
    if (!why.equals(table.retries.obstacle())) {
      LOG.info("{}", why);
      changed = true;
    }
    table.retries.postponed(why, workspace.clock().instant());
  }

  /**
   * Starts a copy over that was never committed. Only a cause in the table goes to the history
   * table.
   */
  public void restartCopy(ReplicatedTable table, @Nullable String cause, Instant time) {
    if (cause != null) {
      recopy(table, cause, time);
    } else {
      leave(table);
      table.requestCopy(table.phase().reason());
    }
  }

  /** Asks for a new copy, or stops the table if only the stream can bring one. */
  public void recopy(ReplicatedTable table, String reason, Instant time) {
    Optional<EventFeed> feed = workspace.source().feed();
    if (feed.isPresent()) {
      stop(table, feed.get().needsCopy(table.name, reason), Failure.Kind.USER, null);
      return;
    }
    leave(table);
    table.requestCopy(reason);
    changed = true;
    systemTables.history().record(time, table.name, HistoryTable.Event.RECOPY, reason);
  }

  /** Sets how often the table is refreshed, or null to stream it. A switch needs a new copy. */
  public void schedule(ReplicatedTable table, @Nullable Duration interval, Instant time) {
    boolean switches = table.refresh.active() != (interval != null);
    table.refresh.set(interval);
    if (switches && table.phase() instanceof Phase.Waiting) {
      restartCopy(table, null, time);
    } else if (switches && !table.resting()) {
      recopy(
          table, "it is " + (interval == null ? "streamed" : "refreshed") + " from now on", time);
    }
    if (switches && table.phase() instanceof Phase.Stopped stopped && stopped.retryAt() != null) {
      table.stop(stopped.reason(), stopped.kind(), Instant.MIN);
    }
    changed |= switches;
  }

  /** Asks for a copy of each of these tables whose refresh is due. That is no event of history. */
  public void requestRefreshes(Predicate<ReplicatedTable> wanted) {
    Instant now = workspace.clock().instant();
    for (ReplicatedTable table : all()) {
      if (table.phase() instanceof Phase.Copied && table.refresh.due(now) && wanted.test(table)) {
        table.requestCopy(null);
        table.reached(now);
      }
    }
  }

  /** Forgets the table's failures and its mirror as last loaded, which a user may have mended. */
  public void recopyAtOnce(ReplicatedTable table, String reason, Instant time) {
    table.takeUnusedMirror();
    table.retries.reset();
    recopy(table, reason, time);
  }

  public boolean stopIfTampered(ReplicatedTable table) {
    Optional<Finding> tampering =
        table
            .mirror()
            .flatMap(mirror -> Preconditions.tampering(table.name, mirror, table.savedCommits()));
    tampering.ifPresent(finding -> stop(table, finding.explanation(), Failure.Kind.USER, null));
    return tampering.isPresent();
  }

  void stopUntilCopied(ReplicatedTable table, String reason, Failure.Kind kind) {
    int intervals =
        Math.max(1, Math.min(table.retries.failures() - MOST_FAILED_COPIES, MOST_RETRY_INTERVALS));
    stop(
        table,
        reason,
        kind,
        workspace.clock().instant().plus(BETWEEN_COPY_RETRIES.multipliedBy(intervals)));
  }

  /** See {@link Phase.Stopped}. */
  public void stop(
      ReplicatedTable table, String reason, Failure.Kind kind, @Nullable Instant retryAt) {
    if (!(table.phase() instanceof Phase.Stopped known && known.reason().equals(reason))) {
      leave(table);
      changed = true;
      systemTables
          .history()
          .record(workspace.clock().instant(), table.name, HistoryTable.Event.STOPPED, reason);
    }
    table.stop(reason, kind, retryAt);
  }

  public void drop(ReplicatedTable table, Instant time) {
    drop(table, "it was dropped, renamed or left out; its mirror stays", time);
  }

  private void drop(ReplicatedTable table, String reason, Instant time) {
    leave(table);
    table.drop(reason);
    changed = true;
    systemTables.history().record(time, table.name, HistoryTable.Event.DROPPED, reason);
    forgetIfNeverMirrored(table);
  }

  /** Forgets these tables, each once no worker has it. They stay out until a call omits them. */
  public void hold(Set<TableName> names, Instant time) {
    held = names;
    for (ReplicatedTable table : where(any -> names.contains(any.name))) {
      if (!(table.phase() instanceof Phase.Dropped)) {
        drop(table, "the drop command was run", time);
      }
      if (!table.lent()) {
        tables.remove(table.name);
      }
    }
  }

  public Set<TableName> held() {
    return held;
  }

  /** So that work tables that come and go leave nothing behind. */
  public void forgetIfNeverMirrored(ReplicatedTable table) {
    if (!table.lent()
        && table.savedCommits() == 0
        && table.mirror().filter(mirror -> mirror.checkpoint().isPresent()).isEmpty()) {
      tables.remove(table.name);
    }
  }

  /** Releases all that its phase holds. Whatever was not committed is forgotten. */
  private void leave(ReplicatedTable table) {
    Phase phase = table.phase();
    if (phase instanceof Phase.Streaming || phase instanceof Phase.Loading) {
      Optional.ofNullable(streaming).ifPresent(applier -> applier.remove(table.name));
    } else if (phase instanceof Phase.Copying copying) {
      copying.copy().cancel();
      copying.backlog().discard();
      if (!table.lent()) {
        copying.copy().discard();
      }
    } else if (phase instanceof Phase.CatchingUp catchingUp) {
      catchingUp.work().leave(table.name);
    } else {
      return;
    }
    detach.accept(table.name);
  }
}
