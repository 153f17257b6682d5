package dev.cdc2iceberg.source.events;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What Debezium sends for a value that the log leaves out, as it does an unchanged TOAST value. */
final class Placeholder {
  private final String text;
  private final byte[] bytes;

  /** It takes the connector's own setting, whose value may be hexadecimal. */
  Placeholder(Map<String, String> debezium) {
    String given =
        debezium.getOrDefault("unavailable.value.placeholder", "__debezium_unavailable_value");
    bytes =
        given.startsWith("hex:")
            ? HexFormat.of().parseHex(given.substring("hex:".length()))
            : given.getBytes(StandardCharsets.UTF_8);
    text = new String(bytes, StandardCharsets.UTF_8);
  }

  boolean matches(@Nullable Object value) {
    if (value instanceof String string) {
      // The second is an hstore's.
      return string.equals(text)
          || (string.length() == 2 * text.length() + 7
              && string.equals("{\"%s\":\"%1$s\"}".formatted(text)));
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      return Arrays.equals(ConnectType.bytes(value), bytes);
    } else if (value instanceof List<?> list) {
      return list.size() == 1
          ? matches(list.get(0)) || UUID.nameUUIDFromBytes(bytes).toString().equals(list.get(0))
          : list.size() == bytes.length
              && IntStream.range(0, bytes.length)
                  .allMatch(
                      at -> list.get(at) instanceof Number code && code.longValue() == bytes[at]);
    }
    return value instanceof Map<?, ?> map && map.size() == 1 && text.equals(map.get(text));
  }
}
