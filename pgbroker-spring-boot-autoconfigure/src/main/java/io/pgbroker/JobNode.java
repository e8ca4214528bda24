package io.pgbroker;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A worker node.
 *
 * @param name its process id and host
 * @param connectedAt when its session began
 * @param silence the time since its last heartbeat
 * @param queues its containers
 */
public record JobNode(String name, Instant connectedAt, Duration silence, List<Queue> queues) {

	/**
	 * One node's workers of one queue.
	 *
	 * @param name the queue's name
	 * @param concurrency the number of workers
	 * @param running whether they take jobs
	 * @param types the job types that they handle
	 */
	public record Queue(String name, int concurrency, boolean running, List<String> types) {
	}

}
