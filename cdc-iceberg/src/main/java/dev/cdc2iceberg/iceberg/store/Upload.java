package dev.cdc2iceberg.iceberg.store;

import dev.cdc2iceberg.memory.MemoryBudget;
import dev.cdc2iceberg.util.ThreadPools;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** A stream whose bytes go to a file piece by piece, in order, on other threads. */
final class Upload extends PositionOutputStream {
  private static final int PIECE_BYTES = 256 << 10;

  /** For all uploads together. A writer waits once this much is on its way. */
  private static final Semaphore ROOM = new Semaphore((int) MemoryBudget.UPLOAD_BYTES);

  /** Is told when the stream is closed. */
  interface Listener {
    /** The bytes are the whole file's, if it was one piece. */
    void closed(CompletableFuture<Void> stored, byte @Nullable [] whole);
  }

  private final FileIO store;
  private final String location;
  private final Listener listener;
  private ByteArrayOutputStream piece = new ByteArrayOutputStream();
  private final List<byte[]> unsent = new ArrayList<>();

  /**
   * GCS's stream takes two requests and a whole chunk's buffer, so a smaller file is sent without
   * one.
   */
  private final boolean gcs;

  private long unsentBytes;
  private boolean streaming;
  private CompletableFuture<Void> sent = CompletableFuture.completedFuture(null);
  private @Nullable OutputStream out;
  private long position;
  private boolean closed;

  Upload(FileIO store, String location, Listener listener) {
    this.store = store;
    this.location = location;
    this.listener = listener;
    this.gcs = store.getClass().getName().equals(StoreKind.GCS.fileIo());
  }

  static CompletableFuture<Void> inBackground(Runnable request) {
    return CompletableFuture.runAsync(request, ThreadPools.uploads());
  }

  /** Throws what the work threw. */
  static void join(CompletableFuture<Void> work) {
    try {
      work.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public void write(int value) {
    piece.write(value);
    position++;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    for (int done = 0; done < length; done += PIECE_BYTES) {
      piece.write(bytes, offset + done, Math.min(PIECE_BYTES, length - done));
      if (piece.size() >= PIECE_BYTES) {
        send(false);
      }
    }
    position += length;
  }

  @Override
  public void close() {
    if (!closed) {
      byte[] last = send(true);
      closed = true;
      piece = new ByteArrayOutputStream(0);
      listener.closed(sent, last.length == position ? last : null);
    }
  }

  /** Ends an unfinished file: frees what the store's stream holds, and deletes what it has. */
  @SuppressWarnings("FutureReturnValueIgnored") // If that fails, the file stays as an orphan.
  void abort() {
    if (!closed) {
      closed = true;
      sent.whenCompleteAsync((nothing, failure) -> discard(), ThreadPools.uploads());
    }
  }

  private void discard() {
    if (out != null) {
      try {
        out.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        store.deleteFile(location);
      }
    }
  }

  private byte[] send(boolean last) {
    if (sent.isDone()) {
      join(sent);
    }
    byte[] bytes = piece.toByteArray();
    piece.reset();
    unsent.add(bytes);
    unsentBytes += bytes.length;
    if (last || streaming || !gcs || unsentBytes >= MemoryBudget.UPLOAD_CHUNK_BYTES) {
      List<byte[]> pieces = List.copyOf(unsent);
      int room = (int) Math.min(unsentBytes, MemoryBudget.UPLOAD_BYTES);
      Runnable request = gcs && last && !streaming ? put(pieces) : () -> transfer(pieces, last);
      unsent.clear();
      unsentBytes = 0;
      streaming = true;
      ROOM.acquireUninterruptibly(room);
      sent =
          sent.thenRunAsync(request, ThreadPools.uploads())
              .whenComplete((nothing, failure) -> ROOM.release(room));
    }
    return bytes;
  }

  private Runnable put(List<byte[]> pieces) {
    ByteBuffer whole = ByteBuffer.allocate(pieces.stream().mapToInt(bytes -> bytes.length).sum());
    pieces.forEach(whole::put);
    return () -> StoreKind.GCS.open(store).replace(location, whole.array());
  }

  private void transfer(List<byte[]> pieces, boolean last) {
    try {
      if (out == null) {
        out = store.newOutputFile(location).createOrOverwrite();
      }
      for (byte[] bytes : pieces) {
        out.write(bytes);
      }
      if (last) {
        out.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
