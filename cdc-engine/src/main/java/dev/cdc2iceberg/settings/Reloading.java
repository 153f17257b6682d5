package dev.cdc2iceberg.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a running pipeline takes from a changed config.
 *
 * @param settings the new ones, but for those that need a restart
 * @param needRestart the names of those among them that have changed
 */
public record Reloading(Settings settings, List<String> needRestart) {
  public static Reloading of(Settings running, Settings read) {
    SourceSettings old = running.source();
    SourceSettings next = read.source();
    List<String> names = new ArrayList<>();
    compare(names, "name", old.pipeline(), next.pipeline());
    compare(names, "source.url, user or password", old.address(), next.address());
    compare(
        names,
        "source.tls, ssh, debezium, connector, topics or kafka",
        old.connection(),
        next.connection());
    compare(names, "source.slot", old.slot(), next.slot());
    compare(names, "source.publication", old.publication(), next.publication());
    compare(names, "source.generated-columns", old.generatedColumns(), next.generatedColumns());
    compare(names, "copy.url", old.copyFrom(), next.copyFrom());
    compare(
        names, "iceberg.warehouse, catalog or format-version", running.iceberg(), read.iceberg());
    compare(names, "state-dir", running.stateDir(), read.stateDir());
    SourceSettings source =
        new SourceSettings(
            old.pipeline(),
            old.address(),
            old.connection(),
            next.tables(),
            next.exclude(),
            next.insertOnly(),
            old.slot(),
            old.publication(),
            next.harmlessStatements(),
            old.generatedColumns(),
            old.copyFrom(),
            next.refresh());
    return new Reloading(
        new Settings(
            source,
            running.iceberg(),
            read.mirrors(),
            read.maintenance(),
            read.commitInterval(),
            read.copy(),
            read.audit(),
            running.stateDir(),
            read.stopOnBadValue()),
        names);
  }

  private static void compare(
      List<String> changed, String name, @Nullable Object old, @Nullable Object next) {
    if (!Objects.equals(old, next)) {
      changed.add(name);
    }
  }
}
