package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import io.pgbroker.JobNode;
import io.pgbroker.internal.cluster.StoredQueue;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;

/**
 * What the database can say about the cluster's health.
 */
public final class HealthStore {

	private final Sql sql;

	public HealthStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Describe the work that cannot get on, in words that stay the same while it lasts.
	 */
	public List<String> problems() {
		return Stream.of(unhandledTypes(), failingRecheck(), unprunedHistory()).flatMap(Optional::stream).toList();
	}

	private Optional<String> unhandledTypes() {
		List<String> types = this.sql.query("SELECT pgbroker.unhandled_types()", (row, index) -> row.getString(1));
		return types.isEmpty() ? Optional.empty()
				: Optional.of("Jobs of these types are waiting, and have no handler on any live node: " + types);
	}

	private Optional<String> failingRecheck() {
		return this.sql.queryFirst("SELECT subject, error FROM pgbroker.failing_recheck()",
				(row, index) -> "Resolving the dependencies of job or group " + row.getLong(1) + " keeps failing: "
						+ row.getString(2));
	}

	private Optional<String> unprunedHistory() {
		return this.sql.queryFirst(
				"""
						SELECT closed_at FROM pgbroker.history_partition
						WHERE closed_at + (SELECT max(retention) FROM pgbroker.retention_request) + interval '10 minutes' < pgbroker.now()
						  AND deleted_to IS NULL
						ORDER BY closed_at LIMIT 1""",
				(row, index) -> "History is not being pruned: jobs that ended before " + Columns.instant(row, 1)
						+ " are past their retention. They stay while a dependency on one of them is unresolved.");
	}

	public int schemaVersion() {
		return this.sql.queryOne("SELECT max(version) FROM pgbroker.schema_version", (row, index) -> row.getInt(1));
	}

	public List<JobNode> nodes() {
		return this.sql.query(
				"SELECT name, connected_at, date_part('epoch', pgbroker.now() - renewed_at), queues FROM pgbroker.node ORDER BY name, id",
				(row, index) -> new JobNodeRecord(row.getString(1), Columns.instant(row, 2), Columns.seconds(row, 3),
						queues(row.getString(4))));
	}

	private static List<JobNode.Queue> queues(String json) {
		return Stream
			.of(Columns.JSON.readValue(json, StoredQueue[].class)).<JobNode
					.Queue>map(
							(queue) -> new JobNodeRecord.QueueRecord(queue.name(), queue.concurrency(), queue.running(),
									queue.types()))
			.toList();
	}

	/**
	 * Return how late schedules are, for either reason.
	 */
	public Duration cronLag() {
		return scheduleDelays().longest();
	}

	public ScheduleDelays scheduleDelays() {
		return this.sql.queryOne(
				"""
						SELECT date_part('epoch', clock - (SELECT min(next_at) FROM pgbroker.schedule WHERE NOT paused AND NOT dormant AND (next_at > ends_at) IS NOT TRUE)),
						       CASE WHEN fired > clock AND EXISTS (
						                SELECT FROM pgbroker.schedule WHERE NOT paused AND NOT dormant AND (next_at > ends_at) IS NOT TRUE AND cron IS NOT NULL)
						            THEN date_part('epoch', fired - clock) END
						FROM pgbroker.now() AS clock, (SELECT max(at) AS fired FROM pgbroker.firing) latest""",
				(row, index) -> new ScheduleDelays(Columns.seconds(row, 1), Columns.seconds(row, 2)));
	}

	/**
	 * Describe the session that has kept vacuum from cleaning up for longest, if that is
	 * minutes. Another role's start is hidden, so the transactions since stand in for it.
	 */
	public Optional<String> oldTransaction() {
		return this.sql.queryFirst(
				"""
						SELECT format('Session %s (%s) has had a transaction open %s, which keeps vacuum from cleaning the queue tables.',
						              pid, coalesce(nullif(application_name, ''), usename),
						              coalesce('for ' || date_trunc('second', pgbroker.now() - xact_start), 'while a million others ran'))
						FROM pg_catalog.pg_stat_activity
						WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL
						  AND coalesce(backend_xmin, backend_xid) IS NOT NULL
						  AND coalesce(xact_start < pgbroker.now() - interval '5 minutes', age(coalesce(backend_xmin, backend_xid)) > 1000000)
						ORDER BY age(coalesce(backend_xmin, backend_xid)) DESC, xact_start LIMIT 1""",
				(row, index) -> row.getString(1));
	}

	/**
	 * Why schedules are late.
	 *
	 * @param overdue how long the most overdue one has been due
	 * @param clockBehind how far the clock is behind the latest firing, if a cron
	 * schedule has to wait for it
	 */
	public record ScheduleDelays(Duration overdue, Duration clockBehind) {

		public Duration longest() {
			return (this.overdue.compareTo(this.clockBehind) > 0) ? this.overdue : this.clockBehind;
		}

	}

}
