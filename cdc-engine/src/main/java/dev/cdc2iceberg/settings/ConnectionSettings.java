package dev.cdc2iceberg.settings;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How connections to the source are made.
 *
 * @param ssh null to connect directly
 * @param debezium the user's own settings for the connector
 * @param feed null unless the source is a stock connector or Kafka
 */
public record ConnectionSettings(
    Tls tls, @Nullable Ssh ssh, Map<String, String> debezium, @Nullable Feed feed) {
  /** For a database that is read natively. */
  public ConnectionSettings(Tls tls, @Nullable Ssh ssh, Map<String, String> debezium) {
    this(tls, ssh, debezium, null);
  }

  /**
   * Where Debezium's events come from.
   *
   * @param connector the class of a stock connector; empty for Kafka
   * @param topics globs
   * @param kafka the properties of the consumer and its converters
   */
  public record Feed(String connector, List<String> topics, Map<String, String> kafka) {
    /** Leaves out the properties, which may hold secrets. */
    @Override
    public String toString() {
      return connector + topics;
    }
  }

  /** In rising order of strictness. */
  public enum TlsMode {
    DISABLE,
    /** Only for loopback: PostgreSQL is asked for TLS, and MySQL is not. */
    PREFER,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL
  }

  /**
   * Files in PEM form.
   *
   * @param caFile null for the authorities that Java trusts
   */
  public record Tls(
      TlsMode mode,
      @Nullable Path caFile,
      @Nullable Path certFile,
      @Nullable Path keyFile,
      String keyPassword) {
    /** Leaves out the password. */
    @Override
    public String toString() {
      return Arrays.asList(mode, caFile, certFile, keyFile).toString();
    }
  }

  /** The host that the source is reached through. */
  public record Ssh(
      String host, int port, String user, Path keyFile, String keyPassword, Path knownHosts) {
    /** Leaves out the password. */
    @Override
    public String toString() {
      return user + "@" + host + ":" + port;
    }
  }

  /** Leaves out the connector's settings, which may hold secrets. */
  @Override
  public String toString() {
    return tls + " " + ssh;
  }
}
