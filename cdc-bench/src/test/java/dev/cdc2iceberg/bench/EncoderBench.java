package dev.cdc2iceberg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.iceberg.parquet.RowWriter;
import dev.cdc2iceberg.row.CellCursor;
import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.iceberg.parquet.TripleWriter;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our page encoder beside parquet-java's column writers, fed with the same packed rows. */
class EncoderBench {
  private static final int ROWS = 1_000_000;
  private static final int ROUNDS = 6;
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.optional(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "customer", Types.LongType.get()),
          Types.NestedField.optional(3, "token", Types.StringType.get()),
          Types.NestedField.optional(4, "status", Types.StringType.get()),
          Types.NestedField.optional(5, "quantity", Types.LongType.get()),
          Types.NestedField.optional(6, "created", Types.LongType.get()),
          Types.NestedField.optional(7, "city", Types.StringType.get()));

  private final List<Row> rows = new ArrayList<>();

  private interface Opener {
    FileAppender<Row> open(OutputFile file) throws IOException;
  }

  @ParameterizedTest
  @ValueSource(strings = {"uncompressed", "zstd"})
  void processorTime(String codec) throws IOException {
    Random random = new Random(1);
    RowBuilder row = new RowBuilder();
    for (long id = 0; id < ROWS; id++) {
      row.number(id)
          .number(random.nextInt(200_000))
          .text(new UUID(random.nextLong(), random.nextLong()).toString());
      row.text("status " + random.nextInt(5)).number(random.nextInt(9)).number(id * 1_234_567);
      rows.add((id % 4 == 0 ? row.nullValue() : row.text("city " + random.nextInt(3000))).build());
    }
    Map<String, String> properties =
        Map.of(
            TableProperties.PARQUET_COMPRESSION,
            codec,
            TableProperties.PARQUET_COMPRESSION_LEVEL,
            "1");
    Results.report(
        "Parquet encoder, " + codec,
        millis(file -> new RowWriter(file, SCHEMA, properties, MetricsConfig.getDefault())),
        "ms",
        "parquet-java",
        millis(
            file ->
                Parquet.write(file)
                    .schema(SCHEMA)
                    .setAll(properties)
                    .createWriterFunc(type -> new Cells(type.getColumns()))
                    .build()),
        0.5);
  }

  private double millis(Opener opener) throws IOException {
    long fastest = Long.MAX_VALUE;
    for (int round = 0; round < ROUNDS; round++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      FileAppender<Row> file = opener.open(new InMemoryOutputFile());
      try (file) {
        file.addAll(rows);
      }
      fastest =
          Math.min(fastest, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
      assertThat(file.metrics().recordCount()).isEqualTo(ROWS);
    }
    return fastest / 1e6;
  }

  /** Gives each cell straight to its column's writer. */
  private static final class Cells implements ParquetValueWriter<Row> {
    private final List<ColumnDescriptor> columns;
    private final boolean[] text;
    private ColumnWriter[] writers;

    Cells(List<ColumnDescriptor> columns) {
      this.columns = columns;
      this.text = new boolean[columns.size()];
      for (int at = 0; at < text.length; at++) {
        text[at] = SCHEMA.columns().get(at).type().equals(Types.StringType.get());
      }
    }

    @Override
    public void write(int repetitionLevel, Row row) {
      CellCursor cell = row.cells();
      for (int at = 0; cell.next(); at++) {
        if (cell.isNull()) {
          writers[at].writeNull(0, 0);
        } else if (text[at]) {
          writers[at].write(
              Binary.fromConstantByteArray(cell.array(), cell.offset(), cell.length()), 0, 1);
        } else {
          writers[at].write(cell.number(), 0, 1);
        }
      }
    }

    @Override
    public List<TripleWriter<?>> columns() {
      return List.of();
    }

    @Override
    public void setColumnStore(ColumnWriteStore store) {
      writers = columns.stream().map(store::getColumnWriter).toArray(ColumnWriter[]::new);
    }
  }
}
