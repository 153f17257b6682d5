package dev.cdc2iceberg.cli.command;

import dev.cdc2iceberg.cli.config.ConfigTemplate;
import dev.cdc2iceberg.cli.output.Result;
import dev.cdc2iceberg.cli.output.TextView;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code init}. */
@Command(
    name = "init",
    description = {
      "Write a commented config, from a source's URL or from Debezium's settings.",
      "It looks at the database, and adds a block for each table that cannot be streamed.",
      "It goes to the new file that --config names, or else to standard output. Passwords are left out."
    },
    footer = {
      "  cdc2iceberg init --source postgresql://cdc@db/shop --config shop.conf",
      "  cdc2iceberg init --from application.properties --warehouse gs://lake/shop"
    })
final class InitCommand implements Action {
  @Option(
      names = "--from",
      paramLabel = "FILE",
      description = "A Debezium Server properties file, or a Kafka Connect connector's JSON.")
  @Nullable String from;

  @Override
  public Result run(Context context) {
    CommonOptions options = context.options();
    ConfigTemplate template = ConfigTemplate.of(from, options.source, options.warehouse);
    template.choose(options.flags(), Path.of("").toAbsolutePath());
    if (from == null && !template.readsKafka()) {
      InitSurvey.inspect(context, template);
    } else {
      context.terminal().log("The database was not looked at. `check` does that.");
    }
    template.leftOut().forEach(line -> context.terminal().log("Not carried over: " + line));
    if (!template.resolved()) {
      context
          .terminal()
          .log(
              "Some settings that may have filtered or masked data were not carried over. The config will not run until you deal with its unresolved-imports.");
    }
    if (options.config == null) {
      return TextView.of(template.text());
    }
    template.write(options.config);
    return TextView.of(
        "Wrote %s, without the password: set DB_PASSWORD if it needs one. Next: cdc2iceberg check --config %s"
            .formatted(options.config, options.config));
  }
}
