package dev.cdc2iceberg.pipeline.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.cdc2iceberg.pipeline.backlog.FileRange;
import dev.cdc2iceberg.report.TableState;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.util.Json;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The JSON of the control table's {@code state} property. Its names are a released format. */
public record StoredState(
    @JsonProperty("position") @Nullable String position,
    @JsonProperty("time") @Nullable String time,
    @JsonProperty("tables") List<Table> tables,
    @JsonProperty("refusal") @Nullable Refusal refusal) {
  private static final Map<TableState, String> STATES =
      Map.of(
          TableState.COPYING,
          "COPYING",
          TableState.STREAMING,
          "STREAMING",
          TableState.CATCHING_UP,
          "CATCHING_UP",
          TableState.COPIED,
          "COPIED",
          TableState.REFRESHING,
          "REFRESHING",
          TableState.STOPPED,
          "STOPPED",
          TableState.DROPPED,
          "DROPPED");

  record Name(@JsonProperty("schema") String schema, @JsonProperty("table") String table) {
    static Name of(TableName name) {
      return new Name(name.schema(), name.table());
    }

    TableName read() {
      return new TableName(schema, table);
    }
  }

  record Refusal(@JsonProperty("server") String server, @JsonProperty("reason") String reason) {}

  record Files(
      @JsonProperty("stem") String stem,
      @JsonProperty("from") int from,
      @JsonProperty("to") int to,
      @JsonProperty("bytes") long bytes) {}

  record Backlog(
      @JsonProperty("files") List<Files> files,
      @JsonProperty("definition") String definition,
      @JsonProperty("parts") @Nullable String parts) {
    static Backlog of(PipelineState.SavedBacklog saved) {
      return new Backlog(
          saved.files().stream()
              .map(f -> new Files(f.stem(), f.from(), f.to(), f.bytes()))
              .toList(),
          saved.definition(),
          saved.parts());
    }

    PipelineState.SavedBacklog read() {
      return new PipelineState.SavedBacklog(
          files.stream().map(f -> new FileRange(f.stem(), f.from(), f.to(), f.bytes())).toList(),
          definition,
          parts);
    }
  }

  record Table(
      @JsonProperty("source") Name source,
      @JsonProperty("mirror") Name mirror,
      @JsonProperty("state") String state,
      @JsonProperty("reason") @Nullable String reason,
      @JsonProperty("copy") @Nullable String copy,
      @JsonProperty("staleCopy") @Nullable String staleCopy,
      @JsonProperty("notes") @Nullable String notes,
      @JsonProperty("backlog") @Nullable Backlog backlog,
      @JsonProperty("commits") long commits) {
    static Table of(PipelineState.Entry entry) {
      return new Table(
          Name.of(entry.source()),
          Name.of(entry.mirror()),
          Objects.requireNonNull(STATES.get(entry.state())),
          entry.reason(),
          entry.copy(),
          entry.staleCopy(),
          entry.notes(),
          entry.backlog() == null ? null : Backlog.of(entry.backlog()),
          entry.commits());
    }

    PipelineState.Entry read() {
      TableState known =
          STATES.keySet().stream()
              .filter(key -> state.equals(STATES.get(key)))
              .findFirst()
              .orElseThrow();
      return new PipelineState.Entry(
          source.read(),
          mirror.read(),
          known,
          reason,
          copy,
          staleCopy,
          notes,
          backlog == null ? null : backlog.read(),
          commits);
    }
  }

  public static String write(PipelineState state) {
    PipelineState.Refusal refusal = state.refusal();
    return Json.write(
        new StoredState(
            state.position(),
            state.time(),
            state.tables().stream().map(Table::of).toList(),
            refusal == null ? null : new Refusal(refusal.server(), refusal.reason())));
  }

  public static PipelineState read(String text) {
    StoredState stored = Json.read(text, StoredState.class);
    Refusal refusal = stored.refusal();
    return new PipelineState(
        stored.position(),
        stored.time(),
        stored.tables().stream().map(Table::read).toList(),
        refusal == null ? null : new PipelineState.Refusal(refusal.server(), refusal.reason()));
  }
}
