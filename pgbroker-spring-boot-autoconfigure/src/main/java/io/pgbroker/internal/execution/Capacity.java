package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * How many jobs a set of workers should hold: one each, and as many more as they will get
 * through in a few tens of milliseconds. Fast jobs are so claimed by the thousand, and
 * slow ones never ahead of a free worker.
 */
public final class Capacity {

	private static final long PREFETCHED_WORK_NANOS = Duration.ofMillis(30).toNanos();

	private static final int MAX_PREFETCH = 2_000;

	private final int workers;

	private final AtomicInteger held = new AtomicInteger();

	/**
	 * Prefetch is earned one finished job at a time, so a single fast job among slow ones
	 * does not open the floodgates. Workers may overwrite each other's updates to this
	 * and the average, which only blurs an estimate.
	 */
	private volatile int earned;

	private volatile long averageNanos;

	Capacity(int workers) {
		this.workers = workers;
	}

	/**
	 * Return how many jobs to claim now. That is none until half of the prefetch is used
	 * up, which keeps batches large.
	 */
	public int room() {
		int prefetch = (int) Math.min(this.earned, PREFETCHED_WORK_NANOS * this.workers / (this.averageNanos + 1));
		int room = this.workers + prefetch - this.held.get();
		return (room > prefetch / 2) ? room : 0;
	}

	/**
	 * Whether jobs have been so short, for so long, that a round trip for each counts.
	 */
	boolean jobsAreShort() {
		return this.earned >= 100 && this.averageNanos < PREFETCHED_WORK_NANOS;
	}

	void claimed() {
		this.held.incrementAndGet();
	}

	void finished(long nanos) {
		int earned = this.earned;
		long average = this.averageNanos;
		this.averageNanos = (earned == 0) ? nanos : average + (nanos - average) / 16;
		if (earned < MAX_PREFETCH) {
			this.earned = earned + 1;
		}
		this.held.decrementAndGet();
	}

	void handedBack() {
		this.earned = 0;
		this.held.decrementAndGet();
	}

}
