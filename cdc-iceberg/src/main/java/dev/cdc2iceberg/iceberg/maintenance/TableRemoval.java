package dev.cdc2iceberg.iceberg.maintenance;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.iceberg.data.WriteContext;
import dev.cdc2iceberg.iceberg.table.IcebergFailures;
import dev.cdc2iceberg.iceberg.table.TableHandle;
import dev.cdc2iceberg.util.Parallel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops a table with its files. Each file goes before the one that names it, and the catalog's
 * entry after them, so that a second attempt finds whatever the first has left.
 */
public final class TableRemoval {
  private static final Logger LOG = LoggerFactory.getLogger(TableRemoval.class);
  private static final String METADATA = ".metadata.json";

  private TableRemoval() {}

  /** The table must exist, and nothing may write to it. */
  public static void run(TableHandle table) {
    TableMetadata metadata = table.metadata().orElseThrow();
    FileIO io = table.io().store();
    boolean mayDelete = metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true);
    if (mayDelete) {
      IcebergFailures.run(
          "delete the files of " + table.name(), () -> deleteFiles(table, metadata, io));
    } else {
      LOG.warn("The files in {} stay, as the table has gc.enabled = false", metadata.location());
    }
    table.catalog().drop(table.name());
    if (mayDelete) {
      try {
        io.deleteFile(metadata.metadataFileLocation());
      } catch (RuntimeException e) {
        LOG.debug("The catalog's credentials may have ended with the table", e);
      }
    }
  }

  /** Deletes what a first copy wrote for a table that it never created. */
  public static void deleteFirstCopy(FileIO io, String progressLocation) {
    String folder = progressLocation.replaceFirst("/metadata/[^/]*$", "");
    try {
      IcebergFailures.run(
          "delete the files in " + folder,
          () -> {
            List<String> files = list(io, folder);
            if (files.stream().noneMatch(file -> file.endsWith(METADATA))) {
              delete(io, files);
            }
          });
    } catch (Failure failure) {
      if (!failure.isDenial()) {
        throw failure;
      }
      // A catalog that grants folders one by one has had the table created, and its files go with
      // it.
      LOG.debug("The control table's credentials do not reach {}", folder, failure);
    }
  }

  private static void deleteFiles(TableHandle table, TableMetadata metadata, FileIO io) {
    Set<ManifestFile> manifests = new HashSet<>();
    for (Snapshot snapshot : metadata.snapshots()) {
      unlessGone(() -> manifests.addAll(snapshot.allManifests(io)));
    }
    Set<String> contents = new HashSet<>();
    manifests.forEach(manifest -> unlessGone(() -> read(manifest, metadata, io, contents)));
    // Another engine may have added files that it keeps elsewhere.
    contents.removeIf(
        file ->
            !file.startsWith(metadata.location() + "/")
                && !name(file).startsWith(WriteContext.FILE_PREFIX));
    delete(io, Pins.files(metadata));
    delete(io, contents);
    delete(io, manifests.stream().map(ManifestFile::path).toList());
    delete(io, metadata.snapshots().stream().map(Snapshot::manifestListLocation).toList());
    delete(io, ReachableFileUtil.statisticsFilesLocations(table.stagedOps().table()));
    delete(
        io, metadata.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file).toList());

    // What nothing names can be told to be this table's only if it has the folder to itself.
    List<String> rest =
        list(io, metadata.location()).stream()
            .filter(file -> !name(file).equals(name(metadata.metadataFileLocation())))
            .toList();
    if (rest.stream().noneMatch(file -> isOfAnotherTable(io, file, metadata))) {
      delete(io, rest);
    }
  }

  private static void read(
      ManifestFile manifest, TableMetadata metadata, FileIO io, Set<String> into) {
    try (ManifestReader<? extends ContentFile<?>> files =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, io, metadata.specsById())
            : ManifestFiles.readDeleteManifest(manifest, io, metadata.specsById())) {
      files.forEach(file -> into.add(file.location()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isOfAnotherTable(FileIO io, String file, TableMetadata ours) {
    try {
      return file.endsWith(METADATA)
          && !Objects.equals(TableMetadataParser.read(io, file).uuid(), ours.uuid());
    } catch (RuntimeException unreadable) {
      return true;
    }
  }

  static void unlessGone(Runnable read) {
    try {
      read.run();
    } catch (RuntimeException e) {
      if (!IcebergFailures.notFound(e)) {
        throw e;
      }
    }
  }

  private static List<String> list(FileIO io, String folder) {
    return OrphanFiles.list(io, folder).values().stream().map(file -> file.location()).toList();
  }

  private static void delete(FileIO io, Collection<String> files) {
    Parallel.forEach(
        List.copyOf(files), Parallel.FILES, file -> unlessGone(() -> io.deleteFile(file)));
  }

  private static String name(String location) {
    return location.substring(location.lastIndexOf('/') + 1);
  }
}
