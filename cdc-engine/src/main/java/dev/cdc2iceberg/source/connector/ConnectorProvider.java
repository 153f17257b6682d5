package dev.cdc2iceberg.source.connector;

import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceProvider;
import java.util.List;

/** Opens a {@link ConnectorSource} for {@code source.connector}. */
public final class ConnectorProvider implements SourceProvider {
  @Override
  public String name() {
    return "The connector";
  }

  @Override
  public String logName() {
    return "log";
  }

  @Override
  public List<String> schemes() {
    return List.of(SourceAddress.CONNECTOR);
  }

  @Override
  public int defaultPort() {
    return 0;
  }

  @Override
  public boolean requiresDatabase() {
    return false;
  }

  @Override
  public Source open(SourceSettings settings) {
    return new ConnectorSource(settings);
  }
}
