package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * How fast a set of workers gets through some kind of job, and how many of them it holds.
 */
final class Pace {

	private static final long PREFETCHED_WORK_NANOS = Duration.ofMillis(30).toNanos();

	private static final int MAX_PREFETCH = 2_000;

	private static final int AVERAGED_JOBS = 16;

	private final int workers;

	private final long payloadRoom;

	private final AtomicInteger held = new AtomicInteger();

	/**
	 * The most jobs to prefetch. It rises by one for each finished job, so a single fast
	 * job among slow ones does not cause a large claim. Workers may overwrite each
	 * other's updates to this and the average, which only blurs an estimate.
	 */
	private volatile int earned;

	private volatile long averageNanos;

	private volatile long averageBytes;

	Pace(int workers, long payloadRoom) {
		this.workers = workers;
		this.payloadRoom = payloadRoom;
	}

	int held() {
		return this.held.get();
	}

	/**
	 * Return how many of these jobs to hold beyond one for each worker.
	 */
	int prefetch() {
		return Math.min(this.earned, fullPrefetch());
	}

	/**
	 * Return what part of the workers' whole capacity one of these jobs takes.
	 */
	double weight() {
		return 1.0 / (this.workers + ((this.earned == 0) ? 0 : fullPrefetch()));
	}

	private int fullPrefetch() {
		long byTime = PREFETCHED_WORK_NANOS * this.workers / (this.averageNanos + 1);
		return (int) Math.min(MAX_PREFETCH, Math.min(byTime, payloadsThatFit()));
	}

	/**
	 * Any more jobs would come without their payloads, and each take a round trip to read
	 * it. A quarter of the room is spare, since sizes vary.
	 */
	private long payloadsThatFit() {
		return this.payloadRoom * 3 / 4 / (Math.min(this.averageBytes, PayloadBudget.LARGEST_IN_A_CLAIM) + 1);
	}

	boolean isShort() {
		return this.earned >= 100 && this.averageNanos < PREFETCHED_WORK_NANOS;
	}

	void claimed(int payloadBytes) {
		long average = this.averageBytes;
		long change = (payloadBytes - average) / AVERAGED_JOBS;
		if (change != 0) {
			this.averageBytes = average + change;
		}
		this.held.incrementAndGet();
	}

	void finished(long nanos) {
		int earned = this.earned;
		long average = this.averageNanos;
		// A plain mean at first, since a handler's first call is often its slowest.
		this.averageNanos = average + (nanos - average) / Math.min(earned + 1, AVERAGED_JOBS);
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
