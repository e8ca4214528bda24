package io.pgbroker.internal.execution;

import org.jspecify.annotations.Nullable;

/**
 * The settings of one queue.
 *
 * @param concurrency Handlers that may run at once on each node, 10 if not set. Setting
 * it also lifts the queue's limit on transactional handlers, which is half of the pool.
 * @param exclusive Whether only one node at a time works the queue.
 */
public record QueueSettings(@Nullable Integer concurrency, boolean exclusive) {

	public static final QueueSettings DEFAULTS = new QueueSettings(null, false);

	public int workers() {
		return (this.concurrency != null) ? this.concurrency : 10;
	}

}
