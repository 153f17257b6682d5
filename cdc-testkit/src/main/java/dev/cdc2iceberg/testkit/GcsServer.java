package dev.cdc2iceberg.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The part of Cloud Storage's JSON API that Iceberg uses: objects, ranges, listings, multipart and
 * resumable uploads, generation preconditions, deletes in batches, and the limit of one write a
 * second to an object.
 */
public final class GcsServer implements AutoCloseable {
  /** A bearer token that always works. */
  public static final String TOKEN = "test-token-0";

  static final String BUCKET = "lake";

  private static final Pattern PATH =
      Pattern.compile("(/upload|/download)?/storage/v1/b/([^/]+)/o(?:/(.+))?");
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (?:(\\d+)-\\d+|\\*)/(\\d+|\\*)");

  private record Upload(
      String name, @Nullable String ifGenerationMatch, ByteArrayOutputStream bytes) {}

  private final GcsObjects objects = new GcsObjects();
  private final Map<String, Upload> uploads = new ConcurrentHashMap<>();

  /** A finished upload's session keeps answering with its object, as the real one does. */
  private final Map<String, JsonNode> finished = new ConcurrentHashMap<>();

  private final LongAdder requests = new LongAdder();
  private final HttpServer server;
  private volatile Duration delay = Duration.ZERO;
  private volatile String otherToken = TOKEN;

