package dev.cdc2iceberg.source.events;

/** The partitions that a table's events are read from, as of the event at hand. */
public interface Partitions {
  /** For events that all come in one sequence. */
  Partitions ONE =
      new Partitions() {
        @Override
        public int count() {
          return 1;
        }

        @Override
        public int current() {
          return 0;
        }

        @Override
        public void lookBack(long skipped, Earlier events) {
          throw new UnsupportedOperationException("One partition needs no second look");
        }
      };

  /** Takes the events that were read before. */
  interface Earlier {
    /** The flag marks the oldest event of a partition whose still older ones are left out. */
    void accept(ChangeEvent event, boolean oldest);
  }

  int count();

  /** The number of the event's own. */
  int current();

  /** Reads the last events of each again: those just skipped, and more than a producer buffers. */
  void lookBack(long skipped, Earlier events);
}
