/**
 * Turns Debezium's change events into changes, wherever they come from. It uses {@code source} and
 * {@code source.decode}.
 */
package dev.cdc2iceberg.source.events;
