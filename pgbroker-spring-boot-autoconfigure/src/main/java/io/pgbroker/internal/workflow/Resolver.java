package io.pgbroker.internal.workflow;

import java.time.Duration;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;

/**
 * Releases and cancels the jobs whose parents have ended, wakes those whose signal or
 * child has come, and enqueues the callbacks of groups. It runs only when a hint says
 * that there is something to look at, or a wait times out.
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
		Round round = this.batchSize.attempt(this::resolve);
		this.wakeUps.publish(round.hints());
		return round.pause();
	}

	/**
	 * For the test kit: resolve all that there is, on this thread.
	 */
	public void resolveNow() {
		boolean more = true;
		while (more) {
			more = resolve(this.batchSize.get()).hints().has(Hints.Event.RECHECK);
		}
	}

	/**
	 * The next time-out is read first, so that one which passes in between is not missed.
	 * Hints are merged in SQL, since a large reply could stall on a frozen node that
	 * holds the resolver's lock.
	 */
	private Round resolve(int size) {
		return this.database.read("""
				SELECT least(pgbroker.next_time_out(), ?);
				SELECT kind, type, tenant, rank, min(run_at) AS run_at, min(id) AS id
				FROM pgbroker.resolve(?) GROUP BY kind, type, tenant, rank""", (results) -> {
			Hints hints = new Hints();
			results.last((row, index) -> hints.add(row));
			return new Round(hints,
					results.beforeLast(1, (row, index) -> Columns.seconds(row, 1).plusMillis(1)).get(0));
		}, UNTIL_WOKEN.toSeconds(), size);
	}

	private record Round(Hints hints, Duration pause) {
	}

}
