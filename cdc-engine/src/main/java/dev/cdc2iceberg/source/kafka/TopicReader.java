package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.events.ChangeEvent;
import dev.cdc2iceberg.source.events.ConnectorState;
import dev.cdc2iceberg.source.events.FeedOutput;
import dev.cdc2iceberg.source.events.Partitions;
import dev.cdc2iceberg.source.events.TableFeed;
import dev.cdc2iceberg.source.events.UnfitEventException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives one topic's events to its table, in the order that they happened. Kafka orders only each
 * partition, but a TRUNCATE, a snapshot, a change of key and a table without a key span them.
 *
 * <p>The earliest of the partitions' first events goes next. An empty partition might yet get an
 * earlier one, so it must have been empty for a probe longer than that event has been there.
 */
final class TopicReader implements Partitions {
  /** More than a producer has under way when it dies. */
  private static final int LOOK_BACK = 10_000;

  final String topic;
  final TableFeed table;
  final List<PartitionReader> partitions = new ArrayList<>();
  private final Context context;
  private final Function<ConsumerRecord<byte[], byte[]>, Converters.Decoded> decoder;
  private int current;
  private boolean ignored;

  /**
   * What the topics of a stream share.
   *
   * @param owners the topic of each table
   * @param grown looks for new partitions of a topic, and says whether it has any
   */
  record Context(
      SourceSettings settings,
      KafkaClients clients,
      Converters converters,
      FeedOutput out,
      Map<TableName, String> owners,
      Predicate<TopicReader> grown) {}

  TopicReader(KafkaClients.Topic topic, Context context) {
    this.topic = topic.name();
    this.context = context;
    this.decoder = context.converters().forTopic();
    this.table = context.out().table(topic.name(), TableFeed.presumedName(topic.name()));
    table.readFrom(topic.id(), this::offsets);
  }

  List<Long> offsets() {
    return partitions.stream().map(partition -> partition.next).toList();
  }

  /** Whether it has turned out to be of no chosen table, and need not be read. */
  boolean ignored() {
    return ignored;
  }

  boolean waiting() {
    return partitions.stream().anyMatch(partition -> !partition.fetched.isEmpty())
        || table.mayHaveOnlyRow()
        || table.midChange();
  }

  /** Gives the table every event whose turn has come. */
  void drain() {
    for (PartitionReader from = earliest(); from != null; from = earliest()) {
      ChangeEvent event = Objects.requireNonNull(from.head);
      if (event.truncates() && context.grown().test(this)) {
        return;
      }
      FeedOutput out = context.out();
      if (out.inOther(event.begin()) && !table.midChange()) {
        out.commit(ConnectorState.NONE);
      }
      out.begin(event.begin());
      current = from.id.partition();
      if (belongs(event)) {
        table.acceptFlagged(event, this);
      }
      from.take();
      table.advance();
    }
    if (table.mayHaveOnlyRow()
        && partitions.stream().allMatch(each -> each.drained() && each.endBefore == each.end)) {
      table.endCopy();
    }
  }

  private boolean belongs(ChangeEvent event) {
    TableName name = event.table();
    if (table.identified()) {
      if (!name.equals(table.name())) {
        table.stop(
            new UnfitEventException(
                "its topic %s also has events of %s".formatted(topic, name),
                "Give each table a topic of its own."));
      }
      return name.equals(table.name());
    }
    ignored = !context.settings().chooses(name);
    String owner = ignored ? topic : context.owners().computeIfAbsent(name, any -> topic);
    table.rename(owner.equals(topic) ? name : new TableName("kafka", topic));
    if (!owner.equals(topic)) {
      table.stop(
          new UnfitEventException(
              "it has events of %s, as the topic %s has".formatted(name, owner),
              "Choose only one of them with source.topics."));
    }
    return !ignored && owner.equals(topic);
  }

  /** Null if no event is there, or an earlier one may still come. */
  private @Nullable PartitionReader earliest() {
    PartitionReader first = null;
    ChangeEvent earliest = null;
    boolean anyEmpty = false;
    for (PartitionReader partition : partitions) {
      ChangeEvent head = head(partition);
      if (head == null && !partition.drained() && partitions.size() > 1) {
        return null;
      }
      anyEmpty |= head == null;
      if (head != null && (earliest == null || head.precedes(earliest))) {
        first = partition;
        earliest = head;
      }
    }
    return first == null
            || ignored
            || (anyEmpty && first.fetched.element().offset() >= first.endBefore)
        ? null
        : first;
  }

  /** Takes the records that are no events, up to the next that is. */
  private @Nullable ChangeEvent head(PartitionReader partition) {
    while (partition.head == null && !partition.fetched.isEmpty() && !ignored) {
      ConsumerRecord<byte[], byte[]> record = partition.fetched.element();
      Converters.Decoded decoded = decoder.apply(record);
      if (decoded instanceof Converters.Event found) {
        partition.head = found.event();
        break;
      }
      if (!table.identified()
          && (decoded == Converters.Other.NOT_OF_A_TABLE
              || (decoded != Converters.Other.TOMBSTONE
                  && !context.settings().chooses(table.name())))) {
        ignored = true;
        break;
      }
      if (decoded instanceof Converters.Unreadable bad) {
        table.unreadable(
            "topic=%s, partition=%d, offset=%d"
                .formatted(topic, record.partition(), record.offset()),
            bad.reason());
      } else if (decoded instanceof Converters.Unfit unfit) {
        table.stop(unfit.why());
      }
      partition.take();
      table.advance();
    }
    return partition.head;
  }

  @Override
  public int count() {
    return partitions.size();
  }

  @Override
  public int current() {
    return current;
  }

  @Override
  public void lookBack(long skipped, Earlier events) {
    KafkaConsumer<byte[], byte[]> consumer = context.clients().consumer();
    Function<ConsumerRecord<byte[], byte[]>, Converters.Decoded> again =
        context.converters().forTopic();
    try {
      for (PartitionReader partition : partitions) {
        consumer.assign(List.of(partition.id));
        long start =
            Objects.requireNonNull(
                consumer.beginningOffsets(List.of(partition.id)).get(partition.id));
        long from = Math.max(start, partition.next - skipped - LOOK_BACK);
        boolean oldest = from > 0;
        consumer.seek(partition.id, from);
        while (consumer.position(partition.id) < partition.next) {
          for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
            if (record.offset() < partition.next
                && again.apply(record) instanceof Converters.Event found) {
              events.accept(found.event(), oldest);
              oldest = false;
            }
          }
        }
      }
    } finally {
      context.clients().close(consumer);
    }
  }
}
