package dev.cdc2iceberg.util;

import dev.cdc2iceberg.memory.Reservation;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Does one job for many items on a few of the shared workers, and leaves none running when it
 * returns. The workers stay within the caller's memory reservation.
 */
public final class Parallel<T, R> {
  /** For work that computes. */
  public static final int CORES = Math.min(8, Runtime.getRuntime().availableProcessors());

  /** For work that waits on a catalog or a store. */
  public static final int REQUESTS = ThreadPools.REQUESTS;

  /** For the same within one table, while other tables may be doing likewise. */
  public static final int FILES = 16;

  /** The most threads of a call together with the calls that its jobs make. */
  static final int MOST_NESTED = 2 * REQUESTS;

  /** How many threads work beside this one, on the calls that it is part of. */
  private static final ThreadLocal<Integer> BESIDE = ThreadLocal.withInitial(() -> 1);

  private final List<T> items;
  private final Function<T, R> job;
  private final AtomicReferenceArray<R> results;
  private final Set<Thread> running = new HashSet<>();
  private int next;
  private @Nullable Throwable failure;

  private Parallel(List<T> items, Function<T, R> job) {
    this.items = List.copyOf(items);
    this.job = job;
    this.results = new AtomicReferenceArray<>(items.size());
  }

  public static <T> void forEach(List<T> items, int threads, Consumer<T> job) {
    map(
        items,
        threads,
        item -> {
          job.accept(item);
          return item;
        });
  }

  /**
   * The results in order. After a failure no further item starts, and the failure is thrown.
   *
   * @throws CancellationException if the caller is interrupted, once the jobs have been too
   */
  public static <T, R> List<R> map(List<T> items, int threads, Function<T, R> job) {
    int beside = BESIDE.get();
    int width =
        Math.min(Math.min(threads, items.size()), beside == 1 ? threads : MOST_NESTED / beside);
    if (width <= 1) {
      return items.stream().map(job).toList();
    }
    Parallel<T, R> call = new Parallel<>(items, job);
    Runnable worker = Reservation.carriedInto(() -> call.work(beside * width));
    IntStream.range(0, width).forEach(each -> ThreadPools.workers().execute(worker));
    return call.await();
  }

  private void work(int beside) {
    BESIDE.set(beside);
    for (int item = take(null); item >= 0; ) {
      try {
        results.set(item, job.apply(items.get(item)));
        item = take(null);
      } catch (RuntimeException | Error e) {
        item = take(e);
      }
    }
    BESIDE.remove();
  }

  /** Ends this thread's item, if it has one, and gives it the next, or -1. */
  private synchronized int take(@Nullable Throwable error) {
    if (error != null && (failure == null || failure instanceof CancellationException)) {
      failure = error;
    }
    if (failure == null && next < items.size()) {
      running.add(Thread.currentThread());
      return next++;
    }
    running.remove(Thread.currentThread());
    notifyAll();
    return -1;
  }

  /** Waits even if interrupted, since the caller may go on to free what the jobs use. */
  private synchronized List<R> await() {
    boolean interrupted = false;
    while (!running.isEmpty() || (failure == null && next < items.size())) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
        failure = new CancellationException();
        running.forEach(Thread::interrupt);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
    if (failure instanceof Error error) {
      throw error;
    }
    if (failure instanceof RuntimeException exception) {
      throw exception;
    }
    return IntStream.range(0, items.size()).mapToObj(results::get).toList();
  }
}
