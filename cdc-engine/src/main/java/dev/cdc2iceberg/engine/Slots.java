package dev.cdc2iceberg.engine;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.SlotReport;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.settings.TablePatterns;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Refreshes;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceProvider;
import dev.cdc2iceberg.source.registry.Sources;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The commands for the replication slot and publication. They need no warehouse, and succeed with
 * nothing to do on a source without {@link LogRetention}.
 */
public final class Slots {
  private final SourceSettings settings;

  public Slots(SourceSettings settings) {
    this.settings = settings;
  }

  public SlotReport create() {
    return with(
        source -> {
          Finding.require(source.check(Source.Purpose.STREAM));
          Selection selection =
              Refreshes.select(settings.refresh(), source::select, Source.Purpose.STREAM);
          List<Finding> findings = new ArrayList<>(selection.allFindings());
          findings.addAll(
              new TablePatterns(settings.tables())
                  .unmatched("source.tables", selection.existing()));
          Finding.require(findings);
          source.retention().ifPresent(slot -> slot.publish(selection.accepted()));
          source.log().start();
          return report(source, LogRetention::describe);
        });
  }

  public SlotReport drop() {
    return with(source -> report(source, LogRetention::drop));
  }

  public SlotReport status() {
    return with(source -> report(source, LogRetention::describe));
  }

  private SlotReport report(Source source, Function<LogRetention, SlotReport> command) {
    return source.retention().map(command).orElseGet(this::noSlot);
  }

  private SlotReport noSlot() {
    SourceProvider provider = Sources.provider(settings.address());
    return new SlotReport(
        "%s has no slot or publication: it keeps its %s for a set time. There is nothing to do."
            .formatted(provider.name(), provider.logName()),
        null,
        null);
  }

  private SlotReport with(Function<Source, SlotReport> command) {
    try (Source source = Sources.of(settings)) {
      if (source.feed().isPresent()) {
        throw Failure.user(
            "slot cannot work with this source: any slot is its connector's. Manage it in the database.");
      }
      return command.apply(source);
    }
  }
}
