package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.source.events.ChangeEvent;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One partition's fetched records, and how far they have been taken. */
final class PartitionReader {
  final TopicPartition id;
  final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

  /** The offset of the next record to take. */
  long next;

  /** Its end at the latest probe, and at the one before; -1 until then. */
  long end = -1;

  long endBefore = -1;

  /** The first of {@link #fetched}, once it is known to be an event. */
  @Nullable ChangeEvent head;

  PartitionReader(TopicPartition id, long next) {
    this.id = id;
    this.next = next;
  }

  void take() {
    next = fetched.remove().offset() + 1;
    head = null;
  }

  /** Whether all that it had at the latest probe is taken. */
  boolean drained() {
    return fetched.isEmpty() && end >= 0 && next >= end;
  }

  void restartAt(long offset) {
    fetched.clear();
    head = null;
    next = offset;
  }
}
