package dev.cdc2iceberg.settings;

import java.util.Map;

/**
 * How to reach and log in to a database.
 *
 * @param scheme the canonical URL scheme of its source, such as {@code postgresql}
 * @param host a name or an address; IPv6 addresses keep their brackets
 * @param database empty only on MySQL, where it then means every user database
 * @param password empty if there is none
 * @param parameters the URL's other parameters, decoded, which are the driver's to read
 */
public record SourceAddress(
    String scheme,
    String host,
    int port,
    String database,
    String user,
    String password,
    Map<String, String> parameters) {
  public static final String KAFKA = "kafka";

  /** The scheme of a stock connector, whose settings say where it connects. */
  public static final String CONNECTOR = "connector";

  /** Safe to print: neither the password nor the parameters. */
  @Override
  public String toString() {
    return user + "@" + host + ":" + port + "/" + database;
  }
}
