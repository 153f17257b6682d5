package dev.cdc2iceberg.iceberg.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cdc2iceberg.row.Row;
import dev.cdc2iceberg.row.RowBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KeyTableTest {
  private record Entry(Row key) implements KeyTable.Keyed {}

  @Test
  void findsExactlyWhatWasAddedInItsOrder() {
    Random random = new Random(1);
    KeyTable<Entry> table = new KeyTable<>();
    Map<Row, Entry> model = new LinkedHashMap<>();
    for (int step = 0; step < 200_000; step++) {
      int number = random.nextInt(100_000);
      Row key =
          (number % 2 == 0 ? new RowBuilder().number(number) : new RowBuilder().text("" + number))
              .build();
      assertThat(table.find(key)).isSameAs(model.get(key));
      if (!model.containsKey(key)) {
        model.put(key, new Entry(key));
        table.add(model.get(key));
      }
    }
    assertThat(table.entries()).isEqualTo(List.copyOf(model.values()));
  }
}
