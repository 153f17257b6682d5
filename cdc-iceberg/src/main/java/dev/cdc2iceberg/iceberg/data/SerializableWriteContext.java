package dev.cdc2iceberg.iceberg.data;

import dev.cdc2iceberg.iceberg.store.RecentFiles;
import dev.cdc2iceberg.iceberg.store.WriteBehindFileIO;
import dev.cdc2iceberg.iceberg.table.CommitGuard;
import dev.cdc2iceberg.iceberg.table.StoredLayout;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.util.SerializationUtil;

/**
 * A {@link WriteContext} and some of the table's files, serialized for another machine, which then
 * needs no catalog. It holds the store's credentials.
 */
public record SerializableWriteContext(
    String layout,
    String metadata,
    FileIO io,
    LocationProvider locations,
    CommitGuard guard,
    List<LiveFile> files)
    implements Serializable {
  public static String pack(WriteContext context, List<LiveFile> files) {
    TableMetadata lean =
        TableMetadata.buildFrom(context.metadata())
            .suppressHistoricalSnapshots()
            .discardChanges()
            .build();
    return SerializationUtil.serializeToBase64(
        new SerializableWriteContext(
            StoredLayout.write(context.layout()),
            TableMetadataParser.toJson(lean),
            context.io().store(),
            context.locations(),
            context.guard(),
            new ArrayList<>(files)));
  }

  public static SerializableWriteContext unpack(String text) {
    return SerializationUtil.deserializeFromBase64(text);
  }

  /** Rebuilds the context. The caller closes its {@code io}. */
  public WriteContext context(Path scratch) {
    return new WriteContext(
        StoredLayout.read(layout),
        TableMetadataParser.fromJson(metadata),
        new WriteBehindFileIO(io, new RecentFiles()),
        locations,
        scratch,
        guard);
  }
}
