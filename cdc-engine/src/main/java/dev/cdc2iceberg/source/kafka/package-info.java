/**
 * Reads Debezium's change events from Kafka topics, and merges each topic's partitions. It uses
 * {@code source.events}.
 */
package dev.cdc2iceberg.source.kafka;
