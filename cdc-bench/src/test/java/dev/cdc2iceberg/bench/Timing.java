package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a whole process took. Its CPU time and peak memory are sampled until it ends. */
record Timing(double seconds, double cpuSeconds, long peakMegabytes) {
  private static final Pattern PEAK = Pattern.compile("VmHWM:\\s*(\\d+) kB");

  static ProcessBuilder process(Database database, Path folder, String... command) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "JAVA_OPTS",
                "-Xmx512m",
                "PGPASSWORD",
                database.password(),
                "MYSQL_PWD",
                database.password()));
    return builder;
  }

  /** Its output is thrown away, and it must succeed. */
  static Timing of(Database database, Path folder, String... command)
      throws IOException, InterruptedException {
    return of(process(database, folder, command));
  }

  static Timing of(ProcessBuilder builder) throws IOException, InterruptedException {
    Path errors = builder.directory().toPath().resolve("errors.log");
    long start = System.nanoTime();
    Process process =
        builder
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(errors.toFile())
            .start();
    Duration cpu = Duration.ZERO;
    long peak = 0;
    while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
      cpu = process.info().totalCpuDuration().orElse(cpu);
      peak = Math.max(peak, peakKilobytes(process));
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    assertThat(process.exitValue())
        .as("%s: %s", builder.command(), Files.readString(errors))
        .isZero();
    return new Timing(seconds, cpu.toMillis() / 1e3, peak >> 10);
  }

  static long peakKilobytes(Process process) {
    try {
      Matcher peak = PEAK.matcher(Files.readString(Path.of("/proc/" + process.pid() + "/status")));
      return peak.find() ? Long.parseLong(peak.group(1)) : 0;
    } catch (IOException ended) {
      return 0;
    }
  }
}
