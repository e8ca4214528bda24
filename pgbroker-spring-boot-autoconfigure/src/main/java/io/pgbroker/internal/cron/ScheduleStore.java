package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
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

	boolean pause(String name) {
		return !this.sql
			.query("UPDATE pgbroker.schedule SET paused = true WHERE tenant = ? AND name = ? RETURNING name",
					(row, index) -> index, tenant(), name)
			.isEmpty();
	}

	boolean resume(String name) {
		return !this.sql.query("""
				UPDATE pgbroker.schedule s
				SET paused = false, planned = planned AND NOT (paused AND cron IS NOT NULL),
				    next_at = CASE WHEN paused THEN pgbroker.resumed_at(s, pgbroker.now()) ELSE next_at END
				WHERE tenant = ? AND name = ? RETURNING name""", (row, index) -> index, tenant(), name).isEmpty();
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
					boolean created = !row.getString("kind").equals("UNCHANGED");
					if (created) {
						hints.add(row);
						hints.add(Hints.Event.SCHEDULE_CHANGED);
					}
					return new EnqueuedJob(row.getLong("id"), created);
				}, name, tenant());
	}

	Optional<Row> find(String name) {
		return select(name, true, 1).stream().filter((row) -> row.name().equals(name)).findFirst();
	}

	List<Row> list(String after, int limit) {
		return select(after, false, limit);
	}

	private List<Row> select(String from, boolean inclusive, int limit) {
		return this.sql.query(
				"""
						SELECT name, type, payload, misfire, overlap, declaration IS NOT NULL AS declared, paused,
						       declaration IS NOT NULL AND name NOT IN (SELECT name FROM pgbroker.live_declarations()) AS undeclared,
						       missed, overlapped, tenant, cron, zone, rate_millis, delay_millis, starts_at, ends_at,
						       next_at, planned, last_at, unfinished_id, finished_at, pgbroker.now() AS found_at
						FROM pgbroker.schedule s, pgbroker.last_job(s)
						WHERE tenant = ? AND name >= ? AND (? OR name <> ?) ORDER BY name LIMIT ?""",
				(row, index) -> row(row), tenant(), from, inclusive, from, limit);
	}

	private String tenant() {
		return Objects.requireNonNullElse(this.sql.scope(), "");
	}

	private static Row row(ResultSet row) throws SQLException {
		return new Row(row.getString("name"), Standing.read(row), row.getString("type"),
				new JobPayload(row.getBytes("payload")), MisfirePolicy.valueOf(row.getString("misfire")),
				OverlapPolicy.valueOf(row.getString("overlap")), row.getBoolean("declared"), row.getBoolean("paused"),
				row.getBoolean("undeclared"), row.getLong("missed"), row.getLong("overlapped"),
				Columns.tenant(row, row.findColumn("tenant")));
	}

	/**
	 * A stored schedule.
	 */
	record Row(String name, Standing standing, String type, JobPayload payload, MisfirePolicy misfire,
			OverlapPolicy overlap, boolean declared, boolean paused, boolean undeclared, long missed, long overlapped,
			@Nullable String tenant) {
	}

}
