package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import io.pgbroker.JobNode;

/**
 * The {@link JobNode} that callers get.
 */
record JobNodeRecord(String name, Instant connectedAt, Duration silence,
		List<JobNode.Queue> queues) implements JobNode {

	record QueueRecord(String name, int concurrency, boolean running, List<String> types) implements JobNode.Queue {
	}

}
