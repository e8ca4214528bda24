package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;

import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.jdbc.Database;

/**
 * Vacuums the live tables while jobs pass through them by the thousand each second.
 * Autovacuum comes once a minute, and they would grow to hold all the dead rows of that
 * minute. A node that is less busy, or does not own the tables, leaves it to autovacuum.
 */
public final class Vacuumer extends Loop {

	private static final Duration INTERVAL = Duration.ofSeconds(5);

	private static final int BUSY_OUTCOMES = 5_000;

	/**
	 * After this many it does not wait for the interval, so that the tables' size does
	 * not rise with the rate.
	 */
	private static final int MAX_OUTCOMES = 400_000;

	private static final Duration CHECK_INTERVAL = Duration.ofMillis(100);

	/**
	 * It rests this many times as long as it worked, which bounds the waste when an old
	 * snapshot keeps the dead rows.
	 */
	private static final int REST_FACTOR = 10;

	private final Database database;

	private final LongSupplier outcomes;

	private long outcomesBefore;

	private long dueAt = System.nanoTime();

	/**
	 * Create the loop.
	 * @param outcomes how many outcomes this node has recorded so far
	 */
	public Vacuumer(Database database, LongSupplier outcomes) {
		super("vacuum", Phase.UPKEEP);
		this.database = database;
		this.outcomes = outcomes;
	}

	@Override
	protected Duration step() {
		long start = System.nanoTime();
		long outcomes = this.outcomes.getAsLong() - this.outcomesBefore;
		if (outcomes < MAX_OUTCOMES && start - this.dueAt < 0) {
			return CHECK_INTERVAL;
		}
		this.outcomesBefore += outcomes;
		if (outcomes < BUSY_OUTCOMES) {
			return INTERVAL;
		}
		this.dueAt = start + INTERVAL.toNanos();
		List<String> tables = this.database.query("SELECT pgbroker.tables_to_vacuum()",
				(row, index) -> row.getString(1));
		if (!tables.isEmpty()) {
			this.database
				.executeOutsideTransaction("VACUUM (SKIP_LOCKED, TRUNCATE false) " + String.join(", ", tables));
		}
		return Duration.ofNanos(System.nanoTime() - start).multipliedBy(REST_FACTOR);
	}

}
