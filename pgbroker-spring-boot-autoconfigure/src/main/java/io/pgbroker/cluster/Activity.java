package io.pgbroker.cluster;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

import io.pgbroker.store.CensusStore;
import io.pgbroker.store.CensusStore.Outcomes;

/**
 * Adds this node's outcomes to the cluster's every five seconds, and takes its turn at
 * counting the jobs.
 */
public final class Activity extends Loop {

	private static final long STEP_MILLIS = 5_000;

	private final CensusStore store;

	private final boolean worker;

	private final Map<String, Outcomes> unrecorded = new ConcurrentHashMap<>();

	/**
	 * What a failed step leaves for the next.
	 */
	private final Map<String, Outcomes> recording = new HashMap<>();

	private volatile boolean asked;

	/**
	 * Create an instance.
	 * @param worker if not, it counts only when asked
	 */
	public Activity(CensusStore store, boolean worker) {
		super("activity", Phase.UPKEEP);
		this.store = store;
		this.worker = worker;
	}

	public void add(String tenant, boolean succeeded) {
		this.unrecorded.merge(tenant, new Outcomes(succeeded ? 1 : 0, succeeded ? 0 : 1), Outcomes::plus);
	}

	public void countSoon() {
		this.asked = true;
		wake();
	}

	@Override
	protected Duration step() {
		if (this.asked) {
			this.unrecorded.keySet()
				.forEach((tenant) -> this.recording.merge(tenant,
						Objects.requireNonNull(this.unrecorded.remove(tenant)), Outcomes::plus));
			this.store.record(this.recording);
			this.recording.clear();
		}
		this.asked = this.worker;
		// By the wall clock, so that each step has one report of each node.
		return this.worker ? Duration.ofMillis(STEP_MILLIS - (System.currentTimeMillis() + 20) % STEP_MILLIS + 20)
				: UNTIL_WOKEN;
	}

}
