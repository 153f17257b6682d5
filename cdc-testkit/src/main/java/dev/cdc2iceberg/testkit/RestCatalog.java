package dev.cdc2iceberg.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Iceberg's reference REST catalog over a warehouse, in a JVM of its own. */
public final class RestCatalog implements AutoCloseable {
  /** Vended beside a token: the only folder that it is good for. */
  public static final String GRANTED_FOLDER = "granted-folder";

  private final Service service;

  public RestCatalog(Warehouse warehouse) {
    service =
        new Service(
            (folder, port) -> {
              String kit = Project.ROOT + "/cdc-testkit/target/";
              List<String> command =
                  new ArrayList<>(
                      List.of(
                          Project.JAVA,
                          "-XX:TieredStopAtLevel=1",
                          "-cp",
                          String.join(
                              ":", kit + "classes", kit + "rest/*", Project.HOME + "/lib/*"),
                          "dev.cdc2iceberg.testkit.RestCatalogMain",
                          "" + port,
                          "warehouse=" + warehouse.uri()));
              warehouse.properties().forEach((key, value) -> command.add(key + "=" + value));
              return command;
            });
  }

  public String uri() {
    return service.url();
  }

  /** As a line of a config file. */
  public String hocon() {
    return "iceberg.catalog { type = rest, uri = \"" + uri() + "\" }\n";
  }

  /** The paths of the POST requests so far. */
  public List<String> posts() {
    return service
        .log()
        .lines()
        .filter(line -> line.startsWith("POST "))
        .map(line -> line.substring("POST ".length()))
        .toList();
  }

  /** From now on, each table comes with this token for Cloud Storage. */
  public void vend(String token) throws IOException {
    Files.writeString(service.home.resolve("token"), token);
  }

  /** The method and path of each request so far, among the rest of its output. */
  public String log() {
    return service.log();
  }

  /**
   * From now on each staged or new table gets a random folder and {@code gc.enabled = false}, and
   * only a table's current snapshot is served, with no parent.
   */
  public void imitateNessie() throws IOException {
    Files.createFile(service.home.resolve("nessie"));
  }

  /**
   * From now on it refuses staged tables, commits of several tables and the names that S3 Tables
   * does.
   */
  public void offerOnlyBasics() throws IOException {
    Files.createFile(service.home.resolve("basic"));
  }

  /** From now on it refuses a commit that would make a table's metadata larger than this. */
  public void capMetadata(int bytes) throws IOException {
    Files.writeString(service.home.resolve(MetadataCap.FILE), "" + bytes);
  }

  /** From now on it holds up each request. */
  public void delay(Duration time) throws IOException {
    Files.writeString(service.home.resolve("delay"), time.toString());
  }

  public void stop() {
    service.stop();
  }

  public void resume() {
    service.resume();
  }

  @Override
  public void close() {
    service.destroy();
  }
}
