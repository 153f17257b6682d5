package dev.cdc2iceberg.pipeline.table;

import dev.cdc2iceberg.row.TableName;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/** Follows cascading foreign keys down a pipeline's tables. */
public final class Descendants {
  private Descendants() {}

  /** The table and those that take changes and that its cascades can reach, at any depth. */
  public static Set<TableName> of(TableName top, Collection<ReplicatedTable> tables) {
    Set<TableName> family = new HashSet<>(Set.of(top));
    for (int before = 0; before < family.size(); ) {
      before = family.size();
      for (ReplicatedTable table : tables) {
        if (table.followedForeignKeys().stream().anyMatch(key -> family.contains(key.parent()))) {
          family.add(table.name);
        }
      }
    }
    return family;
  }
}
