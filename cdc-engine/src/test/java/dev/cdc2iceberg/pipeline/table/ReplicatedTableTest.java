package dev.cdc2iceberg.pipeline.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cdc2iceberg.copy.TableCopy;
import dev.cdc2iceberg.error.Failure;
import dev.cdc2iceberg.pipeline.FakeDatabase;
import dev.cdc2iceberg.row.TableName;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ReplicatedTableTest {
  private static final TableName NAME = FakeDatabase.name("t");
  private static final TableCopy COPY =
      new TableCopy(NAME, "id", TableCopy.Strategy.FASTEST, () -> null);
  private static final CatchUp WORK = CatchUp.of(List.of(), null, null);

  private static final List<Phase> PHASES =
      List.of(
          ReplicatedTable.waiting(null),
          new Phase.Copying(null, COPY, null),
          new Phase.CatchingUp(null, null, WORK),
          new Phase.Loading(null, null),
          new Phase.Streaming(null),
          new Phase.Copied(),
          new Phase.Stopped("why", Failure.Kind.USER, null),
          new Phase.Dropped("why"));

  /** A transition, the one phase that it may come from, and where it leads. */
  record Transition(
      Consumer<ReplicatedTable> make, Class<? extends Phase> from, Class<? extends Phase> to) {}

  static Stream<Transition> transitions() {
    return Stream.of(
        new Transition(
            table -> table.startCopy(COPY, null), Phase.Waiting.class, Phase.Copying.class),
        new Transition(
            table -> table.finishCopy(WORK), Phase.Copying.class, Phase.CatchingUp.class),
        new Transition(table -> table.join(null), Phase.CatchingUp.class, Phase.Streaming.class),
        new Transition(ReplicatedTable::keepCopy, Phase.CatchingUp.class, Phase.Copied.class),
        new Transition(
            table -> table.divert("why", WORK), Phase.Streaming.class, Phase.CatchingUp.class),
        new Transition(table -> table.load("why", null), Phase.class, Phase.Loading.class),
        new Transition(table -> table.requestCopy("why"), Phase.class, Phase.Waiting.class),
        new Transition(
            table -> table.stop("why", Failure.Kind.USER, null), Phase.class, Phase.Stopped.class),
        new Transition(table -> table.drop("why"), Phase.class, Phase.Dropped.class));
  }

  @ParameterizedTest
  @MethodSource("transitions")
  void eachTransitionIsGuardedByThePhaseThatItComesFrom(Transition transition) {
    assertThat(PHASES).hasSameSizeAs(Phase.class.getPermittedSubclasses());
    for (Phase phase : PHASES) {
      ReplicatedTable table = new ReplicatedTable(NAME, NAME, phase, 0, Instant.EPOCH);
      if (transition.from().isInstance(phase)) {
        transition.make().accept(table);
        assertThat(table.phase()).isInstanceOf(transition.to());
      } else {
        assertThatThrownBy(() -> transition.make().accept(table))
            .isInstanceOf(IllegalStateException.class);
        assertThat(table.phase()).isSameAs(phase);
      }
    }
  }

  @Test
  void pausesDoubleUpToFiveMinutesUntilWorkAdvances() {
    Retries retries = new Retries();
    assertThat(Stream.generate(() -> retries.failed("why", Instant.EPOCH).toSeconds()).limit(12))
        .containsExactly(0L, 1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
    assertThat(retries.due(Instant.EPOCH.plusSeconds(299))).isFalse();
    retries.advanced();
    assertThat(retries.failed("why", Instant.EPOCH)).isZero();
  }
}
