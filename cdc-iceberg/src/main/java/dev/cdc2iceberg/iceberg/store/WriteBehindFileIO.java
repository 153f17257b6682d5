package dev.cdc2iceberg.iceberg.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serial;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code FileIO} that uploads one table's files in the background, so that the store's latency
 * does not stall encoding. A closed file is durable only after {@link #await}. Once an upload has
 * failed, every later {@code await} fails too.
 */
public final class WriteBehindFileIO implements FileIO {
  @Serial private static final long serialVersionUID = 1;

  /** Up to here, one request for a whole file is quicker than several for its footer and pages. */
  private static final int SMALL_FILE_BYTES = 256 << 10;

  private final transient FileIO store;
  private final transient RecentFiles recent;
  private final transient Map<String, CompletableFuture<Void>> pendingUploads =
      new ConcurrentHashMap<>();

  public WriteBehindFileIO(FileIO store, RecentFiles recent) {
    if (!(store instanceof LocalFileIO)) {
      // For Spark's executors, and for a catalog that names the store only with a table.
      AzureHttpClients.prefer();
    }
    this.store = store;
    this.recent = recent;
  }

  /** Returns the underlying {@code FileIO}, which does not wait for uploads. */
  public FileIO store() {
    return store;
  }

  /** Returns once every file that has been closed is in the store, or throws why one is not. */
  public void await() {
    List.copyOf(pendingUploads.keySet()).forEach(this::await);
  }

  private void await(String location) {
    CompletableFuture<Void> upload = pendingUploads.get(location);
    if (upload != null) {
      Upload.join(upload);
      pendingUploads.remove(location, upload);
    }
  }

  @Override
  public InputFile newInputFile(String location) {
    return input(location, () -> store.newInputFile(location));
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return input(
        location,
        () -> {
          InputFile file = store.newInputFile(location, length);
          return length <= SMALL_FILE_BYTES ? new SmallFile(file) : file;
        });
  }

  private InputFile input(String location, Supplier<InputFile> stored) {
    return recent
        .get(location)
        .<InputFile>map(bytes -> new InMemoryInputFile(location, bytes))
        .orElseGet(
            () -> {
              await(location);
              return stored.get();
            });
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new Output(store.newOutputFile(location));
  }

  @Override
  public void deleteFile(String location) {
    await(location);
    store.deleteFile(location);
  }

  /** Deletes an unreferenced file in the background. If that fails, it stays as an orphan. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void discard(String location) {
    CompletableFuture<Void> upload = pendingUploads.remove(location);
    Runnable delete = () -> store.deleteFile(location);
    if (upload == null) {
      Upload.inBackground(delete);
    } else {
      upload.whenComplete((nothing, failure) -> Upload.inBackground(delete));
    }
  }

  /** Aborts and deletes a file from {@link #newOutputFile}, whether or not it was closed. */
  public void abort(OutputFile file) {
    if (file instanceof Output output && output.upload != null) {
      output.upload.abort();
    }
    discard(file.location());
  }

  @Override
  public Map<String, String> properties() {
    return store.properties();
  }

  @Override
  public void close() {
    store.close();
  }

  /** A file that each stream reads whole. */
  private record SmallFile(InputFile file) implements InputFile {
    @Override
    public SeekableInputStream newStream() {
      byte[] bytes = new byte[(int) getLength()];
      try (InputStream in = file.newStream()) {
        IOUtil.readFully(in, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new InMemoryInputFile(location(), bytes).newStream();
    }

    @Override
    public long getLength() {
      return file.getLength();
    }

    @Override
    public String location() {
      return file.location();
    }

    @Override
    public boolean exists() {
      return file.exists();
    }
  }

  private final class Output implements OutputFile {
    private final OutputFile file;
    private @Nullable Upload upload;

    Output(OutputFile file) {
      this.file = file;
    }

    /** Every name is new, so the store is not asked first. */
    @Override
    public PositionOutputStream create() {
      return createOrOverwrite();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      upload =
          new Upload(
              store,
              location(),
              (done, whole) -> {
                pendingUploads.put(location(), done);
                if (whole != null) {
                  recent.offer(location(), whole);
                }
              });
      return upload;
    }

    @Override
    public String location() {
      return file.location();
    }

    @Override
    public InputFile toInputFile() {
      return newInputFile(location());
    }
  }
}
