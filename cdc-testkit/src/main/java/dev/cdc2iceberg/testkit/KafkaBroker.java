package dev.cdc2iceberg.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A Kafka broker that is its own controller, in a JVM of its own. A second port asks for SASL. */
public final class KafkaBroker implements AutoCloseable {
  public static final String USER = "cdc";
  public static final String PASSWORD = Dialect.PASSWORD;

  private static final class Shared {
    static final KafkaBroker BROKER = new KafkaBroker();
  }

  private final int saslPort = Loopback.freePort();
  private final Service service = new Service(this::setUp);

  /** This JVM's one broker, started on first use. Do not close it. */
  public static KafkaBroker shared() {
    return Shared.BROKER;
  }

  /**
   * The command that runs a class of Kafka's. Debezium's connectors and a logger are among the
   * launcher's jars.
   */
  static List<String> java(List<String> options, String... arguments) {
    String jars = Project.ROOT + "/cdc-kafka-servers/target/lib/*:" + Project.HOME + "/lib/*";
    return Stream.of(
            List.of(Project.JAVA, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars),
            options,
            List.of(arguments))
        .flatMap(List::stream)
        .toList();
  }

  private List<String> setUp(Path folder, int port) throws IOException {
    String settings =
        Files.writeString(
                folder.resolve("server.properties"),
                """
                process.roles=broker,controller
                node.id=1
                listeners=PLAINTEXT://%1$s:%2$d,CONTROLLER://%1$s:%3$d,SASL_PLAINTEXT://%1$s:%4$d
                listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
                controller.quorum.voters=1@%1$s:%3$d
                controller.listener.names=CONTROLLER
                sasl.enabled.mechanisms=PLAIN
                listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%5$s="%6$s";
                log.dirs=data
                log.cleaner.enable=false
                log.retention.ms=-1
                num.partitions=3
                group.initial.rebalance.delay.ms=0
                offsets.topic.num.partitions=1
                offsets.topic.replication.factor=1
                transaction.state.log.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                """
                    .replace("log.dirs=data", "log.dirs=" + folder.resolve("data"))
                    .formatted(Loopback.HOST, port, Loopback.freePort(), saslPort, USER, PASSWORD))
            .toString();
    List<String> options = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m");
    Programs.run(
        java(
            options,
            "kafka.tools.StorageTool",
            "format",
            "-c",
            settings,
            "-t",
            "Y2RjMmljZWJlcmctdGVzdA"));
    return java(options, "kafka.Kafka", settings);
  }

  /** As {@code host:port}. */
  public String address() {
    return Loopback.HOST + ":" + service.port;
  }

  public String saslAddress() {
    return Loopback.HOST + ":" + saslPort;
  }

  @Override
  public void close() {
    service.destroy();
  }
}
