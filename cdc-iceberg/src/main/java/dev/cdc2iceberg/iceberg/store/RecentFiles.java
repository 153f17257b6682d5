package dev.cdc2iceberg.iceberg.store;

import dev.cdc2iceberg.memory.MemoryBudget;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** An LRU cache of the small files that a commit has written, and the next one reads back. */
public final class RecentFiles {

  private final Map<String, byte[]> byLocation = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;

  synchronized Optional<byte[]> get(String location) {
    return Optional.ofNullable(byLocation.get(location));
  }

  /** Caches the file if it is a manifest, a manifest list or a delete file. */
  synchronized void offer(String location, byte[] contents) {
    if ((location.endsWith(".avro") || location.contains("-deletes."))
        && byLocation.putIfAbsent(location, contents) == null) {
      bytes += contents.length;
      for (Iterator<byte[]> oldest = byLocation.values().iterator();
          bytes > MemoryBudget.RECENT_FILE_BYTES;
          oldest.remove()) {
        bytes -= oldest.next().length;
      }
    }
  }
}
