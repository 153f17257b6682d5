package dev.cdc2iceberg.source.connector;

import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import io.debezium.relational.history.SchemaHistoryException;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * A connector's schema history, which is saved with the pipeline's position. It may be ahead of the
 * offsets, as Debezium recovers only the records up to those.
 */
public final class HistoryStore extends AbstractSchemaHistory {
  static final String RUN = "schema.history.internal.run";

  /** These define no table, and may hold a password. */
  private static final Pattern OF_ACCOUNTS =
      Pattern.compile(
          "(?is)\\s*((create|alter)\\s+(or\\s+replace\\s+)?(user|server)|grant|set\\s+password)\\b.*");

  private ConnectorRun run() {
    return ConnectorRun.find(config.getString(RUN));
  }

  /** A statement that is read again after a crash is kept once. */
  @Override
  protected void storeRecord(HistoryRecord record) {
    if (OF_ACCOUNTS
        .matcher(record.document().getString(HistoryRecord.Fields.DDL_STATEMENTS, ""))
        .matches()) {
      return;
    }
    record.document().remove(HistoryRecord.Fields.TIMESTAMP);
    try {
      run().record(DocumentWriter.defaultWriter().write(record.document()));
    } catch (IOException e) {
      throw new SchemaHistoryException(e);
    }
  }

  @Override
  protected void recoverRecords(Consumer<HistoryRecord> records) {
    try {
      for (String line : run().history()) {
        records.accept(new HistoryRecord(DocumentReader.defaultReader().read(line)));
      }
    } catch (IOException e) {
      throw new SchemaHistoryException(e);
    }
  }

  @Override
  public boolean exists() {
    return !run().history().isEmpty() || !run().start().offsets().isEmpty();
  }

  @Override
  public boolean storageExists() {
    return true;
  }
}
