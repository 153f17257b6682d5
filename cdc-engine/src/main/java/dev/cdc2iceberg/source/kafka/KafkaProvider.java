package dev.cdc2iceberg.source.kafka;

import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceProvider;
import java.util.List;

/** Opens a {@link KafkaSource} for its URLs. */
public final class KafkaProvider implements SourceProvider {
  @Override
  public String name() {
    return "Kafka";
  }

  @Override
  public String logName() {
    return "topics";
  }

  @Override
  public List<String> schemes() {
    return List.of(SourceAddress.KAFKA);
  }

  @Override
  public int defaultPort() {
    return 9092;
  }

  @Override
  public boolean requiresDatabase() {
    return false;
  }

  @Override
  public Source open(SourceSettings settings) {
    return new KafkaSource(settings);
  }
}
