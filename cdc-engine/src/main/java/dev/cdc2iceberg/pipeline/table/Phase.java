package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.pipeline.apply.TableApplier;
import dev.cdc2iceberg.pipeline.backlog.Backlog;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a table stands, with what only that phase has. {@link ReplicatedTable} has the transitions.
 */
public sealed interface Phase {
  /** Why it does not simply stream; null for a first copy too. */
  default @Nullable String reason() {
    return null;
  }

  /** Where the stream's changes to the table go, if they are kept for later. */
  default @Nullable Backlog backlog() {
    return null;
  }

  /** The id that the mirror will have once its new copy is committed, until the table joins. */
  default @Nullable String copyId() {
    return null;
  }

  /** It needs a copy, and the stream does not follow it. */
  record Waiting(@Override @Nullable String reason, @Override String copyId) implements Phase {}

  /** Its rows are being read, or will be read on. */
  record Copying(@Override @Nullable String reason, TableCopy copy, @Override Backlog backlog)
      implements Phase {
    @Override
    public String copyId() {
      return copy.id();
    }
  }

  /** A worker commits its copy, if it has one, and then works off its backlog. */
  record CatchingUp(
      @Override @Nullable String reason, @Override @Nullable String copyId, CatchUp work)
      implements Phase {
    @Override
    public Backlog backlog() {
      return work.backlog();
    }
  }

  /** The stream sends its copy, which the first cut after its end commits. */
  record Loading(@Override @Nullable String reason, StreamedCopy copy) implements Phase {
    @Override
    public String copyId() {
      return copy.id();
    }
  }

  /** The writer's thread applies its changes, and commits them at each cut. */
  record Streaming(TableApplier applier) implements Phase {}

  /** It holds a copy that no stream carries on from: a one-shot copy, or its latest refresh. */
  record Copied() implements Phase {}

  /**
   * It takes no changes until it gets a new copy.
   *
   * @param retryAt when that is tried; null if only a command can start it
   */
  record Stopped(@Override String reason, Failure.Kind kind, @Nullable Instant retryAt)
      implements Phase {}

  /** The source no longer has it, or it is no longer chosen. */
  record Dropped(@Override String reason) implements Phase {}
}
