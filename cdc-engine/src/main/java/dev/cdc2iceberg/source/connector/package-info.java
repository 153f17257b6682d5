/**
 * Runs a stock connector in Debezium's embedded engine, with its offsets and schema history in the
 * pipeline's position. It uses {@code source.events}.
 */
package dev.cdc2iceberg.source.connector;
