package io.pgbroker.internal.execution;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much of a node's heap its payloads may take, in bytes as they are stored. The
 * shares are small because the driver's reply and the decoded objects are each several
 * times that size.
 */
public final class PayloadBudget {

	/**
	 * A larger payload is read when its job starts.
	 */
	public static final int LARGEST_IN_A_CLAIM = 16 << 10;

	private static final long HEAP = Runtime.getRuntime().maxMemory();

	/**
	 * A larger payload would exhaust the heap, for the application's threads too.
	 */
	static final long FOR_ONE = HEAP / 4;

	static final long FOR_READING = HEAP / 64;

	static final long FOR_PREFETCH = HEAP / 32;

	private static final long FOR_BATCHES = HEAP / 16;

	private final AtomicLong prefetched = new AtomicLong();

	private final Map<String, Integer> batchWorkersByQueue = new ConcurrentHashMap<>();

	private volatile long perBatch = FOR_BATCHES;

	/**
	 * Give each worker of a queue that has a batch handler an equal share. A fixed share
	 * means that no handler ever waits for another to finish.
	 */
	public void shareWith(String queue, int workers) {
		this.batchWorkersByQueue.put(queue, workers);
		this.perBatch = FOR_BATCHES / this.batchWorkersByQueue.values().stream().mapToInt(Integer::intValue).sum();
	}

	public long perBatch() {
		return this.perBatch;
	}

	/**
	 * Return how many bytes of payloads the next claim may bring along.
	 */
	public long prefetchRoom() {
		return Math.max(0, FOR_PREFETCH - this.prefetched.get());
	}

	void addPrefetched(long bytes) {
		this.prefetched.addAndGet(bytes);
	}

}
