package dev.cdc2iceberg.source.events;

import java.io.Serial;

/**
 * A table's events cannot be mirrored from here on. The message is a clause that quotes no value.
 */
public final class UnfitEventException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1;

  private final String fix;

  /** The fix is whole sentences; empty if it takes only a new snapshot. */
  public UnfitEventException(String why, String fix) {
    super(why);
    this.fix = fix;
  }

  public String fix() {
    return fix;
  }
}
