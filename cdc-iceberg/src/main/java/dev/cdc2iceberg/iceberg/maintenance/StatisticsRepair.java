package dev.cdc2iceberg.iceberg.maintenance;

import dev.cdc2iceberg.iceberg.data.LiveFile;
import dev.cdc2iceberg.iceberg.data.TableFiles;
import dev.cdc2iceberg.iceberg.parquet.StatisticsAudit;
import dev.cdc2iceberg.iceberg.table.StagedTableOperations;
import dev.cdc2iceberg.iceberg.table.StateProperties;
import dev.cdc2iceberg.util.Parallel;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Picks the data files to rewrite because the first release may have given them false statistics.
 * Its files are known by their names. Once none is left to rewrite, a table property says so, and
 * no footer is read again.
 */
public final class StatisticsRepair {
  private static final Pattern FIRST_RELEASE =
      Pattern.compile("(?s).*/cdc-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}\\.parquet");

  /** By path, whether a file whose footer has been read must be rewritten. */
  private final Map<String, Boolean> verdicts = new ConcurrentHashMap<>();

  static boolean pending(TableMetadata table) {
    return !table.propertyAsBoolean(StateProperties.STATISTICS_CHECKED, false);
  }

  /**
   * Updates {@link StateProperties#STATISTICS_CHECKED} in a writer's commit, since a resumed copy
   * may add files of the first release.
   *
   * @param alone whether the added files are all that the table has
   */
  public static void recordAdded(
      StagedTableOperations ops, Collection<String> added, boolean alone) {
    if (added.stream().anyMatch(StatisticsRepair::ofFirstRelease)) {
      ops.edit(builder -> builder.removeProperties(Set.of(StateProperties.STATISTICS_CHECKED)));
    } else if (alone) {
      markChecked(ops);
    }
  }

  private static boolean ofFirstRelease(String path) {
    return FIRST_RELEASE.matcher(path).matches();
  }

  private static void markChecked(StagedTableOperations ops) {
    ops.edit(builder -> builder.setProperties(Map.of(StateProperties.STATISTICS_CHECKED, "true")));
  }

  /** The planned groups and one for each other file to rewrite, with those that repair first. */
  List<List<LiveFile>> addTo(
      List<List<LiveFile>> planned,
      Collection<LiveFile> files,
      FileIO io,
      BooleanSupplier cancelled) {
    List<LiveFile> unread =
        files.stream()
            .filter(file -> ofFirstRelease(file.path()) && !verdicts.containsKey(file.path()))
            .toList();
    Parallel.forEach(
        unread,
        Parallel.FILES,
        file -> {
          if (cancelled.getAsBoolean()) {
            throw new CancellationException();
          }
          verdicts.put(file.path(), StatisticsAudit.mayBeFalse(io.newInputFile(file.data())));
        });
    Set<String> taken =
        planned.stream().flatMap(List::stream).map(LiveFile::path).collect(Collectors.toSet());
    return Stream.concat(
            planned.stream(),
            files.stream()
                .filter(file -> affected(file) && !taken.contains(file.path()))
                .map(List::of))
        .sorted(Comparator.comparing(group -> group.stream().noneMatch(this::affected)))
        .toList();
  }

  private boolean affected(LiveFile file) {
    return verdicts.getOrDefault(file.path(), false);
  }

  /** Sets the property if every file of the first release that is left was found to be sound. */
  void conclude(StagedTableOperations ops) {
    if (TableFiles.list(ops.table()).keySet().stream()
        .noneMatch(path -> ofFirstRelease(path) && verdicts.getOrDefault(path, true))) {
      markChecked(ops);
    }
  }
}
