package io.pgbroker.internal.claim;

import io.pgbroker.internal.execution.Room;

/**
 * The room that one queue's jobs must fit into: that of its own workers, and for
 * transactional handlers the node's share of the pool as well.
 */
record Rooms(ClaimPlanner.Queue queue, Room workers, Room pool) {

	/**
	 * Return how many calls of the type's handler fit.
	 */
	int calls(String type) {
		String handled = this.queue.handledAs(type);
		int calls = this.workers.calls(handled);
		return this.queue.sharesPool(type) ? Math.min(calls, this.pool.calls(handled)) : calls;
	}

	/**
	 * Take room for the jobs that are next, and return how many of these calls fit. If
	 * none does, the room that they lack is kept for them.
	 */
	int take(String type, int wanted) {
		String handled = this.queue.handledAs(type);
		int calls = Math.min(wanted, calls(type));
		if (calls > 0) {
			this.workers.take(handled, calls);
			if (this.queue.sharesPool(type)) {
				this.pool.take(handled, calls);
			}
		}
		else {
			((this.workers.calls(handled) == 0) ? this.workers : this.pool).keepFor(handled);
		}
		return calls;
	}

}
