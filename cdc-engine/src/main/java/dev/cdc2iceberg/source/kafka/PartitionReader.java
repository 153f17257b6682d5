package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.source.events.ChangeEvent;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One partition's fetched records, and how far they have been taken. */
final class PartitionReader {
  private static final int MOST_RECORDS = 500;
  private static final int FETCH_BYTES = ConsumerConfig.DEFAULT_MAX_PARTITION_FETCH_BYTES;

  final TopicPartition id;
  final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

  /** The offset of the next record to take. */
  long next;

  /** Its end at the latest probe, and at the one before; -1 until then. */
  long end = -1;

  long endBefore = -1;

  /** The first of {@link #fetched}, once it is known to be an event. */
  @Nullable ChangeEvent head;

  private long bytes;

  PartitionReader(TopicPartition id, long next) {
    this.id = id;
    this.next = next;
  }

  void add(List<ConsumerRecord<byte[], byte[]>> records) {
    fetched.addAll(records);
    bytes += records.stream().mapToLong(PartitionReader::size).sum();
  }

  private static long size(ConsumerRecord<byte[], byte[]> record) {
    return (long) record.serializedKeySize() + record.serializedValueSize();
  }

  /** Whether it has enough records for now. */
  boolean full() {
    return fetched.size() >= MOST_RECORDS || bytes >= FETCH_BYTES;
  }

  /** The size of its records, and of the rest of their fetch that the consumer may hold. */
  long heldBytes() {
    return fetched.isEmpty() ? 0 : bytes + (full() ? FETCH_BYTES : 0);
  }

  void take() {
    ConsumerRecord<byte[], byte[]> record = fetched.remove();
    bytes -= size(record);
    next = record.offset() + 1;
    head = null;
  }

  /** Whether all that it had at the latest probe is taken. */
  boolean drained() {
    return fetched.isEmpty() && end >= 0 && next >= end;
  }

  void restartAt(long offset) {
    fetched.clear();
    bytes = 0;
    head = null;
    next = offset;
  }
}
