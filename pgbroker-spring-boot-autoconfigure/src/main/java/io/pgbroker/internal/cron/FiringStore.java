package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

import io.pgbroker.MisfirePolicy;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schedules that are due, and fires them.
 */
final class FiringStore {

	private final Sql sql;

	FiringStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Bring the schedules in line with what the live nodes declare.
	 */
	void applyDeclarations() {
		this.sql.execute("SELECT pgbroker.apply_declarations()");
	}

	/**
	 * Apply the declarations too, in the same round trip. The next schedule is read
	 * before the due ones, so that one which falls due in between is not passed over.
	 */
	FirstPage firstPage(int size) {
		return this.sql.read(
				"""
						SELECT pgbroker.apply_declarations();
						COMMIT AND CHAIN;
						SELECT seconds FROM pgbroker.next_schedule();
						SELECT * FROM pgbroker.due_schedules('-infinity', '', '', pgbroker.now(), ?)""", (
						results) -> new FirstPage(results.last((row, index) -> dueSchedule(row)),
								results
									.beforeLast(1,
											(row, index) -> Duration.ofNanos(
													(long) Math.min(row.getDouble("seconds") * 1e9, Long.MAX_VALUE)))
									.stream()
									.findFirst()
									.orElse(null)),
				size);
	}

	/**
	 * Return the schedules that were due together with the given one, and come after it.
	 */
	List<DueSchedule> pageAfter(DueSchedule last, int size) {
		return this.sql.query("SELECT * FROM pgbroker.due_schedules(?::timestamptz, ?, ?, ?::timestamptz, ?)",
				(row, index) -> dueSchedule(row), last.standing().nextAt().toString(), last.name(), last.tenant(),
				last.standing().foundAt().toString(), size);
	}

	private static DueSchedule dueSchedule(ResultSet row) throws SQLException {
		return new DueSchedule(row.getString("name"), row.getString("tenant"), row.getLong("version"),
				MisfirePolicy.valueOf(row.getString("misfire")), row.getInt("catch_up_limit"), Standing.read(row));
	}

	/**
	 * Advance the schedules that nobody has changed or locked since they were read, and
	 * enqueue their jobs, in one transaction.
	 * @return how many jobs that made
	 */
	int fire(List<Advance> advances, Hints hints) {
		return this.sql
			.query("""
					SELECT kind, type, tenant, rank, run_at, id, jobs
					FROM pgbroker.fire(?::text[], ?, ?::timestamptz[], ?, ?::text[], ?::timestamptz[], ?::text[], ?::boolean[])""",
					(row, index) -> {
						hints.add(row);
						return row.getInt("jobs");
					}, Columns.texts(advances, (advance) -> advance.schedule().name()),
					advances.stream().mapToLong((advance) -> advance.schedule().version()).toArray(),
					Columns.texts(advances, Advance::nextAt), advances.stream().mapToInt(Advance::missed).toArray(),
					Columns.texts(advances, (advance) -> Columns.array(advance.caughtUp())),
					Columns.texts(advances, Advance::regular),
					Columns.texts(advances, (advance) -> advance.schedule().tenant()),
					Columns.texts(advances, Advance::planned))
			.stream()
			.mapToInt(Integer::intValue)
			.sum();
	}

	/**
	 * The first of the schedules that are due.
	 *
	 * @param untilNext how long it is until another is due, if any ever is
	 */
	record FirstPage(List<DueSchedule> schedules, @Nullable Duration untilNext) {
	}

	/**
	 * A schedule to advance.
	 *
	 * @param version changes whenever its row does
	 */
	record DueSchedule(String name, String tenant, long version, MisfirePolicy misfire, int catchUpLimit,
			Standing standing) {
	}

	/**
	 * What to do about a due schedule.
	 *
	 * @param planned whether {@code nextAt} is a firing, rather than when to look again
	 * @param missed how many firings are left out
	 * @param caughtUp the missed firings to enqueue whatever else runs
	 * @param regular the firing to enqueue if the overlap policy allows
	 */
	record Advance(DueSchedule schedule, Instant nextAt, boolean planned, int missed, List<Instant> caughtUp,
			@Nullable Instant regular) {

		/**
		 * Return about how many jobs it makes.
		 */
		int jobs() {
			return 1 + this.caughtUp.size();
		}

		/**
		 * Return the first part of this that makes no more than so many jobs. The other
		 * firings stay due.
		 */
		Advance limitedTo(int jobs) {
			return (this.caughtUp.size() <= jobs) ? this : new Advance(this.schedule, this.caughtUp.get(jobs), true,
					this.missed, this.caughtUp.subList(0, jobs), null);
		}

	}

}
