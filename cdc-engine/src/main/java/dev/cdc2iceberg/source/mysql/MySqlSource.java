package dev.cdc2iceberg.source.mysql;

import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.report.SqlFix;
import dev.cdc2iceberg.row.Comments;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.LogObserver;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.RemoteReader;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.binlog.Binlog;
import dev.cdc2iceberg.source.mysql.catalog.MySqlCatalog;
import dev.cdc2iceberg.source.mysql.catalog.MySqlComments;
import dev.cdc2iceberg.source.mysql.catalog.MySqlTable;
import dev.cdc2iceberg.source.mysql.catalog.StoredMySqlTable;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlConnections;
import dev.cdc2iceberg.source.mysql.position.MySqlServer;
import dev.cdc2iceberg.source.mysql.snapshot.Endpoint;
import dev.cdc2iceberg.source.mysql.snapshot.MySqlSnapshot;
import dev.cdc2iceberg.source.mysql.snapshot.Replica;
import dev.cdc2iceberg.source.mysql.snapshot.SnapshotConnections;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** MySQL 8.0 and later, and MariaDB 10.11 and later. */
public final class MySqlSource implements Source {
  private final SourceSettings settings;
  private final Endpoint primary;
  private final @Nullable Replica replica;
  private final Session session;
  private final MySqlServer server;
  private final Binlog log;

  public MySqlSource(SourceSettings settings) {
    this.settings = settings;
    this.primary = Endpoint.of(settings, "source.url");
    this.replica =
        settings
            .replica()
            .map(other -> new Replica(primary, Endpoint.of(other, "copy.url")))
            .orElse(null);
    this.session = primary.session();
    this.server = primary.server();
    this.log = new Binlog(primary.connections(), session, server, settings);
  }

  @Override
  public List<Finding> check(Purpose purpose) {
    List<Finding> findings;
    try {
      findings = new ArrayList<>(MySqlChecks.run(session, server, purpose));
    } catch (Failure failure) {
      if (!MySqlConnections.deniedDatabase(failure)) {
        throw failure;
      }
      return checkWithoutDatabase(purpose);
    }
    if (replica != null && findings.stream().noneMatch(Finding::fatal)) {
      findings.add(checked(replica));
    }
    return findings;
  }

  /** A user without any grant in the database can still log in, and be told what it lacks. */
  private List<Finding> checkWithoutDatabase(Purpose purpose) {
    try (Session bare = primary.connections().withoutDatabase()) {
      List<Finding> findings =
          new ArrayList<>(MySqlChecks.run(bare, new MySqlServer(bare), purpose));
      String database = settings.address().database();
      String grant = MySqlGrants.select(database, MySqlGrants.account(bare));
      findings.add(
          Finding.error(
                  "database",
                  "This user has no grants in the database %s, or there is none of that name."
                      .formatted(database),
                  grant + ";")
              .curedBy(SqlFix.Stage.PRIVILEGES, grant));
      return findings;
    }
  }

  /** A replica that is down holds up only copies, not the stream. */
  private Finding checked(Replica other) {
    try {
      return other.check();
    } catch (Failure e) {
      if (e.kind() == Failure.Kind.USER) {
        throw e;
      }
      return Finding.warning("copy.url", e.getMessage(), "Copies and verify wait for the replica.");
    }
  }

  @Override
  public Selection select(Purpose purpose) {
    return new MySqlSelector(
            new MySqlCatalog(session, server.mariadb()), settings, MySqlGrants.account(session))
        .select(purpose);
  }

  @Override
  public List<FollowedTable> current(List<TableName> tables) {
    MySqlCatalog catalog = new MySqlCatalog(session, server.mariadb());
    List<MySqlTable> found =
        tables.stream()
            .flatMap(name -> catalog.describe(name).stream())
            .map(MySqlCatalog.Described::table)
            .toList();
    Position now = server.end();
    return found.stream().map(table -> new FollowedTable(table, now)).toList();
  }

  @Override
  public SourceSnapshot snapshot(List<TableName> tables, int readers, Purpose purpose) {
    return new MySqlSnapshot(primary, replica, tables, readers, purpose, null);
  }

  @Override
  public SourceSnapshot sample(TableName table, Position passed) {
    return new MySqlSnapshot(primary, replica, List.of(table), 1, Purpose.STREAM, passed);
  }

  /** MySQL cannot export a snapshot, so this reads the latest committed rows. */
  private void readChunk(
      String share, SourceTable table, SourceSnapshot.Chunk chunk, SourceSnapshot.RowSink rows) {
    Endpoint origin = replica == null ? primary : replica.endpoint();
    try (SnapshotConnections reader = new SnapshotConnections(origin, 1)) {
      reader.begin();
      reader.read(
          (MySqlTable) table, new SourceSnapshot.Chunk(chunk.condition(), false), rows, true);
    }
  }

  @Override
  public Map<TableName, Comments> comments(List<TableName> tables) {
    return MySqlComments.read(session, tables);
  }

  @Override
  public Log log() {
    return log;
  }

  @Override
  public ChangeStream follow(Position from, List<FollowedTable> tables) {
    return log.follow(from, tables);
  }

  @Override
  public Optional<LogObserver> observer() {
    return Optional.of(log::observe);
  }

  @Override
  public Optional<RemoteReader> remoteReader() {
    return Optional.of(this::readChunk);
  }

  @Override
  public SourceTable table(String text) {
    return StoredMySqlTable.read(text);
  }

  @Override
  public void interrupt() {
    primary.connections().interrupt();
    if (replica != null) {
      replica.endpoint().connections().interrupt();
    }
  }

  @Override
  public void close() {
    log.close();
    primary.close();
    if (replica != null) {
      replica.endpoint().close();
    }
  }
}
