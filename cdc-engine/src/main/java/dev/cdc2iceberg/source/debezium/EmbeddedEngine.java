package dev.cdc2iceberg.source.debezium;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.source.Change;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/** One run of Debezium's engine, whose callback queues changes for the writer. */
public final class EmbeddedEngine implements AutoCloseable {
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final ChangeQueue queue;
  private final Function<SQLException, Failure> errors;
  private final BlockingQueue<ChangeQueue.Chunk> delivered = new LinkedBlockingQueue<>();
  private final EngineThread engine;

  /**
   * Starts the engine in the background.
   *
   * @param reader what the connector's task will find in the queue
   */
  public EmbeddedEngine(
      Map<String, String> connector,
      ChangeQueue queue,
      Object reader,
      Function<SQLException, Failure> errors) {
    this.queue = queue;
    this.errors = errors;
    Properties settings = new Properties();
    settings.put("name", "cdc2iceberg");
    settings.put("offset.storage", MemoryOffsetBackingStore.class.getName());
    settings.put("record.processing.threads", "1");
    // A restart inside the engine would replay changes onto the writer's open batch.
    settings.put("errors.max.retries", "0");
    settings.putAll(connector);
    String id = queue.open(reader);
    settings.put(ChangeQueue.SETTING, id);
    settings.put("topic.prefix", id);
    engine =
        new EngineThread(
            () ->
                DebeziumEngine.create(Connect.class)
                    .using(settings)
                    .notifying(
                        (records, committer) ->
                            records.forEach(
                                record ->
                                    delivered.add((ChangeQueue.Chunk) record.value().value()))),
            queue::fail);
  }

  public List<Change> poll(Duration wait) {
    try {
      ChangeQueue.Chunk chunk = delivered.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
      if (chunk != null) {
        queue.taken(chunk);
        return chunk.changes();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    Throwable failure = queue.failure();
    if (failure != null) {
      throw translate(failure);
    }
    return List.of();
  }

  private RuntimeException translate(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Failure known) {
        return known;
      }
      if (cause instanceof SQLException sql) {
        return errors.apply(sql);
      }
      if (cause instanceof OutOfMemoryError
          || cause instanceof NullPointerException
          || cause instanceof IndexOutOfBoundsException) {
        return new IllegalStateException(failure);
      }
    }
    return Failure.outside("Cannot read the source's log", failure);
  }

  @Override
  public void close() {
    close(() -> {});
  }

  /**
   * Stops the engine within seconds, even if it waits on a silent connection.
   *
   * @param disconnect drops the connector's connections, after it has had a moment to stop
   */
  public void close(Runnable disconnect) {
    queue.close();
    engine.stop(queue::unregister, GRACE);
    disconnect.run();
    engine.await(GRACE);
  }
}