  public GcsServer() {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server = HttpServer.create(new InetSocketAddress(Loopback.address(), 0), 256);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            if (otherToken.equals(TOKEN)
                || !header(exchange, "Authorization").endsWith(otherToken)) {
              requests.increment();
              LockSupport.parkNanos(delay.toNanos());
            }
            handle(exchange);
          }
        });
    server.start();
  }

  public String url() {
    return "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
  }

  /** Counts the requests so far, as {@link #delay} chooses them. */
  public long requests() {
    return requests.sum();
  }

  /** Holds up each request, but those with the token that {@link #accept} names. */
  public void delay(Duration time) {
    delay = time;
  }

  /** Takes this token besides {@link #TOKEN}, and no longer the one before it. */
  public void accept(String token) {
    otherToken = token;
  }

  private void handle(HttpExchange exchange) throws IOException {
    boolean zipped = "gzip".equals(header(exchange, "Content-Encoding"));
    byte[] body =
        (zipped ? new GZIPInputStream(exchange.getRequestBody()) : exchange.getRequestBody())
            .readAllBytes();
    Map<String, String> query = new HashMap<>();
    for (String pair :
        Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "").split("&", -1)) {
      query.put(
          pair.replaceFirst("=.*", ""),
          URLDecoder.decode(pair.replaceFirst("^[^=]*=?", ""), StandardCharsets.UTF_8));
    }
    Matcher path = PATH.matcher(exchange.getRequestURI().getPath());
    if (query.containsKey("upload_id")) {
      resume(exchange, query.get("upload_id"), body);
    } else if (!path.matches()) {
      batch(exchange, new String(body, StandardCharsets.UTF_8));
    } else if (!List.of("Bearer " + TOKEN, "Bearer " + otherToken)
        .contains(header(exchange, "Authorization"))) {
      error(exchange, 401, "Invalid Credentials");
    } else if (!path.group(2).equals(BUCKET)) {
      error(exchange, 404, "The specified bucket does not exist.");
    } else if ("/upload".equals(path.group(1))) {
      upload(exchange, query, body);
    } else if (path.group(3) == null) {
      json(
          exchange,
          200,
          objects.list(query.getOrDefault("prefix", ""), query.getOrDefault("pageToken", "")));
    } else {
      object(exchange, path.group(3), "media".equals(query.get("alt")));
    }
  }

  private void object(HttpExchange exchange, String name, boolean media) throws IOException {
    GcsObjects.Stored object = objects.get(name).orElse(null);
    if (object == null) {
      error(exchange, 404, "No such object: " + name);
    } else if (exchange.getRequestMethod().equals("DELETE")) {
      objects.delete(name);
      exchange.sendResponseHeaders(204, -1);
    } else if (!media) {
      json(exchange, 200, object.resource());
    } else {
      Matcher range = Pattern.compile("bytes=(\\d+)-(\\d*)").matcher(header(exchange, "Range"));
      int size = object.bytes().length;
      int from = range.matches() ? Integer.parseInt(range.group(1)) : 0;
      int to =
          range.matches() && !range.group(2).isEmpty()
              ? (int) Math.min(size, Long.parseLong(range.group(2)) + 1)
              : size;
      if (from > 0 && from >= size) {
        error(exchange, 416, "The requested range cannot be satisfied.");
        return;
      }
      exchange.getResponseHeaders().add("x-goog-generation", "" + object.generation());
      exchange.sendResponseHeaders(range.matches() ? 206 : 200, to - from);
      exchange.getResponseBody().write(object.bytes(), from, to - from);
    }
  }

  private void upload(HttpExchange exchange, Map<String, String> query, byte[] body)
      throws IOException {
    if ("resumable".equals(query.get("uploadType"))) {
      String id = UUID.randomUUID().toString();
      uploads.put(
          id,
          new Upload(
              GcsObjects.JSON.readTree(body).path("name").asText(query.get("name")),
              query.get("ifGenerationMatch"),
              new ByteArrayOutputStream()));
      exchange
          .getResponseHeaders()
          .add(
              "Location",
              "http://"
                  + header(exchange, "Host")
                  + "/upload/storage/v1/b/"
                  + BUCKET
                  + "/o?uploadType=resumable&upload_id="
                  + id);
      exchange.sendResponseHeaders(200, -1);
      return;
    }
    String boundary =
        header(exchange, "Content-Type").replaceFirst(".*boundary=\"?([^\"]+)\"?", "$1");
    String[] parts =
        ("\r\n" + new String(body, StandardCharsets.ISO_8859_1))
            .split(Pattern.quote("\r\n--" + boundary), -1);
    store(
        exchange,
        GcsObjects.JSON.readTree(contents(parts[1])).get("name").asText(),
        contents(parts[2]),
        query.get("ifGenerationMatch"),
        resource -> {});
  }

  private static byte[] contents(String part) {
    return part.substring(part.indexOf("\r\n\r\n") + 4).getBytes(StandardCharsets.ISO_8859_1);
  }

  private void resume(HttpExchange exchange, String id, byte[] body) throws IOException {
    JsonNode result = finished.get(id);
    if (result != null) {
      json(exchange, 200, result);
      return;
    }
    Upload upload = uploads.get(id);
    Matcher range = CONTENT_RANGE.matcher(header(exchange, "Content-Range"));
    if (upload == null || !range.matches()) {
      error(exchange, 404, "No such upload");
      return;
    }
    if (range.group(1) != null && Long.parseLong(range.group(1)) == upload.bytes().size()) {
      upload.bytes().writeBytes(body);
    }
    if (range.group(2).equals("" + upload.bytes().size())) {
      store(
          exchange,
          upload.name(),
          upload.bytes().toByteArray(),
          upload.ifGenerationMatch(),
          resource -> {
            finished.put(id, resource);
            uploads.remove(id);
          });
    } else {
      if (upload.bytes().size() > 0) {
        exchange.getResponseHeaders().add("Range", "bytes=0-" + (upload.bytes().size() - 1));
      }
      exchange.sendResponseHeaders(308, -1);
    }
  }

  private void store(
      HttpExchange exchange,
      String name,
      byte[] bytes,
      @Nullable String ifGenerationMatch,
      Consumer<JsonNode> onStored)
      throws IOException {
    Instant secondAgo = Instant.now().minusSeconds(1);
    if (ifGenerationMatch == null
        && objects.get(name).filter(old -> old.created().isAfter(secondAgo)).isPresent()) {
      error(exchange, 429, "The object exceeded the rate limit for object mutation operations.");
      return;
    }
    Optional<GcsObjects.Stored> stored = objects.put(name, bytes, ifGenerationMatch);
    if (stored.isPresent()) {
      onStored.accept(stored.get().resource());
      json(exchange, 200, stored.get().resource());
    } else {
      error(exchange, 412, "At least one of the pre-conditions you specified did not hold.");
    }
  }

  private void batch(HttpExchange exchange, String body) throws IOException {
    StringBuilder answer = new StringBuilder();
    for (Matcher delete = Pattern.compile("DELETE \\S+?/o/([^?\\s]+)").matcher(body);
        delete.find(); ) {
      objects.delete(
          URLDecoder.decode(delete.group(1).replace("+", "%2B"), StandardCharsets.UTF_8));
      answer.append(
          "--batch\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 204 No Content\r\nContent-Length: 0\r\n\r\n\r\n");
    }
    send(exchange, 200, "multipart/mixed; boundary=batch", answer + "--batch--\r\n");
  }

  private static String header(HttpExchange exchange, String name) {
    return Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst(name), "");
  }

  private static void error(HttpExchange exchange, int status, String message) throws IOException {
    json(
        exchange,
        status,
        GcsObjects.JSON
            .createObjectNode()
            .set(
                "error",
                GcsObjects.JSON.createObjectNode().put("code", status).put("message", message)));
  }

  private static void json(HttpExchange exchange, int status, JsonNode body) throws IOException {
    send(exchange, status, "application/json", body.toString());
  }

  private static void send(HttpExchange exchange, int status, String type, String body)
      throws IOException {
    byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().add("Content-Type", type);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
