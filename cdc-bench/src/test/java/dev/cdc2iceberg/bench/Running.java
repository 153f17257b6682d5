package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** A {@code replicate} whose cuts are read from its log. Closing it kills it. */
final class Running implements AutoCloseable {
  private static final Pattern COMMITTED =
      Pattern.compile("Committed \\d+ changes to (\\d+) tables in (\\d+) ms, as of (\\S+)");

  /**
   * One commit of changes.
   *
   * @param seen when its line was read
   */
  record Cut(int tables, Duration took, Instant seen) {}

  /** By the source's time at the cut. */
  final ConcurrentSkipListMap<Instant, Cut> cuts = new ConcurrentSkipListMap<>();

  private final Queue<String> lines = new ConcurrentLinkedQueue<>();
  private final Process process;

  Running(Ours ours) throws IOException {
    process =
        Timing.process(ours.database(), ours.folder(), ours.command("replicate", "--verbose"))
            .redirectErrorStream(true)
            .start();
    new Thread(() -> process.inputReader().lines().forEach(this::read)).start();
  }

  private void read(String line) {
    lines.add(line);
    Matcher cut = COMMITTED.matcher(line);
    if (cut.find()) {
      cuts.put(
          Instant.parse(cut.group(3)),
          new Cut(
              Integer.parseInt(cut.group(1)),
              Duration.ofMillis(Long.parseLong(cut.group(2))),
              Instant.now()));
    }
  }

  long count(String words) {
    return lines.stream().filter(line -> line.contains(words)).count();
  }

  /** Waits for the first cut that has what the source had at this time. */
  Cut cutAfter(Instant time) {
    await(() -> cuts.ceilingKey(time) != null);
    return cuts.ceilingEntry(time).getValue();
  }

  void await(BooleanSupplier condition) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(3))
        .failFast(() -> assertThat(process.isAlive()).as("%s", lines).isTrue())
        .until(condition::getAsBoolean);
  }

  /** Its CPU time and memory so far, beside a time that was measured. */
  Timing timing(double seconds) {
    return new Timing(
        seconds,
        process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3,
        Timing.peakKilobytes(process) >> 10);
  }

  @Override
  public void close() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }
}
