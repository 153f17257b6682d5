package dev.cdc2iceberg.source.events;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.cdc2iceberg.iceberg.table.StoredName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a table's events have been read. The JSON names are part of the state's format.
 *
 * @param topicId null unless they come from Kafka
 * @param offsets the next one of each partition
 * @param midSnapshot whether the last event may have been a snapshot's row other than its last
 * @param snapshotEndedAt when the last row of the latest snapshot was sent
 * @param applied whether the mirror has these events, once the position is committed
 */
public record TableProgress(
    @JsonProperty("table") StoredName table,
    @JsonProperty("topicId") @Nullable String topicId,
    @JsonProperty("offsets") List<Long> offsets,
    @JsonProperty("marks") List<@Nullable Watermark> marks,
    @JsonProperty("truncated") @Nullable Watermark truncated,
    @JsonProperty("skipped") long skipped,
    @JsonProperty("midSnapshot") boolean midSnapshot,
    @JsonProperty("snapshotEndedAt") long snapshotEndedAt,
    @JsonProperty("applied") boolean applied) {}
