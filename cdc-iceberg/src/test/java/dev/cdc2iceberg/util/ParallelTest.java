package dev.cdc2iceberg.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ParallelTest {
  @Test
  void nestedCallsShareOneLimitOfThreads() {
    List<Integer> items = IntStream.range(0, Parallel.REQUESTS).boxed().toList();
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Function<Integer, Integer> slow =
        item -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
          running.decrementAndGet();
          return item;
        };

    assertThat(
            Parallel.map(
                items, Parallel.REQUESTS, table -> Parallel.map(items, Parallel.FILES, slow)))
        .containsOnly(items);
    assertThat(most).hasValueBetween(2, Parallel.MOST_NESTED);
  }
}
