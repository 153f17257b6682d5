package dev.cdc2iceberg.source.debezium;

import dev.cdc2iceberg.util.ThreadPools;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one of Debezium's engines in the background, and stops it whatever it is doing. */
public final class EngineThread {
  private static final long START_SECONDS = 10;

  private final CountDownLatch settled = new CountDownLatch(1);
  private volatile @Nullable DebeziumEngine<?> engine;
  private @Nullable Thread stopping;

  /** The listener is told why the engine has ended, also if it was asked to. */
  public EngineThread(Supplier<DebeziumEngine.Builder<?>> builder, Consumer<Throwable> ended) {
    ThreadPools.start("debezium-engine", () -> run(builder, ended));
  }

  private void run(Supplier<DebeziumEngine.Builder<?>> builder, Consumer<Throwable> ended) {
    try {
      DebeziumEngine<?> built =
          builder
              .get()
              .using(
                  new DebeziumEngine.ConnectorCallback() {
                    @Override
                    public void pollingStarted() {
                      settled.countDown();
                    }
                  })
              .using(
                  (success, message, error) ->
                      ended.accept(error != null ? error : new IOException(message)))
              .build();
      engine = built;
      built.run();
    } catch (RuntimeException | LinkageError e) {
      ended.accept(e);
    } finally {
      settled.countDown();
    }
  }

  /** Begins to stop it, runs the cleanup once it has stopped, and waits this long for that. */
  public void stop(Runnable cleanUp, Duration wait) {
    stopping = ThreadPools.start("debezium-stop", () -> close(cleanUp));
    await(wait);
  }

  /** Waits some more after {@link #stop}. */
  void await(Duration wait) {
    try {
      Objects.requireNonNull(stopping).join(wait.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void close(Runnable cleanUp) {
    try {
      // The engine refuses to close while its task starts.
      if (settled.await(START_SECONDS, TimeUnit.SECONDS) && engine != null) {
        engine.close();
      }
    } catch (RuntimeException | IOException stoppingByItself) {
      // It has failed, which the listener was told.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // Any sooner, and a task that is starting would fail, which the engine logs with a trace.
      cleanUp.run();
    }
  }
}
