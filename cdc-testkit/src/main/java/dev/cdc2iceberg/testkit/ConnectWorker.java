package dev.cdc2iceberg.testkit;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A standalone worker of Kafka Connect that writes JSON with schemas, in a JVM of its own. */
public final class ConnectWorker implements AutoCloseable {
  private final Service service;

  /**
   * Returns once it has started, which is before its connectors have.
   *
   * @param options its JVM's
   * @param connectors the properties file of each
   */
  public ConnectWorker(KafkaBroker broker, List<String> options, String... connectors) {
    service =
        new Service(
            (folder, port) -> {
              List<String> arguments =
                  new ArrayList<>(List.of("org.apache.kafka.connect.cli.ConnectStandalone"));
              String worker =
                  """
                  bootstrap.servers=%s
                  listeners=http://%s:%d
                  plugin.discovery=service_load
                  key.converter=org.apache.kafka.connect.json.JsonConverter
                  value.converter=org.apache.kafka.connect.json.JsonConverter
                  value.converter.replace.null.with.default=false
                  offset.storage.file.filename=offsets
                  offset.flush.interval.ms=3000
                  """
                      .formatted(broker.address(), Loopback.HOST, port);
              for (String text : Stream.concat(Stream.of(worker), Stream.of(connectors)).toList()) {
                arguments.add(
                    Files.writeString(folder.resolve(arguments.size() + ".properties"), text)
                        .toString());
              }
              return KafkaBroker.java(options, arguments.toArray(String[]::new));
            });
  }

  /** Sends it SIGKILL, and starts it again. */
  public void crash() {
    service.killIfRunning();
    service.resume();
  }

  public String log() {
    return service.log();
  }

  @Override
  public void close() {
    service.destroy();
  }
}
