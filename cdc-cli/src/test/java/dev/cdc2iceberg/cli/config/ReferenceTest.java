package dev.cdc2iceberg.cli.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReferenceTest {
  private static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

  @Test
  void pinsEveryKeyAndDefault() {
    String pinned =
        """
        name = cdc2iceberg
        source.url = null
        source { connector = null, topics = [], kafka = {} }
        source.user = null
        source.password = null
        source.password-file = null
        source.tables = []
        source.exclude = []
        source.harmless-statements = []
        source.generated-columns = false
        source.slot = cdc2iceberg
        source.publication = cdc2iceberg
        source.tls { mode = null, ca-file = null, cert-file = null, key-file = null, key-password = null }
        source.ssh { host = null, port = 22, user = null, key-file = null, key-password = null }
        source.ssh.known-hosts = "~/.ssh/known_hosts"
        source.debezium = {}
        http { port = null, host = "127.0.0.1", stall-timeout = 3m }
        notify { url = null, headers = {}, pubsub-topic = null }
        notify.pubsub-endpoint = "https://pubsub.googleapis.com"
        bigquery { project = null, dataset = null, location = null, connection = null }
        bigquery.endpoint = "https://bigquery.googleapis.com"
        iceberg.warehouse = null
        iceberg.catalog = {}
        iceberg.format-version = 2
        commit.interval = 60s
        copy.url = null
        copy.max-rate = null
        copy.parallelism = null
        copy.chunk-size = 512MiB
        iceberg.namespaces = {}
        iceberg.properties = {}
        audit { enabled = true, interval = 7d, max-percent = 2 }
        maintenance.automatic = true
        maintenance.snapshot-age = 3d
        maintenance.snapshot-count = 300
        maintenance.orphan-age = 3d
        maintenance.tag-interval = null
        maintenance.tag-retention = 7d
        mode = upsert
        tables = {}
        columns { exclude = [], mask = {}, source-types = {} }
        mask-key = null
        bad-values = dead-letter
        fallback-refresh = null
        state-dir = ./state
        unresolved-imports = []
        """;
    assertThat(ReferenceConfig.DEFAULTS.resolve().root().unwrapped())
        .isEqualTo(ConfigFactory.parseString(pinned).root().unwrapped());
  }

  @Test
  void theManualListsEveryKey() throws IOException {
    String manual = Files.readString(PROJECT.resolve("docs/configuration.md"));
    assertThat(ReferenceConfig.keys())
        .allSatisfy(key -> assertThat(manual).contains("| `" + key + "` |"));
  }

  @Test
  void everyExampleLoads() throws IOException {
    try (Stream<Path> listing = Files.list(PROJECT.resolve("config-examples"))) {
      List<Path> examples = listing.filter(Files::isRegularFile).toList();
      assertThat(examples).isNotEmpty();
      for (Path example : examples) {
        Flags flags = new Flags(example.toString(), null, null);
        assertThat(new SettingsReader(flags, PROJECT, Map.of()).settings().name()).isNotEmpty();
      }
    }
  }
}
