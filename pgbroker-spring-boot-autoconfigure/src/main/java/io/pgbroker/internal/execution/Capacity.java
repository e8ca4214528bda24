package io.pgbroker.internal.execution;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * How many jobs a set of workers should hold: one each, and as many more as they will get
 * through in a few tens of milliseconds. That is measured for each type and for all
 * together, and a claim must fit both. Fast jobs are so claimed by the thousand, and slow
 * or unmeasured ones never ahead of a free worker.
 */
final class Capacity {

	private final int workers;

	private final long payloadRoom;

	private final Pace overall;

	private final Map<String, Pace> types = new ConcurrentHashMap<>();

	private volatile boolean awaitsFreeWorker;

	Capacity(int workers) {
		this(workers, PayloadBudget.FOR_PREFETCH);
	}

	Capacity(int workers, long payloadRoom) {
		this.workers = workers;
		this.payloadRoom = payloadRoom;
		this.overall = new Pace(workers, payloadRoom);
	}

	/**
	 * Return what the next claim may take. Only the claimer's thread calls this.
	 */
	Room room() {
		int free = freeWorkers();
		if (free > 0) {
			this.awaitsFreeWorker = false;
		}
		int calls = calls();
		double load = 0;
		if (calls > 0) {
			for (Pace pace : this.types.values()) {
				load += pace.held() * pace.weight();
			}
		}
		return new Room(this, calls, free, 1 - load);
	}

	/**
	 * Return how many calls of any handlers to claim jobs for now. That is none until
	 * half of the prefetched jobs have started, which keeps claims few and large.
	 */
	int calls() {
		int prefetch = this.overall.prefetch();
		int free = freeWorkers();
		return (free + prefetch > prefetch / 2 && (free > 0 || !this.awaitsFreeWorker)) ? free + prefetch : 0;
	}

	/**
	 * Negative while jobs wait for a worker.
	 */
	private int freeWorkers() {
		return this.workers - this.overall.held();
	}

	/**
	 * Offer no room until a worker is free.
	 */
	void awaitFreeWorker() {
		this.awaitsFreeWorker = true;
	}

	int workers() {
		return this.workers;
	}

	Pace paceOf(String type) {
		Pace pace = this.types.get(type);
		return (pace != null) ? pace
				: this.types.computeIfAbsent(type, (key) -> new Pace(this.workers, this.payloadRoom));
	}

	/**
	 * Whether enough of the type's jobs have run, and fast enough, that one more round
	 * trip to the database for each would slow them down noticeably.
	 */
	boolean jobsAreShort(String type) {
		return paceOf(type).isShort();
	}

	void claimed(String type, int payloadBytes) {
		paceOf(type).claimed(payloadBytes);
		this.overall.claimed(payloadBytes);
	}

	void finished(String type, long nanos) {
		paceOf(type).finished(nanos);
		this.overall.finished(nanos);
	}

	void handedBack(String type) {
		paceOf(type).handedBack();
		this.overall.handedBack();
	}

}
