package dev.cdc2iceberg.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server that is a child process, with its data and log in a temporary folder. */
abstract class LocalInstance implements Instance {
  /** Always under /tmp: another user must reach it, and a socket's path must be short. */
  final Path home = Folders.createTemporary(Path.of("/tmp"), "cdc2iceberg-server-");

  final Path data = home.resolve("data");
  private final Path log = home.resolve("log");
  private @Nullable Process process;

  /** Creates {@link #data}. */
  abstract void initialise() throws IOException;

  /** Runs the server in the foreground. */
  abstract List<String> command();

  /** Asks for a clean shutdown. */
  abstract void shutDown(Process server);

  /** Ends the server and its children without one. */
  abstract void kill(Process server);

  @Override
  public final synchronized void start() {
    try {
      if (process == null) {
        initialise();
      }
      process =
          new ProcessBuilder(command())
              .directory(home.toFile())
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(log.toFile()))
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot start a server in " + home, e);
    }
  }

  @Override
  public final synchronized void stop() {
    if (process != null && process.isAlive()) {
      shutDown(process);
      Programs.awaitExit(process, STOP_SECONDS);
      killIfRunning();
    }
  }

  @Override
  public final synchronized boolean isRunning() {
    return process != null && process.isAlive();
  }

  @Override
  public final String log() {
    try {
      return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public final synchronized void destroy() {
    killIfRunning();
    Folders.delete(home);
  }

  final synchronized void killIfRunning() {
    if (process != null && process.isAlive()) {
      kill(process);
      if (!Programs.awaitExit(process, STOP_SECONDS)) {
        throw new IllegalStateException("Cannot end the server with process id " + process.pid());
      }
    }
  }
}
