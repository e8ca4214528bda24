package io.pgbroker.internal.cluster;

import java.util.List;

/**
 * One element of the JSON in a node's {@code queues} column. SQL and the nodes of other
 * releases read it, so the names cannot change.
 */
public record StoredQueue(String name, int concurrency, boolean running, List<String> types) {
}
