package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.ConnectionSettings;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source.Purpose;
import dev.cdc2iceberg.source.events.FeedOutput;
import dev.cdc2iceberg.source.events.FeedPosition;
import dev.cdc2iceberg.source.events.FeedSource;
import dev.cdc2iceberg.source.events.TableFeed;
import dev.cdc2iceberg.source.events.TableProgress;
import dev.cdc2iceberg.util.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Topics of Debezium's change events, one for each table. */
final class KafkaSource extends FeedSource {
  private static final Duration SAMPLING = Duration.ofSeconds(3);

  private final SourceSettings settings;
  private final ConnectionSettings.Feed feed;
  private final KafkaClients clients;

  KafkaSource(SourceSettings settings) {
    this.settings = settings;
    this.feed = Objects.requireNonNull(settings.connection().feed());
    this.clients = new KafkaClients(settings);
  }

  @Override
  public List<Finding> check(Purpose purpose) {
    List<KafkaClients.Topic> topics = clients.topics();
    if (topics.isEmpty()) {
      return List.of(
          Finding.warning(
              "topics",
              "No topic matches source.topics yet.",
              "Debezium names them prefix.schema.table, so choose them as in \"prefix.*\"."));
    }
    return List.of(Finding.ok("topics", topics.size() + " match source.topics."));
  }

  @Override
  public List<Finding> sample() {
    Converters converters = new Converters(feed.kafka());
    List<Finding> findings = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : clients.get(this::lastRecords)) {
      Converters.Decoded decoded = converters.forTopic().apply(record);
      String subject = "topic " + record.topic();
      if (!settings.chooses(
          decoded instanceof Converters.Event found
              ? found.event().table()
              : TableFeed.presumedName(record.topic()))) {
        continue;
      }
      if (decoded instanceof Converters.Event found) {
        findings.add(Finding.mirrorable(found.event().table()));
      } else if (decoded instanceof Converters.Unfit unfit) {
        findings.add(
            Finding.error(
                subject,
                "Cannot replicate it: " + unfit.why().getMessage() + ".",
                unfit.why().fix()));
      } else if (decoded instanceof Converters.Unreadable bad) {
        findings.add(
            Finding.warning(
                subject,
                "Its last record cannot be read: " + bad.reason() + ".",
                "Check the converters in source.kafka."));
      }
    }
    return findings;
  }

  /** A recent record with a value from each topic that has one. */
  private Collection<ConsumerRecord<byte[], byte[]>> lastRecords() {
    List<TopicPartition> partitions =
        clients.topics().stream()
            .flatMap(
                topic ->
                    IntStream.range(0, topic.partitions())
                        .mapToObj(number -> new TopicPartition(topic.name(), number)))
            .toList();
    Map<String, ConsumerRecord<byte[], byte[]>> last = new TreeMap<>();
    KafkaConsumer<byte[], byte[]> consumer = clients.consumer();
    try {
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      // The very last may be a tombstone, or the end of a transaction.
      consumer
          .beginningOffsets(partitions)
          .forEach(
              (id, start) -> consumer.seek(id, Math.max(start, ends.getOrDefault(id, 0L) - 3)));
      Waits.until(
          partitions.isEmpty() ? Duration.ZERO : SAMPLING,
          () -> {
            if (partitions.stream()
                .allMatch(id -> consumer.position(id) >= ends.getOrDefault(id, 0L))) {
              return true;
            }
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(200))) {
              if (record.value() != null) {
                last.put(record.topic(), record);
              }
            }
            return false;
          });
    } finally {
      clients.close(consumer);
    }
    return last.values();
  }

  @Override
  public ChangeStream follow(Position from, List<FollowedTable> tables) {
    return new KafkaStream(
        settings,
        clients,
        new Converters(feed.kafka()),
        new FeedOutput(this, settings.connection().debezium(), from, tables));
  }

  @Override
  public boolean rereads() {
    return true;
  }

  @Override
  public Position rewind(Position from, Set<TableName> known, List<Position> resumed) {
    Map<String, TableProgress> tables = ((FeedPosition) from).tables();
    tables.values().removeIf(progress -> !known.contains(progress.table().toName()));
    resumed.forEach(own -> tables.putAll(((FeedPosition) own).tables()));
    return ((FeedPosition) from).with(tables);
  }

  @Override
  public String howToCopy(TableName table) {
    return "A restart tries again from its last commit. If the cause is in its topic, have the connector take a new snapshot of it, as with a blocking snapshot signal.";
  }

  @Override
  public void interrupt() {
    clients.interrupt();
  }

  @Override
  public void close() {
    clients.close();
  }
}
