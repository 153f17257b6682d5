package dev.cdc2iceberg.source.connector;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.Source.Purpose;
import dev.cdc2iceberg.source.events.FeedOutput;
import dev.cdc2iceberg.source.events.FeedSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.source.SourceConnector;

/** Any of Debezium's connectors, as it is. */
final class ConnectorSource extends FeedSource {
  private static final Pattern LOG_IS_GONE =
      Pattern.compile("(?is).*(no longer available|no longer in the oplog|history topic).*");
  private static final Pattern NEEDS_A_PERSON =
      Pattern.compile(
          "(?is).*(denied|authenticat|login failed|password|privilege|permission|is invalid|is required|must be).*");
  private static final Pattern OUT_OF_REACH =
      Pattern.compile("(?is).*(connect|communications|timed? ?out|starting up|shutting down).*");

  private final SourceSettings settings;
  private final Map<String, String> connector;

  ConnectorSource(SourceSettings settings) {
    this.settings = settings;
    this.connector = ConnectorSettings.of(settings);
  }

  /** A connector tells the kinds of its errors only in their words. */
  static Failure failure(String message, Throwable cause) {
    if (LOG_IS_GONE.matcher(message).matches()) {
      return Failure.user(
          "The connector cannot go on: %s\n  Copy the tables again with: cdc2iceberg snapshot"
              .formatted(message),
          cause);
    }
    return NEEDS_A_PERSON.matcher(message).matches() || cause instanceof LinkageError
        ? Failure.user(
            "The connector failed: %s\n  Check source.debezium, the user's privileges and the jars in the ext folder."
                .formatted(message),
            cause)
        : Failure.outside("The connector failed", cause);
  }

  /** Has the connector check its settings, for which it connects. */
  @Override
  public List<Finding> check(Purpose purpose) {
    String type = connector.get("connector.class");
    List<ConfigValue> values;
    try {
      values =
          Class.forName(type)
              .asSubclass(SourceConnector.class)
              .getConstructor()
              .newInstance()
              .validate(connector)
              .configValues();
    } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
      return List.of(
          Finding.error(
              "server",
              "Cannot load the connector %s: %s.".formatted(type, e),
              "Put its jars and its driver's in the ext folder, and check source.connector."));
    } catch (RuntimeException e) {
      throw failure(Failure.rootMessage(e), e);
    }
    List<Finding> findings = new ArrayList<>();
    for (ConfigValue value : values) {
      for (String error : value.errorMessages()) {
        if (OUT_OF_REACH.matcher(error).matches() && !NEEDS_A_PERSON.matcher(error).matches()) {
          throw Failure.outside(
              "The connector cannot reach its database: %s Check source.debezium, and that the server runs."
                  .formatted(error));
        }
        findings.add(
            Finding.error(
                "server",
                "The connector refuses %s: %s".formatted(value.name(), error),
                "Correct it in source.debezium."));
      }
    }
    return findings.isEmpty()
        ? List.of(Finding.ok("server", "The connector accepts its settings."))
        : findings;
  }

  @Override
  public ChangeStream follow(Position from, List<FollowedTable> tables) {
    return new ConnectorStream(
        settings, connector, new FeedOutput(this, settings.connection().debezium(), from, tables));
  }

  @Override
  public boolean rereads() {
    return false;
  }

  @Override
  public Position rewind(Position from, Set<TableName> known, List<Position> resumed) {
    return from;
  }

  @Override
  public String howToCopy(TableName table) {
    return "Stop the daemon, and copy the tables again with: cdc2iceberg snapshot";
  }

  /** Only the stream waits for the database, and polling it never blocks. */
  @Override
  public void interrupt() {}

  @Override
  public void close() {}
}
