package io.pgbroker.internal.cluster;

import java.util.List;

import io.pgbroker.internal.job.Limits;

/**
 * A job type that a node has a handler for.
 *
 * @param aliases its former names, each of which is a handled type too
 * @param width how many of its jobs the node's workers can run at once
 */
public record HandledType(String name, List<String> aliases, Limits limits, int width) {
}
