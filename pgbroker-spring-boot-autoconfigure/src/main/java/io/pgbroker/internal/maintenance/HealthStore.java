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

	public List<String> unhandledTypes() {
		return this.sql.query("SELECT pgbroker.unhandled_types()", (row, index) -> row.getString(1));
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
	 * Return how overdue the most overdue schedule is.
	 */
	public Duration cronLag() {
		return this.sql.queryOne(
				"SELECT date_part('epoch', pgbroker.now() - min(next_at)) FROM pgbroker.schedule WHERE NOT paused AND NOT dormant",
				(row, index) -> Columns.seconds(row, 1));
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

}
