package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.util.List;

import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.jdbc.Database;

/**
 * The chores that are in no hurry: prunes history and what outlasts a job, and reports
 * jobs that no node can run.
 */
public final class Housekeeper extends Loop {

	private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

	private static final int BATCH_SIZE = 10_000;

	/**
	 * Fewer, since each may have megabytes.
	 */
	private static final int PAYLOADS_PER_BATCH = 100;

	private static final int PAYLOAD_BATCHES_PER_STEP = 1_000;

	private final UpkeepStore store;

	private final HealthStore health;

	private final Duration retention;

	private final int maxPayloadBytes;

	private List<String> unhandled = List.of();

	public Housekeeper(Database database, Duration retention, int maxPayloadBytes) {
		super("housekeep", Phase.UPKEEP);
		this.store = new UpkeepStore(database);
		this.health = new HealthStore(database);
		this.retention = retention;
		this.maxPayloadBytes = maxPayloadBytes;
	}

	@Override
	public synchronized void start() {
		this.store.setMaxPayloadBytes(this.maxPayloadBytes);
		this.store.agreeOnRetention(this.retention);
		super.start();
	}

	@Override
	protected Duration step() {
		reportUnhandledTypes();
		Duration longest = this.store.agreeOnRetention(this.retention);
		this.store.pruneHistory(longest);
		boolean moreLeftovers = this.store.pruneLeftovers(longest, BATCH_SIZE) == BATCH_SIZE;
		boolean morePayloads = prunePayloads();
		if (moreLeftovers || morePayloads) {
			return Duration.ZERO;
		}
		// Several times in the life of each partition.
		return shorter(this.retention.dividedBy(24), MAX_INTERVAL);
	}

	/**
	 * Return whether there may be more.
	 */
	private boolean prunePayloads() {
		for (int i = 0; i < PAYLOAD_BATCHES_PER_STEP && !Thread.currentThread().isInterrupted(); i++) {
			if (this.store.prunePayloads(PAYLOADS_PER_BATCH) < PAYLOADS_PER_BATCH) {
				return false;
			}
		}
		return true;
	}

	private void reportUnhandledTypes() {
		List<String> types = this.health.unhandledTypes();
		if (!this.unhandled.containsAll(types)) {
			this.logger.warn("Jobs of these types are waiting, and have no handler on any live node: " + types);
		}
		this.unhandled = types;
	}

}
