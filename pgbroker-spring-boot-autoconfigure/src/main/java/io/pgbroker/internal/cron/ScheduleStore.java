package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobPayload;
import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

/**
 * Stores, changes and reads schedules.
 */
final class ScheduleStore {

	private final Sql sql;

	ScheduleStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Return whether it was stored, which it never is over a declared one.
	 */
	boolean put(NewSchedule schedule, boolean replace) {
		return this.sql.queryOne("SELECT pgbroker.put_schedule(?::jsonb, NULL, ?)", (row, index) -> row.getBoolean(1),
				schedule.definition(), replace);
	}

	/**
	 * Register definitions, and return the ids by which a node declares them.
	 */
	List<Long> declare(List<NewSchedule> schedules) {
		return this.sql.query("SELECT pgbroker.declare_schedules(?::jsonb[])", (row, index) -> row.getLong(1),
				(Object) Columns.texts(schedules, NewSchedule::definition));
	}

	boolean setPaused(String name, boolean paused) {
		return !this.sql.query("""
				UPDATE pgbroker.schedule
				SET paused = ?, planned = planned AND NOT paused,
				    next_at = CASE WHEN paused THEN pgbroker.now() ELSE next_at END
				WHERE tenant = ? AND name = ? RETURNING name""", (row, index) -> index, paused, tenant(), name)
			.isEmpty();
	}

	/**
	 * Return whether it was deleted, which a declared one is not.
	 */
	boolean delete(String name) {
		return !this.sql
			.query("""
					DELETE FROM pgbroker.schedule
					WHERE tenant = ? AND name = ? AND (declaration IS NULL OR NOT pgbroker.is_declared(name)) RETURNING name""",
					(row, index) -> index, tenant(), name)
			.isEmpty();
	}

	Optional<EnqueuedJob> trigger(String name, Hints hints) {
		return this.sql.queryFirst("SELECT kind, type, tenant, rank, run_at, id FROM pgbroker.trigger_schedule(?, ?)",
				(row, index) -> {
					hints.add(row);
					return new EnqueuedJob(row.getLong("id"), true);
				}, name, tenant());
	}

	Optional<Row> find(String name) {
		return select(name, true, 1).stream().filter((row) -> row.name().equals(name)).findFirst();
	}

	List<Row> list(String after, int limit) {
		return select(after, false, limit);
	}

	private List<Row> select(String from, boolean inclusive, int limit) {
		return this.sql.query("""
				SELECT name, cron, zone, rate_millis, type, payload, misfire, overlap, declaration IS NOT NULL, paused,
				       declaration IS NOT NULL AND name NOT IN (SELECT name FROM pgbroker.live_declarations()),
				       next_at, last_at, missed, overlapped, planned, tenant
				FROM pgbroker.schedule WHERE tenant = ? AND name >= ? AND (? OR name <> ?) ORDER BY name LIMIT ?""",
				(row, index) -> row(row), tenant(), from, inclusive, from, limit);
	}

	private String tenant() {
		return Objects.requireNonNullElse(this.sql.scope(), "");
	}

	private static Row row(ResultSet row) throws SQLException {
		return new Row(row.getString(1), Timing.read(row, 2), row.getString(5), new JobPayload(row.getBytes(6)),
				MisfirePolicy.valueOf(row.getString(7)), OverlapPolicy.valueOf(row.getString(8)), row.getBoolean(9),
				row.getBoolean(10), row.getBoolean(11), Columns.instant(row, 12), Columns.optionalInstant(row, 13),
				row.getLong(14), row.getLong(15), row.getBoolean(16), Columns.tenant(row, 17));
	}

	/**
	 * A stored schedule.
	 */
	record Row(String name, Timing timing, String type, JobPayload payload, MisfirePolicy misfire,
			OverlapPolicy overlap, boolean declared, boolean paused, boolean undeclared, Instant nextAt,
			@Nullable Instant lastAt, long missed, long overlapped, boolean planned, @Nullable String tenant) {
	}

}
