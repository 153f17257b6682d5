package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.source.events.ChangeEvent;
import dev.cdc2iceberg.source.events.UnfitEventException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into events, with the converters that {@code source.kafka} names. For one thread.
 */
final class Converters {
  /** What a record turned out to be. */
  sealed interface Decoded {}

  record Event(ChangeEvent event) implements Decoded {}

  record Unreadable(String reason) implements Decoded {}

  record Unfit(UnfitEventException why) implements Decoded {}

  /** A record that changes no table. */
  enum Other implements Decoded {
    TOMBSTONE,
    /** Its topic is of heartbeats, transactions, messages or DDL. */
    NOT_OF_A_TABLE
  }

  private interface Side {
    @Nullable Object read(ConsumerRecord<byte[], byte[]> record, byte[] bytes);
  }

  private final Supplier<Side> keys;
  private final Supplier<Side> values;

  Converters(Map<String, String> properties) {
    keys = side("key", properties);
    values = side("value", properties);
  }

  private static Supplier<Side> side(String side, Map<String, String> properties) {
    String prefix = side + ".converter.";
    String type = properties.getOrDefault(side + ".converter", JsonConverter.class.getName());
    // Converters would otherwise put a column's default in the place of NULL.
    Map<String, String> own =
        new HashMap<>(
            Map.of("replace.null.with.default", "false", "ignore.default.for.nullables", "true"));
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            own.put(key.substring(prefix.length()), value);
          }
        });
    if (type.equals(JsonConverter.class.getName()) && "false".equals(own.get("schemas.enable"))) {
      throw Failure.user(
          "JSON without schemas does not tell the columns' types. Set %sschemas.enable=true for the connector, and remove it from source.kafka."
              .formatted(prefix));
    }
    Converter converter;
    try {
      converter = Class.forName(type).asSubclass(Converter.class).getConstructor().newInstance();
      converter.configure(own, side.equals("key"));
    } catch (ReflectiveOperationException | LinkageError | RuntimeException e) {
      throw Failure.user(
          "Cannot load the %s.converter %s of source.kafka: %s. Check its properties, and that its jars are in the ext folder."
              .formatted(side, type, Failure.rootMessage(e)));
    }
    if (type.equals(JsonConverter.class.getName())) {
      return () -> {
        JsonRecords json = new JsonRecords((JsonConverter) converter, side);
        return (record, bytes) -> json.read(bytes);
      };
    }
    return () ->
        (record, bytes) -> converter.toConnectData(record.topic(), record.headers(), bytes).value();
  }

  /** Returns a decoder for the records of one topic. */
  Function<ConsumerRecord<byte[], byte[]>, Decoded> forTopic() {
    Side key = keys.get();
    Side value = values.get();
    return record -> {
      try {
        return decode(record, key, value);
      } catch (UnfitEventException e) {
        return new Unfit(e);
      } catch (RuntimeException e) {
        return unreadable(e);
      }
    };
  }

  private static Decoded decode(ConsumerRecord<byte[], byte[]> record, Side keys, Side values) {
    Object value = record.value() == null ? null : values.read(record, record.value());
    if (value == null) {
      return Other.TOMBSTONE;
    }
    if (value instanceof Struct struct && ChangeEvent.changesNothing(struct)) {
      return Other.NOT_OF_A_TABLE;
    }
    Struct envelope = ChangeEvent.envelope(value);
    boolean movesKey = ChangeEvent.movesKey(name -> record.headers().lastHeader(name) != null);
    return new Event(
        new ChangeEvent(
            record.key() == null ? null : keys.read(record, record.key()), envelope, movesKey));
  }

  /** A schema registry that cannot be reached is no fault of the record. */
  private static Decoded unreadable(RuntimeException error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof RetriableException
          || cause instanceof org.apache.kafka.connect.errors.RetriableException
          || cause instanceof SocketException
          || cause instanceof UnknownHostException
          || cause instanceof InterruptedIOException
          || cause instanceof SSLException
          || cause.getClass().getSimpleName().matches("RestClientException|Auth.*Exception")) {
        throw Failure.outside("A converter cannot reach its schema registry", error);
      }
    }
    // Only our own messages are known to quote no value.
    boolean ours =
        error instanceof DataException
            && error.getStackTrace()[0].getClassName().startsWith("dev.cdc2iceberg.");
    return new Unreadable(
        ours
            ? String.valueOf(error.getMessage())
            : "its converter failed with " + error.getClass().getSimpleName());
  }
}
