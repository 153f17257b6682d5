package dev.cdc2iceberg.testkit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.util.JsonUtil;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/** The process behind {@link RestCatalog}. It takes a port, and properties as {@code key=value}. */
public final class RestCatalogMain {
  private RestCatalogMain() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> properties =
        new HashMap<>(
            Map.of("uri", "jdbc:sqlite:rest.db", "jdbc.schema-version", "V1", "clients", "1"));
    Arrays.stream(arguments)
        .skip(1)
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> properties.put(pair[0], pair[1]));
    properties.put(
        "io-impl",
        properties.getOrDefault("warehouse", "").startsWith("/")
            ? "dev.cdc2iceberg.iceberg.store.LocalFileIO"
            : "org.apache.iceberg.io.ResolvingFileIO");
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.initialize("rest", properties);
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new RESTCatalogServlet(new Vending(catalog, properties.getOrDefault("warehouse", ""))),
        "/*");
    Server server =
        new Server(new InetSocketAddress(Loopback.address(), Integer.parseInt(arguments[0])));
    server.setHandler(context);
    server.setRequestLog(
        (request, response) ->
            System.out.println(request.getMethod() + " " + request.getHttpURI().getPath()));
    server.start();
  }

  private static final class Vending extends RESTCatalogAdapter {
    private static final Path TOKEN = Path.of("token");
    private static final Path BASIC = Path.of("basic");
    private static final Path DELAY = Path.of("delay");
    private static final Path NESSIE = Path.of("nessie");

    private final JdbcCatalog catalog;
    private final String warehouse;

    Vending(JdbcCatalog catalog, String warehouse) {
      super(catalog);
      this.catalog = catalog;
      this.warehouse = warehouse;
    }

    @Override
    protected <T extends RESTResponse> T execute(
        HTTPRequest request,
        Class<T> type,
        Consumer<ErrorResponse> errors,
        Consumer<Map<String, String>> headers) {
      delay();
      if (MetadataCap.refuses(catalog, request)) {
        throw refuse(errors, "The size of the table's metadata exceeds the limit");
      }
      boolean advanced =
          request.path().endsWith("transactions/commit")
              || (request.body() instanceof CreateTableRequest create && create.stageCreate());
      if (advanced && Files.exists(BASIC)) {
        throw refuse(errors, "Not supported");
      }
      if (Files.exists(BASIC) && !hasPlainNames(request)) {
        throw refuse(errors, "The specified name is not valid");
      }
      if (Files.exists(NESSIE) && request.body() instanceof CreateTableRequest create) {
        request =
            ImmutableHTTPRequest.builder().from(request).body(asNessieCreates(create)).build();
      }
      T response = super.execute(request, type, errors, headers);
      if (!(response instanceof LoadTableResponse table)) {
        return response;
      }
      try {
        TableMetadata metadata = table.tableMetadata();
        LoadTableResponse.Builder served =
            LoadTableResponse.builder()
                .withTableMetadata(Files.exists(NESSIE) ? withoutPast(metadata) : metadata);
        if (Files.exists(TOKEN)) {
          served
              .addConfig("gcs.oauth2.token", Files.readString(TOKEN))
              .addConfig(RestCatalog.GRANTED_FOLDER, metadata.location());
        }
        return type.cast(served.build());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private static void delay() {
      try {
        if (Files.exists(DELAY)) {
          LockSupport.parkNanos(Duration.parse(Files.readString(DELAY)).toNanos());
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private static RESTException refuse(Consumer<ErrorResponse> errors, String why) {
      errors.accept(
          ErrorResponse.builder()
              .responseCode(400)
              .withType("BadRequestException")
              .withMessage(why)
              .build());
      return new RESTException("%s", why);
    }

    private static boolean hasPlainNames(HTTPRequest request) {
      String created =
          request.body() instanceof CreateTableRequest create ? "/" + create.name() : "";
      return (request.path() + created).matches("v1(?!/namespaces/aws)(/[a-z0-9][a-z0-9_]*)+");
    }

    private CreateTableRequest asNessieCreates(CreateTableRequest create) {
      Map<String, String> properties = new HashMap<>(create.properties());
      properties.putIfAbsent("gc.enabled", "false");
      CreateTableRequest.Builder changed =
          CreateTableRequest.builder()
              .withName(create.name())
              .withSchema(create.schema())
              .withPartitionSpec(create.spec())
              .withWriteOrder(create.writeOrder())
              .setProperties(properties)
              .withLocation(warehouse + "/" + create.name() + "_" + UUID.randomUUID());
      return (create.stageCreate() ? changed.stageCreate() : changed).build();
    }

    /** Leaves only the current snapshot, without its parent's id. */
    private static TableMetadata withoutPast(TableMetadata metadata) throws IOException {
      Snapshot current = metadata.currentSnapshot();
      if (current == null) {
        return metadata;
      }
      ObjectNode json =
          (ObjectNode) JsonUtil.mapper().readTree(TableMetadataParser.toJson(metadata));
      ObjectNode snapshot = (ObjectNode) JsonUtil.mapper().readTree(SnapshotParser.toJson(current));
      snapshot.remove("parent-snapshot-id");
      json.remove(List.of("refs", "snapshot-log", "metadata-log"));
      json.putArray("snapshots").add(snapshot);
      return TableMetadataParser.fromJson(metadata.metadataFileLocation(), json);
    }
  }
}
