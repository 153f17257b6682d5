package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Change;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.events.ConnectorState;
import dev.cdc2iceberg.source.events.FeedOutput;
import dev.cdc2iceberg.source.events.FeedPosition;
import dev.cdc2iceberg.source.events.TableProgress;
import dev.cdc2iceberg.source.events.UnfitEventException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the chosen topics from the stored offsets. It joins no consumer group, and only tells one
 * how far the mirrors have come.
 */
final class KafkaStream implements ChangeStream {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaStream.class);
  private static final long PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LISTING_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** How long the other topics wait for the second half of a change of key. */
  private static final long MOVE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final KafkaClients clients;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final FeedOutput out;
  private final TopicReader.Context context;
  private final Map<String, TopicReader> topics = new LinkedHashMap<>();
  private final Map<String, String> ids = new HashMap<>();
  private final Set<String> ignored = new HashSet<>();
  private final AtomicReference<@Nullable String> requested = new AtomicReference<>();

  /** The ends of the partitions when the pending mark was requested. */
  private final Map<PartitionReader, Long> goal = new HashMap<>();

  private @Nullable String mark;
  private @Nullable TopicReader moving;
  private long movingSince;
  private long takenThen;
  private long listedAt = System.nanoTime() - LISTING_NANOS;
  private long probedAt = System.nanoTime() - PROBE_NANOS;
  private Map<TopicPartition, OffsetAndMetadata> untold = Map.of();
  private boolean groupRefused;

  KafkaStream(
      SourceSettings settings, KafkaClients clients, Converters converters, FeedOutput out) {
    this.clients = clients;
    this.out = out;
    Map<TableName, String> owners = new HashMap<>();
    out.saved()
        .forEach(
            (topic, progress) -> {
              if (out.table(topic, progress.table().toName()).identified()) {
                owners.put(progress.table().toName(), topic);
              }
            });
    this.context = new TopicReader.Context(settings, clients, converters, out, owners, this::grown);
    this.consumer = clients.consumer();
  }

  @Override
  public List<Change> poll(Duration wait) {
    return clients.get(
        () -> {
          if (moving == null) {
            lookAround();
          }
          fetch(wait);
          if (System.nanoTime() - probedAt >= PROBE_NANOS
              && topics.values().stream().anyMatch(TopicReader::waiting)) {
            probe();
          }
          drain();
          return out.drain();
        });
  }

  private void lookAround() {
    String token = requested.getAndSet(null);
    if (token != null || System.nanoTime() - listedAt >= LISTING_NANOS) {
      list();
    }
    if (token != null) {
      mark = token;
      goal.clear();
      Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
      partitions().forEach(partition -> goal.put(partition, ends.getOrDefault(partition.id, 0L)));
    }
  }

  private List<PartitionReader> partitions() {
    return topics.values().stream().flatMap(topic -> topic.partitions.stream()).toList();
  }

  /** Takes in new topics and partitions, and lets go of the topics that are gone. */
  private void list() {
    List<KafkaClients.Topic> found =
        clients.topics().stream().filter(topic -> !ignored.contains(topic.name())).toList();
    listedAt = System.nanoTime();
    Set<String> names = found.stream().map(KafkaClients.Topic::name).collect(Collectors.toSet());
    topics.values().stream()
        .filter(topic -> !names.contains(topic.topic))
        .toList()
        .forEach(this::ignore);
    Map<TopicPartition, Long> starts =
        consumer.beginningOffsets(
            found.stream()
                .filter(topic -> !topic.id().equals(ids.get(topic.name())))
                .flatMap(
                    topic ->
                        IntStream.range(0, topic.partitions())
                            .mapToObj(number -> new TopicPartition(topic.name(), number)))
                .toList());
    List<PartitionReader> added = new ArrayList<>();
    found.forEach(topic -> added.addAll(take(topic, starts)));
    if (!added.isEmpty()) {
      assign();
      added.forEach(partition -> consumer.seek(partition.id, partition.next));
    }
  }

  private void assign() {
    consumer.assign(partitions().stream().map(partition -> partition.id).toList());
  }

  /** Returns the topic's partitions that are not read yet. */
  private List<PartitionReader> take(KafkaClients.Topic topic, Map<TopicPartition, Long> starts) {
    TableProgress saved = out.saved().get(topic.name());
    String known = ids.put(topic.name(), topic.id());
    String expected = known != null ? known : saved == null ? null : saved.topicId();
    TopicReader reader =
        topics.computeIfAbsent(topic.name(), name -> new TopicReader(topic, context));
    boolean continues = topic.id().equals(expected);
    if (expected != null && !continues) {
      reader.partitions.clear();
      reader.table.readFrom(topic.id(), reader::offsets);
      lose(
          reader,
          "its topic %s was deleted and created again, or is another cluster's"
              .formatted(topic.name()));
    }
    List<PartitionReader> added = new ArrayList<>();
    for (int number = reader.partitions.size(); number < topic.partitions(); number++) {
      TopicPartition id = new TopicPartition(topic.name(), number);
      boolean stored = known == null && saved != null && number < saved.offsets().size();
      added.add(
          new PartitionReader(
              id,
              !continues
                  ? starts.getOrDefault(id, 0L)
                  : stored ? Objects.requireNonNull(saved).offsets().get(number) : 0));
    }
    reader.partitions.addAll(added);
    if (!continues && added.stream().anyMatch(partition -> partition.next > 0)) {
      reader.table.skipped();
      LOG.warn(
          "The topic {} no longer has its oldest records. Its table lacks the rows that only those had, until the connector takes a snapshot.",
          topic.name());
    }
    return added;
  }

  private boolean grown(TopicReader topic) {
    int known = topic.partitions.size();
    boolean grown =
        clients.topics().stream()
            .anyMatch(now -> now.name().equals(topic.topic) && now.partitions() > known);
    listedAt = grown ? System.nanoTime() - LISTING_NANOS : listedAt;
    return grown;
  }

  private void lose(TopicReader reader, String why) {
    reader.table.skipped();
    if (reader.table.identified()) {
      reader.table.stop(new UnfitEventException(why, ""));
    }
  }

  /** Leaves the topic alone until the next start. */
  private void ignore(TopicReader topic) {
    ignored.add(topic.topic);
    topics.remove(topic.topic);
    topic.partitions.forEach(goal::remove);
    assign();
  }

  private void fetch(Duration wait) {
    if (topics.isEmpty()) {
      LockSupport.parkNanos(wait.toNanos());
      return;
    }
    try {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(wait);
      for (TopicPartition id : records.partitions()) {
        reader(id).partitions.get(id.partition()).add(records.records(id));
      }
    } catch (OffsetOutOfRangeException e) {
      consumer.beginningOffsets(e.partitions()).forEach(this::restart);
    } catch (TopicAuthorizationException e) {
      for (TopicReader topic :
          e.unauthorizedTopics().stream().map(topics::get).filter(Objects::nonNull).toList()) {
        topic.table.stop(
            new UnfitEventException(
                "this client may not read its topic " + topic.topic,
                "Grant it Read on that topic."));
        ignore(topic);
      }
    }
  }

  private TopicReader reader(TopicPartition id) {
    return Objects.requireNonNull(topics.get(id.topic()));
  }

  private void restart(TopicPartition id, long start) {
    PartitionReader partition = reader(id).partitions.get(id.partition());
    lose(
        reader(id),
        "its offset %d in partition %d of %s is gone, so changes were missed. Retention has removed it, or the partition lost records"
            .formatted(partition.next, id.partition(), id.topic()));
    partition.restartAt(start);
    consumer.seek(id, start);
  }

  private void probe() {
    List<PartitionReader> waiting =
        topics.values().stream()
            .filter(TopicReader::waiting)
            .flatMap(topic -> topic.partitions.stream())
            .toList();
    Map<TopicPartition, Long> ends =
        consumer.endOffsets(waiting.stream().map(partition -> partition.id).toList());
    for (PartitionReader partition : waiting) {
      partition.endBefore = partition.end;
      partition.end = ends.getOrDefault(partition.id, partition.end);
    }
    probedAt = System.nanoTime();
  }

  /** No transaction ends within a change of key, so its topic goes on alone. */
  private void drain() {
    for (TopicReader topic : moving != null ? List.of(moving) : List.copyOf(topics.values())) {
      passMarkers(topic);
      topic.drain();
      if (topic.table.midChange() && (moving == null || taken(topic) != takenThen)) {
        movingSince = System.nanoTime();
        takenThen = taken(topic);
      } else if (System.nanoTime() - movingSince >= MOVE_NANOS) {
        topic.table.flushMove();
      }
      moving = topic.table.midChange() ? topic : null;
      if (moving != null) {
        break;
      }
      out.commit(ConnectorState.NONE);
      if (topic.ignored()) {
        ignore(topic);
      }
    }
    throttle();
    if (mark != null && moving == null && reachedGoal()) {
      out.commit(ConnectorState.NONE);
      out.mark(mark);
      mark = null;
    }
  }

  /** Once too much waits for its turn, only the partitions that it waits for are fetched. */
  private void throttle() {
    LongSummaryStatistics held =
        topics.values().stream()
            .mapToLong(
                topic -> topic.partitions.stream().mapToLong(PartitionReader::heldBytes).sum())
            .summaryStatistics();
    // The largest is left out, so that one topic of many partitions never holds up the others.
    boolean crowded = held.getSum() - Math.max(0, held.getMax()) > MemoryBudget.FEED_BYTES;
    List<TopicPartition> paused = new ArrayList<>();
    List<TopicPartition> wanted = new ArrayList<>();
    for (TopicReader topic : topics.values()) {
      boolean waiting = crowded && topic.waiting();
      for (PartitionReader partition : topic.partitions) {
        boolean fetch = crowded ? waiting && partition.fetched.isEmpty() : !partition.full();
        (fetch ? wanted : paused).add(partition.id);
      }
    }
    consumer.pause(paused);
    consumer.resume(wanted);
  }

  private static long taken(TopicReader topic) {
    return topic.partitions.stream().mapToLong(partition -> partition.next).sum();
  }

  /**
   * Aborted records and the ends of Kafka's transactions have offsets too, but are never fetched.
   */
  private void passMarkers(TopicReader topic) {
    for (PartitionReader partition : topic.partitions) {
      if (partition.fetched.isEmpty()
          && partition.next < Math.max(partition.end, goal.getOrDefault(partition, 0L))) {
        long position = consumer.position(partition.id);
        if (position > partition.next) {
          partition.next = position;
          topic.table.advance();
        }
      }
    }
  }

  private boolean reachedGoal() {
    return goal.entrySet().stream().allMatch(each -> each.getKey().next >= each.getValue())
        && topics.values().stream().noneMatch(topic -> topic.table.mayHaveOnlyRow());
  }

  @Override
  public void mark(String token) {
    requested.set(token);
  }

  @Override
  public void attach(FollowedTable table, String token) {
    follow(table.table().name(), true);
  }

  @Override
  public void detach(TableName table) {
    follow(table, false);
  }

  private void follow(TableName table, boolean value) {
    topics.values().stream()
        .filter(topic -> topic.table.name().equals(table))
        .forEach(topic -> topic.table.followed(value));
  }

  @Override
  public void acknowledge(Position position) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    ((FeedPosition) position)
        .tables()
        .forEach(
            (topic, progress) -> {
              for (int number = 0;
                  progress.applied()
                      && topics.containsKey(topic)
                      && number < progress.offsets().size();
                  number++) {
                offsets.put(
                    new TopicPartition(topic, number),
                    new OffsetAndMetadata(progress.offsets().get(number)));
              }
            });
    if (!offsets.isEmpty()) {
      clients.get(
          () -> {
            untold = offsets;
            consumer.commitAsync(offsets, this::told);
            return offsets;
          });
    }
  }

  private void told(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure) {
    if (failure == null) {
      untold = untold.equals(offsets) ? Map.of() : untold;
    } else if (!(failure instanceof RetriableException) && !groupRefused) {
      groupRefused = true;
      LOG.warn(
          "The consumer group was not told its offsets, which only monitoring needs: {}",
          Failure.rootMessage(failure));
    }
  }

  @Override
  public void close() {
    try {
      if (!untold.isEmpty() && !groupRefused) {
        consumer.commitSync(untold, Duration.ofSeconds(2));
      }
    } catch (KafkaException e) {
      told(untold, e instanceof WakeupException ? null : e);
    }
    clients.close(consumer);
  }
}
