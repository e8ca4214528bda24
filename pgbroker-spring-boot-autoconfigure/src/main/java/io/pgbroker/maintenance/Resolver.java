package io.pgbroker.maintenance;

import java.time.Duration;

import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Phase;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.store.Hints;
import io.pgbroker.store.UpkeepStore;

/**
 * Releases and cancels the jobs whose parents have ended, and enqueues the callbacks of
 * groups. It runs only when a hint says that there is something to look at.
 */
public final class Resolver extends Loop {

	private static final int BATCH_SIZE = 500;

	private final UpkeepStore store;

	private final WakeUps wakeUps;

	public Resolver(UpkeepStore store, WakeUps wakeUps) {
		super("resolve", Phase.UPKEEP);
		this.store = store;
		this.wakeUps = wakeUps;
		wakeUps.subscribe((hints) -> {
			if (hints.has(Hints.Event.RECHECK)) {
				wake();
			}
		});
	}

	@Override
	protected Duration step() {
		this.wakeUps.publish(this.store.resolve(BATCH_SIZE));
		return UNTIL_WOKEN;
	}

}
