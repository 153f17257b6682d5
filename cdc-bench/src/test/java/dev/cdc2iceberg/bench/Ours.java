package dev.cdc2iceberg.bench;

import dev.cdc2iceberg.testkit.Database;
import dev.cdc2iceberg.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One pipeline, run through the launcher in a 512 MB heap. */
record Ours(Database database, Path folder) {
  /** The settings are HOCON, added to the defaults. */
  static Ours create(Database database, Path parent, String name, String settings)
      throws IOException {
    Path folder = Files.createDirectories(parent.resolve(name));
    Files.writeString(
        folder.resolve("pipeline.conf"),
        "name = %s\nsource.url = \"%s\"\nsource.password = \"%s\"\niceberg.warehouse = lake\n%s\n"
            .formatted(name, database.url(), database.password(), settings));
    return new Ours(database, folder);
  }

  String[] command(String... arguments) {
    return Stream.of(
            List.of(Project.LAUNCHER.toString(), "--config", "pipeline.conf"), List.of(arguments))
        .flatMap(List::stream)
        .toArray(String[]::new);
  }

  Timing run(String... arguments) throws IOException, InterruptedException {
    return Timing.of(database, folder, command(arguments));
  }

  /** Runs it with the heap that the launcher chooses. */
  Timing runWithDefaultHeap(String... arguments) throws IOException, InterruptedException {
    ProcessBuilder process = Timing.process(database, folder, command(arguments));
    process.environment().remove("JAVA_OPTS");
    return Timing.of(process);
  }

  Timing backfill() throws IOException, InterruptedException {
    run("slot", "create");
    return run("snapshot");
  }

  Timing catchUp() throws IOException, InterruptedException {
    return run("replicate", "--until-caught-up");
  }

  /** Fails unless the mirror equals the source. */
  Timing verify() throws IOException, InterruptedException {
    return run("verify");
  }
}
