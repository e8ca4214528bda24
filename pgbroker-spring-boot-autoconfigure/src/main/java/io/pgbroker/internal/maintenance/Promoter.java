package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.maintenance.UpkeepStore.NextDue;

/**
 * Makes scheduled jobs ready on time. It sleeps until the next one is due by the
 * database's clock, and a hint of an earlier one wakes it.
 */
public final class Promoter extends Loop {

	/**
	 * Bounds how late a job is if the database's clock jumps.
	 */
	private static final Duration MAX_SLEEP = Duration.ofSeconds(10);

	private static final Instant NEVER = Instant.MAX;

	private final BatchSize batchSize = new BatchSize(1_000);

	private final UpkeepStore store;

	private final WakeUps wakeUps;

	private final Object lock = new Object();

	/**
	 * No scheduled job is known to be due before this. Starting the scan here skips the
	 * dead rows that an old snapshot keeps.
	 */
	private Instant earliest = NEVER;

	public Promoter(Database database, WakeUps wakeUps) {
		super("promote", Phase.UPKEEP);
		this.store = new UpkeepStore(database);
		this.wakeUps = wakeUps;
		wakeUps.subscribe((hints) -> {
			if (hints.scheduled() != null && expect(hints.scheduled())) {
				wake();
			}
		});
	}

	/**
	 * For the test kit: make all due jobs ready, on this thread.
	 */
	public void promoteNow() {
		this.store.promote(Instant.EPOCH, Integer.MAX_VALUE, new Hints());
	}

	private boolean expect(Instant due) {
		synchronized (this.lock) {
			boolean earlier = due.isBefore(this.earliest);
			this.earliest = earlier ? due : this.earliest;
			return earlier;
		}
	}

	@Override
	protected Duration step() {
		Instant since;
		synchronized (this.lock) {
			since = this.earliest;
			this.earliest = NEVER;
		}
		if (since.equals(NEVER)) {
			return UNTIL_WOKEN;
		}
		Hints hints = new Hints();
		Optional<NextDue> next;
		try {
			next = this.batchSize.attempt((size) -> this.store.promote(since, size, hints));
		}
		catch (RuntimeException ex) {
			expect(since);
			throw ex;
		}
		this.wakeUps.publish(hints);
		if (next.isEmpty()) {
			return UNTIL_WOKEN;
		}
		expect(next.get().at());
		return shorter(next.get().in(), MAX_SLEEP);
	}

}
