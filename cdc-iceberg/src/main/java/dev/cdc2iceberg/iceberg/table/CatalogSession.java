package dev.cdc2iceberg.iceberg.table;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.catalog.CatalogKind;
import dev.cdc2iceberg.iceberg.catalog.Catalogs;
import dev.cdc2iceberg.iceberg.catalog.LakeSettings;
import dev.cdc2iceberg.iceberg.catalog.NameRule;
import dev.cdc2iceberg.iceberg.store.LocalFileIO;
import dev.cdc2iceberg.iceberg.store.RecentFiles;
import dev.cdc2iceberg.row.TableName;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/** One pipeline's connection to its catalog, opened at first use. Safe from any thread. */
public final class CatalogSession implements AutoCloseable {
  private static final String OWN_NAMESPACE = "cdc2iceberg";

  private final LakeSettings settings;
  private final String pipeline;
  private final Catalogs catalogs;
  private final Path scratch;
  final RecentFiles recent = new RecentFiles();
  private @Nullable Catalog catalog;
  private volatile boolean refusesTransactions;
  private volatile @Nullable List<TableRename> renames;

  public CatalogSession(LakeSettings settings, Catalogs catalogs, String pipeline, Path scratch) {
    this.settings = settings;
    this.catalogs = catalogs;
    this.pipeline = pipeline;
    this.scratch = scratch;
  }

  /** Returns the name of one of the pipeline's system tables. */
  public TableName ownTable(String purpose) {
    return NameRule.of(settings).apply(new TableName(OWN_NAMESPACE, pipeline + "_" + purpose));
  }

  /** The control table as it is now, whether or not it exists. */
  public TableHandle control() {
    return new TableHandle(this, ownTable("control"), TableOptions.DEFAULT);
  }

  /** The source's renames, oldest first, as last read or saved in this session. */
  public List<TableRename> renames() {
    List<TableRename> known = renames;
    return known != null ? known : remember(StoredRename.read(control()));
  }

  public List<TableRename> remember(List<TableRename> current) {
    renames = current;
    return current;
  }

  /** Renames a table, whose files stay where they are. Returns false if the catalog will not. */
  public boolean rename(TableName from, TableName to) {
    try {
      createNamespace(Namespace.of(to.schema()));
      catalog().renameTable(identifier(from), identifier(to));
      return true;
    } catch (RuntimeException e) {
      if (notOffered(e) || e instanceof AlreadyExistsException) {
        return false;
      }
      RuntimeException known = IcebergFailures.translateRequest("rename " + from + " to " + to, e);
      if (known instanceof Failure failure
          && (failure.isDenial() || failure.kind() == Failure.Kind.USER)) {
        return false;
      }
      throw known;
    }
  }

