package dev.cdc2iceberg.iceberg.catalog;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.store.LocalFileIO;
import dev.cdc2iceberg.iceberg.store.StoreKind;
import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.row.TableName;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.UncheckedSQLException;

/** Completes the user's catalog properties and has Iceberg's own factory load the catalog. */
public final class Catalogs {
  /** The catalog's name. A JDBC catalog stores it with each table, so readers must use the same. */
  public static final String NAME = "cdc2iceberg";

  private final String warehouse;
  private final Map<String, String> given;
  private final CatalogKind kind;

  public Catalogs(String warehouse, Map<String, String> given) {
    this.warehouse = warehouse;
    this.given = given;
    this.kind = CatalogKind.of(given);
  }

  /** The warehouse, if it is a folder on this machine. */
  public Optional<Path> folder() {
    return StoreKind.of(warehouse)
        .filter(StoreKind.LOCAL::equals)
        .map(local -> Path.of(LocalFileIO.plain(warehouse)));
  }

  public Optional<LocalWarehouse> local() {
    return folder()
        .map(
            root ->
                new LocalWarehouse(root, kind == CatalogKind.SQLITE || kind == CatalogKind.HADOOP));
  }

  private Path sqliteFile() {
    return Path.of(warehouse, "catalog.db");
  }

  /** False while loading the catalog would create it. */
  public boolean exists() {
    return kind != CatalogKind.SQLITE || Files.exists(sqliteFile());
  }

  /** Returns the user's properties for the catalog and its {@code FileIO}, with defaults added. */
  public Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>();
    if (!warehouse.isEmpty()) {
      properties.put(CatalogProperties.WAREHOUSE_LOCATION, warehouse);
    }
    StoreKind.of(warehouse)
        .ifPresent(store -> properties.put(CatalogProperties.FILE_IO_IMPL, store.fileIo()));
    properties.put(
        "gcs.channel.write.chunk-size-bytes", Long.toString(MemoryBudget.UPLOAD_CHUNK_BYTES));
    // Only a buffer, of 2 MiB by default, that each stream keeps until it is finalized.
    properties.put("gcs.channel.read.chunk-size-bytes", "65536");
    // A JDBC catalog's default of two connections would have a cut's tables wait for each other.
    properties.put(CatalogProperties.CLIENT_POOL_SIZE, "8");
    if (kind == CatalogKind.SQLITE) {
      properties.put(CatalogUtil.ICEBERG_CATALOG_TYPE, CatalogUtil.ICEBERG_CATALOG_TYPE_JDBC);
      properties.put(CatalogProperties.URI, "jdbc:sqlite:" + sqliteFile().toUri());
      properties.put(CatalogProperties.CLIENT_POOL_SIZE, "1");
      properties.put("jdbc.schema-version", "V1");
      properties.put("jdbc.busy_timeout", "30000");
    }
    if (kind == CatalogKind.REST) {
      // A cached table keeps its vended credentials, which a new load is meant to replace.
      properties.put("rest-table-cache.max-entries", "0");
    }
    properties.putAll(given);
    if (kind == CatalogKind.HADOOP) {
      // Iceberg's HadoopCatalog commits by renaming, which is not safe with two writers.
      properties.remove(CatalogUtil.ICEBERG_CATALOG_TYPE);
      properties.put(CatalogProperties.CATALOG_IMPL, FolderCatalog.class.getName());
    }
    return properties;
  }

  public Catalog load() {
    try {
      return build();
    } catch (UncheckedSQLException e) {
      // Two that open a new JDBC catalog at once both add a column to it, and the second fails.
      if (!String.valueOf(e.getMessage()).contains("update SQL schema")) {
        throw e;
      }
      return build();
    }
  }

  private Catalog build() {
    try {
      if (kind == CatalogKind.SQLITE) {
        Files.createDirectories(Path.of(warehouse));
      }
      boolean mayUseHadoop =
          kind == CatalogKind.OTHER
              || StoreKind.of(warehouse).isEmpty()
              || given.containsKey(CatalogProperties.FILE_IO_IMPL);
      return CatalogUtil.buildIcebergCatalog(
          NAME, properties(), mayUseHadoop ? new Configuration() : null);
    } catch (IOException e) {
      throw Failure.outside("Cannot create the warehouse " + warehouse, e);
    } catch (IllegalArgumentException
        | UnsupportedOperationException
        | NullPointerException
        | NoClassDefFoundError e) {
      String why = Failure.rootMessage(e);
      throw Failure.user(
          "Cannot load the catalog: %s. Check iceberg.catalog%s."
              .formatted(
                  why,
                  kind == CatalogKind.OTHER ? ", and that its jars are in the ext folder" : ""));
    }
  }

  /**
   * Returns an escaped location for a new table in a JDBC catalog, which would otherwise put names
   * into the path as they are, slashes and dots included. Other catalogs choose their own.
   */
  public Optional<String> location(Catalog catalog, TableName name) {
    return catalog instanceof JdbcCatalog
        ? Optional.of(folderOf(LocalFileIO.withScheme(warehouse), name))
        : Optional.empty();
  }

  static String folderOf(String warehouse, TableName name) {
    return String.join("/", warehouse, segment(name.schema()), segment(name.table()));
  }

  private static String segment(String name) {
    StringBuilder safe = new StringBuilder();
    for (byte b : name.getBytes(StandardCharsets.UTF_8)) {
      if (b == '_' || (b > 0 && Character.isLetterOrDigit(b))) {
        safe.append((char) b);
      } else {
        safe.append("-%02X".formatted(b));
      }
    }
    return safe.toString();
  }
}
