package dev.cdc2iceberg.source.transform;

import dev.cdc2iceberg.report.Finding;
import dev.cdc2iceberg.row.Comments;
import dev.cdc2iceberg.row.TableName;
import dev.cdc2iceberg.settings.MirrorSettings;
import dev.cdc2iceberg.source.ChangeStream;
import dev.cdc2iceberg.source.EventFeed;
import dev.cdc2iceberg.source.FollowedTable;
import dev.cdc2iceberg.source.LogObserver;
import dev.cdc2iceberg.source.LogRetention;
import dev.cdc2iceberg.source.Position;
import dev.cdc2iceberg.source.RemoteReader;
import dev.cdc2iceberg.source.SchemaRules;
import dev.cdc2iceberg.source.Selection;
import dev.cdc2iceberg.source.Source;
import dev.cdc2iceberg.source.SourceSnapshot;
import dev.cdc2iceberg.source.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Applies the pipeline's column filters, masks and casts to any source and its capabilities. */
public final class TransformedSource implements Source {
  private final Source source;
  private final ColumnTransforms transforms;

  public TransformedSource(Source source, MirrorSettings settings) {
    this(source, new ColumnTransforms(settings));
  }

  private TransformedSource(Source source, ColumnTransforms transforms) {
    this.source = source;
    this.transforms = transforms;
  }

  /** Wraps one pipeline's sources, so that its copies know what its stream and mirrors hide. */
  public static Supplier<Source> sharing(Supplier<Source> sources, MirrorSettings settings) {
    return sharing(sources, new ColumnTransforms(settings));
  }

  private static Supplier<Source> sharing(Supplier<Source> sources, ColumnTransforms transforms) {
    return () -> new TransformedSource(sources.get(), transforms);
  }

  /** The same, for more sources of this one's pipeline. */
  public Supplier<Source> siblings(Supplier<Source> sources) {
    return sharing(sources, transforms);
  }

  @Override
  public List<Finding> check(Purpose purpose) {
    return source.check(purpose);
  }

  @Override
  public Selection select(Purpose purpose) {
    Selection plain = source.select(purpose);
    List<Selection.Table> tables = plain.tables().stream().map(this::transform).toList();
    List<Finding> findings = new ArrayList<>(plain.findings());
    TextNumbers.finding(
            tables.stream().map(table -> (TransformedTable) table.definition()).toList())
        .ifPresent(findings::add);
    return new Selection(tables, plain.existing(), findings);
  }

  private Selection.Table transform(Selection.Table plain) {
    TransformedTable table = transforms.describe(plain.definition());
    List<Finding> findings = new ArrayList<>(plain.findings());
    if (plain.refusal().isEmpty()) {
      table.problem().ifPresent(why -> findings.add(SchemaRules.misconfigured(table, why)));
    }
    return new Selection.Table(table, findings, plain.refresh());
  }

  @Override
  public List<FollowedTable> current(List<TableName> tables) {
    return source.current(tables).stream()
        .map(plain -> new FollowedTable(transforms.transform(plain.table()), plain.position()))
        .toList();
  }

  @Override
  public SourceSnapshot snapshot(List<TableName> tables, int readers, Purpose purpose) {
    return new TransformedSnapshot(source.snapshot(tables, readers, purpose), transforms);
  }

  @Override
  public SourceSnapshot sample(TableName table, Position passed) {
    return new TransformedSnapshot(source.sample(table, passed), transforms);
  }

  @Override
  public Optional<RemoteReader> remoteReader() {
    return source
        .remoteReader()
        .map(
            reader ->
                (share, table, chunk, rows) -> {
                  SourceTable plain = ((TransformedTable) table).table();
                  reader.read(share, plain, chunk, transforms.rows(plain, rows));
                });
  }

  @Override
  public Optional<LogRetention> retention() {
    return source.retention();
  }

  @Override
  public Optional<EventFeed> feed() {
    return source.feed();
  }

  @Override
  public Map<TableName, Comments> comments(List<TableName> tables) {
    return source.comments(tables);
  }

  @Override
  public Log log() {
    return source.log();
  }

  @Override
  public ChangeStream follow(Position from, List<FollowedTable> tables) {
    source.feed().ifPresent(feed -> feed.hashWith(transforms::hash));
    return transforms.stream(tables, plain -> source.follow(from, plain));
  }

  @Override
  public Optional<LogObserver> observer() {
    return source
        .observer()
        .map(
            observer ->
                (from, tables) ->
                    transforms.stream(tables, plain -> observer.observe(from, plain)));
  }

  @Override
  public SourceTable table(String text) {
    int split = text.indexOf(TransformedTable.SEPARATOR);
    return transforms.restore(source.table(text.substring(split + 1)), text.substring(0, split));
  }

  @Override
  public void interrupt() {
    source.interrupt();
  }

  @Override
  public void close() {
    source.close();
  }
}