  /** Takes a table out of the catalog. Only one that manages the files is asked to delete them. */
  public void drop(TableName name) {
    IcebergFailures.run(
        "drop " + name,
        () -> {
          try {
            catalog().dropTable(identifier(name), false);
          } catch (BadRequestException e) {
            if (!String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT).contains("purge")) {
              throw e;
            }
            catalog().dropTable(identifier(name), true);
          }
        });
  }

  public List<TableName> list(String namespace) {
    try {
      return catalog().listTables(Namespace.of(namespace)).stream()
          .map(table -> new TableName(namespace, table.name()))
          .toList();
    } catch (RuntimeException e) {
      RuntimeException known = IcebergFailures.translateRequest("list " + namespace, e);
      if (e instanceof NoSuchNamespaceException
          || notOffered(e)
          || (known instanceof Failure failure && failure.kind() == Failure.Kind.USER)) {
        return List.of();
      }
      throw known;
    }
  }

  int metadataCap() {
    return MetadataTrimmer.knownCap(settings.catalog());
  }

  public int formatVersion() {
    return settings.formatVersion();
  }

  public Path scratch() {
    return scratch;
  }

  public boolean isRest() {
    return settings.kind() == CatalogKind.REST;
  }

  boolean mayCommitTogether() {
    return !refusesTransactions && catalog() instanceof RESTCatalog;
  }

  /** Commits a multi-table REST transaction. Returns false if the server does not support it. */
  boolean commitTogether(List<TableCommit> commits) {
    try {
      ((RESTCatalog) catalog()).commitTransaction(commits);
    } catch (RuntimeException e) {
      if (!notOffered(e)) {
        throw e;
      }
      refusesTransactions = true;
    }
    return !refusesTransactions;
  }

  /** Whether the catalog rejected a request as unsupported, without any effect. */
  private static boolean notOffered(RuntimeException e) {
    return e instanceof UnsupportedOperationException
        || e instanceof BadRequestException
        || e instanceof NoSuchTableException
        // These statuses have no exception of their own.
        || (e instanceof RESTException
            && String.valueOf(e.getMessage()).matches("(?s).*code: 40[56]\\b.*"));
  }

  public Optional<TableOperations> load(TableName name) {
    if (!catalogs.exists()) {
      return Optional.empty();
    }
    try {
      if (RestTables.missingMetadataNamesake(catalog(), identifier(name))) {
        return Optional.empty();
      }
      TableOperations table =
          ((HasTableOperations) catalog().loadTable(identifier(name))).operations();
      catalogs.local().ifPresent(local -> local.requireOriginal(name, table.current().location()));
      return Optional.of(table);
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    } catch (NotFoundException e) {
      catalogs.local().ifPresent(local -> local.requireOriginal(name));
      throw e;
    }
  }

  /**
   * Whether the catalog names a metadata file that is missing from a reachable store. Reading the
   * control table proves the store reachable, so this is always false for the control table itself.
   */
  public boolean hasLostMetadata(TableName name) {
    return lacksMetadata(name) && !name.equals(ownTable("control")) && controlIsReadable();
  }

  private boolean lacksMetadata(TableName name) {
    try {
      load(name);
      return false;
    } catch (RuntimeException e) {
      return IcebergFailures.notFound(e);
    }
  }

  private boolean controlIsReadable() {
    try {
      return load(ownTable("control")).isPresent();
    } catch (RuntimeException outOfReach) {
      return false;
    }
  }

  /**
   * Stages the creation of a table, which exists only once it is committed. If the catalog cannot
   * stage, as with S3 Tables, it creates the table empty and returns nothing.
   *
   * @param lasting whether to do the same if the staged table would not {@link RestTables#lasts
   *     last}
   */
  Optional<BaseTransaction> stage(TableName name, Schema schema, boolean lasting) {
    createNamespace(Namespace.of(name.schema()));
    Map<String, String> properties = new HashMap<>();
    properties.put(TableProperties.FORMAT_VERSION, Integer.toString(settings.formatVersion()));
    properties.put(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true");
    properties.put(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "50");
    properties.put(TableProperties.MANIFEST_MIN_MERGE_COUNT, "12");
    Catalog.TableBuilder table =
        catalog()
            .buildTable(identifier(name), schema)
            .withLocation(catalogs.location(catalog(), name).orElse(null))
            .withProperties(properties);
    try {
      BaseTransaction creation = (BaseTransaction) table.createTransaction();
      String usual = creation.currentMetadata().location();
      String free = freeLocation(usual);
      if (!free.equals(usual)) {
        table.withLocation(free);
      }
      if (!lasting || RestTables.lasts(catalog(), identifier(name), creation)) {
        return Optional.of(
            free.equals(usual) ? creation : (BaseTransaction) table.createTransaction());
      }
    } catch (RuntimeException e) {
      if (!notOffered(e)) {
        throw e;
      }
    }
    table
        .withProperty(StateProperties.PIPELINE, pipeline)
        .withProperty(StateProperties.FORMAT_VERSION, Integer.toString(StateProperties.FORMAT))
        .create();
    return Optional.empty();
  }

  /** Avoids the folders of renamed tables, since orphan removal takes a folder for one table's. */
  private String freeLocation(String usual) {
    Set<String> taken =
        renames().stream()
            .filter(
                rename ->
                    rename.outcome() == TableRename.Outcome.MOVED
                        && !rename.mirror().equals(rename.wanted()))
            .map(rename -> LocalFileIO.plain(rename.location()))
            .collect(Collectors.toSet());
    String free = usual;
    for (int number = 2; taken.contains(LocalFileIO.plain(free)); number++) {
      free = usual + "." + number;
    }
    return free;
  }

  private synchronized void createNamespace(Namespace namespace) {
    if (catalog() instanceof SupportsNamespaces namespaces
        && !namespaces.namespaceExists(namespace)) {
      try {
        namespaces.createNamespace(namespace);
      } catch (AlreadyExistsException createdMeanwhile) {
        // By another pipeline, which serves as well.
      }
    }
  }

  static TableIdentifier identifier(TableName name) {
    return TableIdentifier.of(name.schema(), name.table());
  }

  private synchronized Catalog catalog() {
    if (catalog == null) {
      catalog = catalogs.load();
    }
    return catalog;
  }

  @Override
  public synchronized void close() {
    if (catalog instanceof Closeable closeable) {
      try {
        closeable.close();
      } catch (IOException e) {
        throw Failure.outside("Cannot close the catalog", e);
      }
    }
  }
}
