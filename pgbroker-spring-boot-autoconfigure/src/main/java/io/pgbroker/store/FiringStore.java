package io.pgbroker.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import io.pgbroker.MisfirePolicy;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schedules that are due, and fires them.
 */
public final class FiringStore {

	private final Sql sql;

	public FiringStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Bring the schedules in line with what the live nodes declare.
	 */
	public void applyDeclarations() {
		this.sql.execute("SELECT pgbroker.apply_declarations()");
	}

	/**
	 * Apply the declarations too, in the same round trip.
	 */
	public DuePage firstPage(int size) {
		return page("""
				SELECT pgbroker.apply_declarations();
				COMMIT AND CHAIN;
				SELECT * FROM pgbroker.due_schedules('-infinity', '', '', pgbroker.now(), ?)""", size);
	}

	public DuePage pageAfter(DuePage page, int size) {
		DueSchedule last = page.schedules().get(page.schedules().size() - 1);
		return page("SELECT * FROM pgbroker.due_schedules(?::timestamptz, ?, ?, ?::timestamptz, ?)",
				last.nextAt().toString(), last.name(), last.tenant(), page.now().toString(), size);
	}

	private DuePage page(String query, @Nullable Object... args) {
		List<DueSchedule> schedules = new ArrayList<>();
		List<DuePage> page = new ArrayList<>();
		this.sql.query(query, (row, index) -> (row.getString(1) != null) ? schedules.add(dueSchedule(row))
				: page.add(lastRow(row, schedules)), args);
		return page.get(0);
	}

	private static DuePage lastRow(ResultSet row, List<DueSchedule> schedules) throws SQLException {
		Instant now = Columns.instant(row, 10);
		Instant next = Columns.optionalInstant(row, 8);
		return new DuePage(schedules, now, (next != null) ? Duration.between(now, next) : null);
	}

	private static DueSchedule dueSchedule(ResultSet row) throws SQLException {
		return new DueSchedule(row.getString(1), row.getString(11), row.getLong(2), Timing.read(row, 3),
				MisfirePolicy.valueOf(row.getString(6)), row.getInt(7), Columns.instant(row, 8), row.getBoolean(9));
	}

	/**
	 * Advance the schedules that nobody has changed or locked since they were read, and
	 * enqueue their jobs, in one transaction.
	 * @return how many jobs that made
	 */
	public int fire(List<Advance> advances, Hints hints) {
		return this.sql.query("""
				SELECT type, rank, run_at, id, tenant, jobs
				FROM pgbroker.fire(?::text[], ?, ?::timestamptz[], ?, ?::text[], ?::timestamptz[], ?::text[])""",
				(row, index) -> {
					Columns.addHint(row, hints);
					return row.getInt(6);
				}, Columns.texts(advances, (advance) -> advance.schedule().name()),
				advances.stream().mapToLong((advance) -> advance.schedule().version()).toArray(),
				Columns.texts(advances, Advance::nextAt), advances.stream().mapToInt(Advance::missed).toArray(),
				Columns.texts(advances, (advance) -> Columns.array(advance.caughtUp())),
				Columns.texts(advances, Advance::regular),
				Columns.texts(advances, (advance) -> advance.schedule().tenant()))
			.stream()
			.mapToInt(Integer::intValue)
			.sum();
	}

	/**
	 * Some of the schedules that were due at one moment of the database's clock.
	 *
	 * @param untilNext from that moment until another is due, if any ever is
	 */
	public record DuePage(List<DueSchedule> schedules, Instant now, @Nullable Duration untilNext) {
	}

	/**
	 * A schedule to advance.
	 *
	 * @param version changes whenever its row does
	 * @param planned whether {@code nextAt} is a firing, rather than where to look on
	 * from
	 */
	public record DueSchedule(String name, String tenant, long version, Timing timing, MisfirePolicy misfire,
			int catchUpLimit, Instant nextAt, boolean planned) {
	}

	/**
	 * What to do about a due schedule.
	 *
	 * @param missed how many firings are left out
	 * @param caughtUp the missed firings to enqueue whatever else runs
	 * @param regular the firing to enqueue if the overlap policy allows
	 */
	public record Advance(DueSchedule schedule, Instant nextAt, int missed, List<Instant> caughtUp,
			@Nullable Instant regular) {
	}

}
