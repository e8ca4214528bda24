package io.pgbroker.listener;

import io.pgbroker.cluster.Leases.Lease;
import io.pgbroker.store.ClaimedJob;
import io.pgbroker.store.Hints;
import io.pgbroker.store.Position;

/**
 * A job that this node holds.
 *
 * @param gated whether it has a slot of its type's limits
 */
record Claimed(ClaimedJob job, Lease lease, boolean gated) {

	/**
	 * One dead node says little about the jobs that it held. A job that was there when a
	 * second one died runs apart from others of its kind, and then pays for its crashes.
	 */
	private static final int RESCUES_UNTIL_SUSPECT = 2;

	boolean isSuspect() {
		return this.job.rescues() >= RESCUES_UNTIL_SUSPECT;
	}

	/**
	 * Add what the end of its run means for other jobs.
	 */
	void ended(Hints hints) {
		if (this.gated) {
			hints.addReady(this.job.lane().gate(), Position.HEAD);
		}
	}

}
