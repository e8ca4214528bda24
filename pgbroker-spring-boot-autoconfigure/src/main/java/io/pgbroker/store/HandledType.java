package io.pgbroker.store;

/**
 * A job type that a node has a handler for.
 *
 * @param width how many of its jobs the node's workers can run at once
 */
public record HandledType(String name, Limits limits, int width) {
}
