package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.settings.TablePatterns;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Opens the clients of one source, and gives their errors their kinds. */
public final class KafkaClients implements AutoCloseable {
  /** What the guarantees rest on. */
  private static final Map<String, String> FIXED =
      Map.of(
          "enable.auto.commit", "false",
          "auto.offset.reset", "none",
          "isolation.level", "read_committed",
          "allow.auto.create.topics", "false");

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "default.api.timeout.ms", "15000",
          "request.timeout.ms", "15000",
          "enable.metrics.push", "false",
          "fetch.max.bytes", Long.toString(MemoryBudget.FEED_BYTES / 4),
          "fetch.max.wait.ms", "100",
          "max.poll.records", "500",
          "metadata.max.age.ms", "5000",
          "receive.buffer.bytes", "-1");

  /** A topic, whose id changes if it is deleted and created again. */
  record Topic(String name, String id, int partitions) {}

  private final SourceSettings settings;
  private final List<Pattern> globs;
  private final Map<String, Object> properties = new HashMap<>(DEFAULTS);
  private final Set<KafkaConsumer<byte[], byte[]>> consumers = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Admin admin;
  private volatile boolean interrupted;

  KafkaClients(SourceSettings settings) {
    ConnectionSettings.Feed feed = Objects.requireNonNull(settings.connection().feed());
    this.settings = settings;
    this.globs = feed.topics().stream().map(TablePatterns::compile).toList();
    properties.put(
        "bootstrap.servers", settings.address().host() + ":" + settings.address().port());
    properties.put("group.id", "cdc2iceberg-" + settings.pipeline());
    properties.putAll(feed.kafka());
    properties.putAll(FIXED);
  }

  /** Whether the user may not set a property, as the pipeline decides it. */
  public static boolean isFixed(String key) {
    return FIXED.containsKey(key) || key.endsWith(".deserializer");
  }

  /** The topics that the globs choose now, by name. */
  List<Topic> topics() {
    return get(
        () -> {
          Admin client = admin;
          if (client == null) {
            client = Admin.create(properties);
            admin = client;
          }
          List<String> names =
              await(client.listTopics().names()).orElseThrow().stream()
                  .filter(name -> globs.stream().anyMatch(glob -> glob.matcher(name).matches()))
                  .toList();
          return client.describeTopics(names).topicNameValues().values().stream()
              .flatMap(described -> await(described).stream())
              .sorted(Comparator.comparing(TopicDescription::name))
              .map(
                  topic ->
                      new Topic(
                          topic.name(), topic.topicId().toString(), topic.partitions().size()))
              .toList();
        });
  }

  /** Empty if its topic was deleted meanwhile. */
  private static <T> Optional<T> await(KafkaFuture<T> answer) {
    try {
      return Optional.of(answer.get());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return Optional.empty();
      }
      throw new KafkaException(e.getCause());
    }
  }

  /** Give it back with {@link #close(KafkaConsumer)}. */
  KafkaConsumer<byte[], byte[]> consumer() {
    KafkaConsumer<byte[], byte[]> consumer =
        get(
            () ->
                new KafkaConsumer<>(
                    properties, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
    consumers.add(consumer);
    return consumer;
  }

  @SuppressWarnings("deprecation") // Its successor is only another spelling.
  void close(KafkaConsumer<byte[], byte[]> consumer) {
    consumers.remove(consumer);
    try {
      consumer.close(Duration.ofSeconds(2));
    } catch (KafkaException nothingIsLost) {
      // Only the consumer group's offsets may lag.
    }
  }

  /** Runs work with the clients, and translates its exceptions. */
  <T> T get(Supplier<T> work) {
    try {
      if (interrupted) {
        throw new CancellationException();
      }
      return work.get();
    } catch (WakeupException | InterruptException e) {
      throw new CancellationException();
    } catch (KafkaException e) {
      throw failure(e);
    }
  }

  private Failure failure(KafkaException error) {
    String broker = "Kafka at " + settings.address().host() + ":" + settings.address().port();
    String why = Failure.rootMessage(error);
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
        return Failure.denied(
            "%s refuses this client: %s. Check the TLS and SASL properties in source.kafka, and the ACLs."
                .formatted(broker, why));
      }
      if (Stream.of(cause.getStackTrace())
          .anyMatch(frame -> frame.getClassName().endsWith("JaasConfig"))) {
        // The parser quotes what it cannot read, which may be the password.
        return Failure.user(
            "The sasl.jaas.config in source.kafka cannot be read. Put each value in double quotes, and end it with ;");
      }
    }
    if (error instanceof ConfigException
        || (String.valueOf(error.getMessage()).startsWith("Failed to c")
            && !why.contains("resolvable"))) {
      return Failure.user(
          "Cannot use the properties in source.kafka: %s. Correct them.".formatted(why));
    }
    return Failure.outside(
        "Cannot read from %s: %s. Check source.url, that the brokers run, and security.protocol in source.kafka."
            .formatted(broker, why));
  }

  /** Fails every call, now and later. Safe from any thread. */
  void interrupt() {
    interrupted = true;
    consumers.forEach(KafkaConsumer::wakeup);
    close();
  }

  @Override
  public void close() {
    Optional.ofNullable(admin).ifPresent(client -> client.close(Duration.ZERO));
  }
}
