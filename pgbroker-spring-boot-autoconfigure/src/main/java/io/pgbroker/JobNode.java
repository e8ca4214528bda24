package io.pgbroker;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A worker node.
 * <p>
 * Immutable, and equal by its parts. A later release may add parts, so mock it in a test
 * rather than implement it.
 */
public interface JobNode {

	/**
	 * {@return its process id and host}
	 */
	@JsonProperty
	String name();

	/**
	 * {@return when its session began}
	 */
	@JsonProperty
	Instant connectedAt();

	/**
	 * {@return the time since its last heartbeat}
	 */
	@JsonProperty
	Duration silence();

	/**
	 * {@return its containers}
	 */
	@JsonProperty
	List<Queue> queues();

	/**
	 * One node's workers of one queue.
	 */
	interface Queue {

		/**
		 * {@return the queue's name}
		 */
		@JsonProperty
		String name();

		/**
		 * {@return the number of workers}
		 */
		@JsonProperty
		int concurrency();

		/**
		 * {@return whether they take jobs}
		 */
		@JsonProperty
		boolean running();

		/**
		 * {@return the job types that they handle}
		 */
		@JsonProperty
		List<String> types();

	}

}
