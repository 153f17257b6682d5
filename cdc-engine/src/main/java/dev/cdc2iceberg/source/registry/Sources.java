package dev.cdc2iceberg.source.registry;

import dev.cdc2iceberg.settings.MirrorSettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.settings.SourceSettings;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceProvider;
import dev.cdc2iceberg.source.connector.ConnectorProvider;
import dev.cdc2iceberg.source.kafka.KafkaProvider;
import dev.cdc2iceberg.source.merge.MergedSource;
import dev.cdc2iceberg.source.mysql.MySqlProvider;
import dev.cdc2iceberg.source.postgres.PostgresProvider;
import dev.cdc2iceberg.source.transform.TransformedSource;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;

/** Chooses the source by URL scheme. To add a source, add its provider to {@link #PROVIDERS}. */
public final class Sources {
  private static final List<SourceProvider> PROVIDERS =
      List.of(new PostgresProvider(), new MySqlProvider(), new KafkaProvider());

  /** No URL names it. */
  private static final SourceProvider CONNECTOR = new ConnectorProvider();

  private Sources() {}

  /** Every scheme that has a source. */
  public static List<String> schemes() {
    return PROVIDERS.stream().flatMap(provider -> provider.schemes().stream()).toList();
  }

  /** Finds the provider of a scheme, ignoring case. */
  public static Optional<SourceProvider> forScheme(String scheme) {
    String lower = scheme.toLowerCase(Locale.ROOT);
    return PROVIDERS.stream().filter(provider -> provider.schemes().contains(lower)).findFirst();
  }

  /** Returns the provider of an address, whose scheme was checked when its URL was parsed. */
  public static SourceProvider provider(SourceAddress address) {
    return CONNECTOR.schemes().contains(address.scheme())
        ? CONNECTOR
        : forScheme(address.scheme()).orElseThrow();
  }

  /** Opens the source with its tables merged, and column filters, masks and casts applied. */
  public static Source of(Settings settings) {
    return of(settings.source(), settings.mirrors());
  }

  /** The same, from only the settings that this needs. */
  public static Source of(SourceSettings source, MirrorSettings mirrors) {
    return opener(source, mirrors).get();
  }

  /** Opens such sources for the parts of one pipeline, each with connections of its own. */
  public static Supplier<Source> opener(SourceSettings source, MirrorSettings mirrors) {
    return TransformedSource.sharing(merged(source, mirrors), mirrors);
  }

  /** The same, for the pipeline of a source that {@link #of(Settings)} has opened. */
  public static Supplier<Source> beside(Source opened, Settings settings) {
    return ((TransformedSource) opened).siblings(merged(settings.source(), settings.mirrors()));
  }

  private static Supplier<Source> merged(SourceSettings source, MirrorSettings mirrors) {
    return () ->
        source.connection().feed() != null
            ? of(source)
            : new MergedSource(of(source), mirrors, source.insertOnly(), source.refresh());
  }

  /** Opens the source with its columns as they are. */
  public static Source of(SourceSettings settings) {
    return provider(settings.address()).open(settings);
  }
}
