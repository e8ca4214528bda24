package io.pgbroker.benchmark.host;

import java.util.List;

/**
 * One system, through its public API. An adapter is a bean of an {@link Application}, and
 * stops its system when that closes.
 */
public interface Adapter {

	/**
	 * Enqueue jobs in one call.
	 * @param payloads their payloads
	 * @throws Exception if the system does
	 */
	void enqueueAll(List<Payload> payloads) throws Exception;

	/**
	 * Enqueue one job. In the workload that has a transaction, it must join it.
	 * @param payload its payload
	 * @throws Exception if the system does
	 */
	default void enqueue(Payload payload) throws Exception {
		enqueueAll(List.of(payload));
	}

	/**
	 * Start the workers, which are stopped until then.
	 * @throws Exception if the system does
	 */
	void startWorkers() throws Exception;

}
