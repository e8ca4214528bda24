package io.pgbroker.internal.cluster;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

import io.pgbroker.internal.cluster.Backends.Sighting;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import org.jspecify.annotations.Nullable;

/**
 * What a node does on its own session.
 */
public final class NodeStore {

	private final Sql sql;

	private final UUID node;

	NodeStore(Sql sql, UUID node) {
		this.sql = sql;
		this.node = node;
	}

	/**
	 * Send a heartbeat.
	 */
	Heartbeat renew(boolean newSession, String name, Duration lease, List<HandledType> types,
			Collection<Long> declarations, List<StoredQueue> queues, int schemaVersion) {
		return this.sql.queryOne(
				"""
						SELECT pgbroker.renew(?, ?, ?, ?::interval, ?::text[], ?, ?, ?::jsonb, ?::jsonb, ?::jsonb, ?), pgbroker.now(),
						       EXISTS (SELECT FROM pgbroker.node WHERE id = ? AND payload_fields IS NOT NULL)""",
				(row, index) -> new Heartbeat(row.getBoolean(1), Columns.instant(row, 2), row.getBoolean(3)), this.node,
				newSession, name, lease.toString(), types.stream().map(HandledType::name).toArray(String[]::new),
				types.stream().mapToInt(HandledType::width).toArray(), declarations.toArray(Long[]::new), limits(types),
				aliases(types), Columns.JSON.writeValueAsString(queues), schemaVersion, this.node);
	}

	/**
	 * Return these fields with a generation for each type. Classes that another node
	 * already has keep theirs, so an old release that restarts does not pass for a new
	 * one.
	 */
	String withGenerations(String fieldsByType) {
		return this.sql.queryOne(
				"""
						WITH known AS MATERIALIZED (
						    SELECT key, value -> 'fingerprint' AS fingerprint, (value ->> 'generation')::bigint AS generation
						    FROM pgbroker.node, jsonb_each(payload_fields)
						), mine AS (
						    SELECT key, value || jsonb_build_object('generation', coalesce(
						        min(generation) FILTER (WHERE fingerprint = value -> 'fingerprint'), max(generation) + 1, 1)) AS value
						    FROM jsonb_each(?::jsonb) LEFT JOIN known USING (key) GROUP BY key, value
						)
						SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM mine""",
				(row, index) -> row.getString(1), fieldsByType);
	}

	/**
	 * Tell the other nodes which fields this one reads.
	 * @param fields from {@link #withGenerations}
	 */
	void publish(String fields) {
		this.sql.execute("UPDATE pgbroker.node SET payload_fields = ?::jsonb WHERE id = ? RETURNING id", fields,
				this.node);
	}

	private static String limits(List<HandledType> types) {
		return Columns.JSON.writeValueAsString(types.stream()
			.filter((type) -> !type.limits().isNone())
			.collect(Collectors.toMap(HandledType::name, (type) -> type.limits().json())));
	}

	private static String aliases(List<HandledType> types) {
		return Columns.JSON.writeValueAsString(types.stream()
			.filter((type) -> !type.aliases().isEmpty())
			.collect(Collectors.toMap(HandledType::name, HandledType::aliases)));
	}

	/**
	 * Return when the server process behind the given SQL started, if it has this id.
	 */
	static @Nullable OffsetDateTime backendStart(Sql sql, int pid) {
		return sql
			.queryOne(
					"""
							SELECT (SELECT backend_start FROM pg_catalog.pg_stat_get_activity(?) WHERE pid = pg_catalog.pg_backend_pid()),
							       pg_catalog.pg_stat_clear_snapshot()""",
					(row, index) -> Optional.ofNullable(row.getObject(1, OffsetDateTime.class)), pid)
			.orElse(null);
	}

	/**
	 * Return the process ids that are now on record.
	 */
	Set<Integer> recordBackends(List<Sighting> sightings) {
		Duration oldest = sightings.stream().map(Sighting::openFor).max(Duration::compareTo).orElse(Duration.ZERO);
		return Set.copyOf(this.sql.query(
				"SELECT pgbroker.record_backends(?, ?::integer[], ?::timestamptz[], ?::boolean[], ?::interval)",
				(row, index) -> row.getInt(1), this.node, Columns.texts(sightings, (seen) -> seen.backend().pid),
				Columns.texts(sightings, (seen) -> seen.backend().startedAt), Columns.texts(sightings, Sighting::lost),
				oldest.toString()));
	}

	boolean exists() {
		return !this.sql.query("SELECT FROM pgbroker.node WHERE id = ?", (row, index) -> index, this.node).isEmpty();
	}

	/**
	 * Take the session lock whose release tells others that this node is gone.
	 */
	void attach() {
		this.sql.execute("SELECT pgbroker.attach(?)", this.node);
	}

	public boolean ownQueue(String queue) {
		return this.sql.queryOne("SELECT pgbroker.own_queue(?, ?)", (row, index) -> row.getBoolean(1), this.node,
				queue);
	}

	/**
	 * Give up an exclusive queue.
	 * @param locked whether this session holds its lock
	 */
	public void releaseQueue(String queue, boolean locked) {
		this.sql.execute("SELECT pgbroker.release_queue(?, ?, ?)", this.node, queue, locked);
	}

	void leave() {
		// It may have been taken for dead, and have come back.
		this.sql.execute("""
				DELETE FROM pgbroker.node WHERE id = ?;
				DELETE FROM pgbroker.lost_node WHERE id = ?""", this.node, this.node);
	}

	/**
	 * The answer to a heartbeat.
	 *
	 * @param rescueDue whether a rescue may have anything to do
	 * @param at the database's time
	 * @param hasPayloadFields false if the node's row is new, as it is again after the
	 * node was taken for dead
	 */
	record Heartbeat(boolean rescueDue, Instant at, boolean hasPayloadFields) {
	}

}
