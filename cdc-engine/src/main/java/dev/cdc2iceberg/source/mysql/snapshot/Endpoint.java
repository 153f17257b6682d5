package dev.cdc2iceberg.source.mysql.snapshot;

import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.jdbc.Session;
import dev.cdc2iceberg.source.mysql.catalog.MySqlCatalog;
import dev.cdc2iceberg.source.mysql.jdbc.MySqlConnections;
import dev.cdc2iceberg.source.mysql.position.BinlogHistory;
import dev.cdc2iceberg.source.mysql.position.MySqlServer;

/** One server, with a session for its catalog and status. */
public record Endpoint(
    MySqlConnections connections, Session session, MySqlServer server, Spares spares)
    implements AutoCloseable {
  /**
   * Connects when first used.
   *
   * @param setting the one that names it
   */
  public static Endpoint of(SourceSettings settings, String setting) {
    MySqlConnections connections = new MySqlConnections(settings, setting);
    Session session = connections.session();
    return new Endpoint(connections, session, new MySqlServer(session), new Spares());
  }

  MySqlCatalog catalog() {
    return new MySqlCatalog(session, server.mariadb());
  }

  BinlogHistory history() {
    return new BinlogHistory(connections, session, server);
  }

  @Override
  public void close() {
    spares.close();
    session.close();
  }
}
