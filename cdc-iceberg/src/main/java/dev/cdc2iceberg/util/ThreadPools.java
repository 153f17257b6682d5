package dev.cdc2iceberg.util;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The process's shared pools, and the way to start any other thread. All threads are named, so that
 * a thread dump explains itself, and are daemons, since any may be waiting on a network at exit.
 * docs/architecture.md lists them.
 */
public final class ThreadPools {
  /** How many requests all uploads together, or one job on many tables, may have under way. */
  public static final int REQUESTS = 64;

  private static final ExecutorService WORKERS = Executors.newCachedThreadPool(factory("worker"));
  private static final ExecutorService UPLOADS =
      Executors.newFixedThreadPool(REQUESTS, factory("upload"));
  private static final ExecutorService CLEANERS =
      Executors.newFixedThreadPool(REQUESTS, factory("metadata-cleaner"));
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, factory("timer"));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
  }

  private ThreadPools() {}

  /**
   * Runs {@link Parallel}'s jobs. Each call limits itself; a bound here would deadlock nested ones.
   */
  static ExecutorService workers() {
    return WORKERS;
  }

  /** Limits the writes and deletes that run in the background against object stores. */
  public static Executor uploads() {
    return UPLOADS;
  }

  /** Limits the requests that follow a commit, such as the removal of old metadata files. */
  public static Executor metadataCleaners() {
    return CLEANERS;
  }

  /** One thread for deadlines. Its tasks must not block. */
  public static ScheduledExecutorService timer() {
    return TIMER;
  }

  /** For a pool that must end with its owner. */
  public static ThreadFactory factory(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> daemon(name + "-" + count.incrementAndGet(), task);
  }

  /** A thread for one long job, not yet started. */
  public static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  public static Thread start(String name, Runnable work) {
    Thread thread = daemon(name, work);
    thread.start();
    return thread;
  }
}
