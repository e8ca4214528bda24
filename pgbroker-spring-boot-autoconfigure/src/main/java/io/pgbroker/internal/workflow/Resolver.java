package io.pgbroker.internal.workflow;

import java.time.Duration;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;

/**
 * Releases and cancels the jobs whose parents have ended, and enqueues the callbacks of
 * groups. It runs only when a hint says that there is something to look at.
 */
public final class Resolver extends Loop {

	private final BatchSize batchSize = new BatchSize(400);

	private final Database database;

	private final WakeUps wakeUps;

	public Resolver(Database database, WakeUps wakeUps) {
		super("resolve", Phase.UPKEEP);
		this.database = database;
		this.wakeUps = wakeUps;
		wakeUps.subscribe((hints) -> {
			if (hints.has(Hints.Event.RECHECK)) {
				wake();
			}
		});
	}

	@Override
	protected Duration step() {
		this.wakeUps.publish(this.batchSize.attempt(this::resolve));
		return UNTIL_WOKEN;
	}

	/**
	 * For the test kit: resolve all that there is, on this thread.
	 */
	public void resolveNow() {
		boolean more = true;
		while (more) {
			more = resolve(this.batchSize.get()).has(Hints.Event.RECHECK);
		}
	}

	private Hints resolve(int size) {
		Hints hints = new Hints();
		// Merged here, since a large reply could stall on a frozen node that holds the
		// resolver's lock.
		this.database.query("""
				SELECT kind, type, tenant, rank, min(run_at) AS run_at, min(id) AS id
				FROM pgbroker.resolve(?) GROUP BY kind, type, tenant, rank""", (row, index) -> hints.add(row), size);
		return hints;
	}

}
