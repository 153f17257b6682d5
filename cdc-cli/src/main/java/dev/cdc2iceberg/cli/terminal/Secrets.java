package dev.cdc2iceberg.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cdc2iceberg.iceberg.catalog.LakeSettings;
import dev.cdc2iceberg.settings.Settings;
import dev.cdc2iceberg.settings.SourceAddress;
import dev.cdc2iceberg.settings.SourceSettings;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Masks secrets in output, in case a library has put one in a message.
 *
 * <p>A password such as "postgres" is masked only where a URL or a property shows it as one.
 * Masking the word everywhere would garble messages, and the gaps would give it away.
 */
public final class Secrets {
  private static final String MASK = "***";
  private static final Pattern CREDENTIAL_NAME =
      Pattern.compile(
          "(?i)passw|secret|token|credential|authorization|connection[-.]string|jaas|user\\.info|apikey|[-._]key\\b");
  private static final Pattern ORDINARY = Pattern.compile(".{0,5}|\\p{Lu}?\\p{Ll}{1,11}");
  private static final Pattern IN_USER_INFO = Pattern.compile("(://[^\\s/:@]*:)[^\\s/]+(?=@)");
  private static final Pattern IN_PROPERTY = Pattern.compile("(?i)(password=)[^\\s&]+");

  private static final Pattern IN_JAAS = Pattern.compile("(?i)(?:password|secret)=\"([^\"]+)\"");

  /** Longest first, so that a secret inside another leaves nothing of the longer one. */
  private final Set<String> known =
      new ConcurrentSkipListSet<>(
          Comparator.comparingInt(String::length).reversed().thenComparing(text -> text));

  /** Remembers the source's and the catalog's secrets. */
  public void learn(Settings settings) {
    learn(settings.source());
    add(settings.mirrors().maskKey(), settings.source());
    credentials(settings.iceberg().catalog()).forEach(secret -> add(secret, settings.source()));
  }

  /** Remembers the catalog's secrets. */
  public void learn(LakeSettings lake) {
    credentials(lake.catalog()).forEach(this::add);
  }

  /** Remembers the source's secrets. */
  public void learn(SourceSettings source) {
    add(source.address().password(), source);
    add(source.connection().tls().keyPassword(), source);
    Optional.ofNullable(source.connection().ssh()).ifPresent(ssh -> add(ssh.keyPassword(), source));
    credentials(source.connection().debezium()).forEach(secret -> add(secret, source));
    credentials(source.address().parameters()).forEach(secret -> add(secret, source));
    Optional.ofNullable(source.connection().feed())
        .ifPresent(feed -> credentials(feed.kafka()).forEach(secret -> add(secret, source)));
    source.replica().ifPresent(this::learn);
  }

  /** Whether a property of this name is taken to hold a secret. */
  public static boolean isCredential(String name) {
    return CREDENTIAL_NAME.matcher(name).find();
  }

  /** The text with every secret masked. */
  public String scrub(String text) {
    String clean = text;
    for (String secret : known) {
      clean = clean.replace(secret, MASK);
    }
    clean = IN_USER_INFO.matcher(clean).replaceAll("$1" + MASK);
    return IN_PROPERTY.matcher(clean).replaceAll("$1" + MASK);
  }

  /**
   * Each value, and its last part alone: the secret of "id:secret" or "Bearer token", and of a JAAS
   * entry.
   */
  private static Stream<String> credentials(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(property -> isCredential(property.getKey()))
        .map(Map.Entry::getValue)
        .flatMap(
            value ->
                Stream.concat(
                    Stream.of(value, value.replaceFirst("^.*[: ]", "")),
                    IN_JAAS.matcher(value).results().map(found -> found.group(1))));
  }

  private void add(String secret, SourceSettings source) {
    SourceAddress address = source.address();
    List<String> printed =
        List.of(address.user(), address.host(), address.database(), source.pipeline());
    if (!printed.contains(secret)) {
      add(secret);
    }
  }

  private void add(String secret) {
    if (!ORDINARY.matcher(secret).matches()) {
      known.add(secret);
      known.add(URLEncoder.encode(secret, UTF_8));
    }
  }
}
