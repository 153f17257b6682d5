package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.cdc2iceberg.error.Failure;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * What a stock connector needs to resume.
 *
 * @param offsets by source partition, both as the connector gave them
 * @param history the records of its schema history, a line each
 */
public record ConnectorState(Map<Map<String, ?>, Map<String, ?>> offsets, List<String> history) {
  public static final ConnectorState NONE = new ConnectorState(Map.of(), List.of());

  /** The JSON names are part of the state's format. */
  record StoredOffset(
      @JsonProperty("partition") Map<String, ?> partition,
      @JsonProperty("offset") Map<String, ?> offset) {}

  static ConnectorState read(@Nullable List<StoredOffset> offsets, @Nullable String history) {
    Map<Map<String, ?>, Map<String, ?>> byPartition = new HashMap<>();
    Objects.requireNonNullElse(offsets, List.<StoredOffset>of())
        .forEach(each -> byPartition.put(each.partition(), each.offset()));
    if (history == null) {
      return new ConnectorState(byPartition, List.of());
    }
    try (InputStream in =
        new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(history)))) {
      return new ConnectorState(
          byPartition, new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList());
    } catch (IOException | IllegalArgumentException e) {
      throw Failure.user(
          "The schema history in the control table was edited by hand and cannot be read. Restore it.");
    }
  }

  @Nullable List<StoredOffset> storedOffsets() {
    return offsets.isEmpty()
        ? null
        : offsets.entrySet().stream()
            .map(each -> new StoredOffset(each.getKey(), each.getValue()))
            .toList();
  }

  /** Compressed, in Base64. */
  @Nullable String storedHistory() {
    if (history.isEmpty()) {
      return null;
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(String.join("\n", history).getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
