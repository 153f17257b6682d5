package dev.cdc2iceberg.iceberg.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.cdc2iceberg.util.Parallel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.codec.ZstandardCodec;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/**
 * Parquet's codecs, with one call of zstd for each page, on contexts that are reused. parquet-java
 * opens a stream for each page, which costs as much as compressing a small one. It still serves
 * other codecs and huge pages, which it copies less. For one thread.
 */
final class ZstdPages implements CompressionCodecFactory {
  private static final int HUGE_PAGE_BYTES = 4 << 20;
  private static final int STREAM_BUFFER_BYTES = 64 << 10;
  private static final Queue<ZstdCompressCtx> COMPRESSORS =
      new ArrayBlockingQueue<>(4 * Parallel.CORES);
  private static final Queue<ZstdDecompressCtx> DECOMPRESSORS =
      new ArrayBlockingQueue<>(4 * Parallel.CORES);

  private final int level;
  private @Nullable CodecFactory streams;

  ZstdPages(int level) {
    this.level = level;
  }

  /** Configured with the level only, which avoids parsing Hadoop's default resources. */
  private CodecFactory streams() {
    if (streams == null) {
      Configuration settings = new Configuration(false);
      settings.setInt(ZstandardCodec.PARQUET_COMPRESS_ZSTD_LEVEL, level);
      streams = new CodecFactory(settings, STREAM_BUFFER_BYTES);
    }
    return streams;
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    return codec == CompressionCodecName.ZSTD ? new Compressor() : streams().getCompressor(codec);
  }

  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    return codec == CompressionCodecName.ZSTD
        ? new Decompressor()
        : streams().getDecompressor(codec);
  }

  @Override
  public void release() {
    if (streams != null) {
      streams.release();
    }
  }

  /** Gathers a page's pieces in one array, which is reused. */
  private static final class Page extends ByteArrayOutputStream {
    byte[] of(BytesInput pieces) throws IOException {
      reset();
      if (buf.length < pieces.size()) {
        buf = new byte[(int) (pieces.size() * 9 / 8)];
      }
      pieces.writeAllTo(this);
      return buf;
    }
  }

  private final class Compressor implements BytesInputCompressor {
    private final Page page = new Page();
    private byte[] packed = {};

    /** The result is valid until the next call. */
    @Override
    public BytesInput compress(BytesInput bytes) throws IOException {
      if (bytes.size() >= HUGE_PAGE_BYTES) {
        return streams().getCompressor(getCodecName()).compress(bytes);
      }
      byte[] plain = page.of(bytes);
      int bound = (int) Zstd.compressBound(plain.length);
      packed = packed.length < bound ? new byte[bound] : packed;
      ZstdCompressCtx context =
          Objects.requireNonNullElseGet(COMPRESSORS.poll(), ZstdCompressCtx::new);
      try {
        int size =
            context
                .setLevel(level)
                .compressByteArray(packed, 0, packed.length, plain, 0, page.size());
        return BytesInput.from(packed, 0, size);
      } finally {
        if (!COMPRESSORS.offer(context)) {
          context.close();
        }
      }
    }

    @Override
    public CompressionCodecName getCodecName() {
      return CompressionCodecName.ZSTD;
    }

    @Override
    public void release() {
      ZstdPages.this.release();
    }
  }

  private final class Decompressor implements BytesInputDecompressor {
    private final Page page = new Page();

    @Override
    public BytesInput decompress(BytesInput bytes, int size) throws IOException {
      if (size >= HUGE_PAGE_BYTES) {
        return streams().getDecompressor(CompressionCodecName.ZSTD).decompress(bytes, size);
      }
      byte[] packed = page.of(bytes);
      byte[] plain = new byte[size];
      ZstdDecompressCtx context =
          Objects.requireNonNullElseGet(DECOMPRESSORS.poll(), ZstdDecompressCtx::new);
      try {
        if (context.decompressByteArray(plain, 0, size, packed, 0, page.size()) != size) {
          throw new IOException("A Parquet page is shorter than its header says");
        }
        return BytesInput.from(plain);
      } catch (ZstdException e) {
        throw new IOException("A Parquet page is damaged", e);
      } finally {
        if (!DECOMPRESSORS.offer(context)) {
          context.close();
        }
      }
    }

    @Override
    public void decompress(ByteBuffer input, int packedSize, ByteBuffer output, int size)
        throws IOException {
      streams()
          .getDecompressor(CompressionCodecName.ZSTD)
          .decompress(input, packedSize, output, size);
    }

    @Override
    public void release() {}
  }
}
