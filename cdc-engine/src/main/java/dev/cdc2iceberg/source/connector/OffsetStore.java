package dev.cdc2iceberg.source.connector;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/**
 * Gives the engine the offsets that Iceberg holds. It is told later ones only once they are
 * committed there, so a connector never lets its database discard too much of the log.
 */
public final class OffsetStore extends MemoryOffsetBackingStore {
  static final String RUN = "offset.storage.run";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Map<JsonNode, Map<String, ?>> stored = new HashMap<>();

  @Override
  public void configure(WorkerConfig config) {
    ConnectorRun.find(config.originalsStrings().get(RUN))
        .start()
        .offsets()
        .forEach((partition, offset) -> stored.put(JSON.valueToTree(partition), offset));
  }

  /** A key is the JSON of the connector's name and a source partition. */
  @Override
  public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
    try {
      Map<ByteBuffer, ByteBuffer> found = new HashMap<>(super.get(keys).get());
      for (ByteBuffer key : keys) {
        JsonNode parsed = JSON.readTree(StandardCharsets.UTF_8.decode(key.duplicate()).toString());
        Map<String, ?> offset =
            stored.get((parsed.isArray() ? parsed : parsed.path("payload")).path(1));
        if (found.get(key) == null && offset != null) {
          found.put(key, ByteBuffer.wrap(JSON.writeValueAsBytes(offset)));
        }
      }
      return CompletableFuture.completedFuture(found);
    } catch (IOException | ExecutionException e) {
      return CompletableFuture.failedFuture(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public Set<Map<String, Object>> connectorPartitions(String connector) {
    return Set.of();
  }
}
