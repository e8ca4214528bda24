package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.RunId;
import org.jspecify.annotations.Nullable;

/**
 * What a worker reads and writes before it calls a handler.
 */
final class StartStore {

	private final Sql sql;

	StartStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Return the payloads of those of these jobs that are still live, by id.
	 */
	Map<Long, byte[]> payloads(List<RunId> runs) {
		return this.sql
			.query("SELECT id, payload FROM unnest(?) AS id, pgbroker.payload(id) WHERE payload IS NOT NULL",
					(row, index) -> Map.entry(row.getLong(1), row.getBytes(2)), (Object) RunIds.ids(runs))
			.stream()
			.collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
	}

	/**
	 * Whether none of these runs has lost its job since the claim.
	 */
	boolean areAllOpen(List<RunId> runs) {
		return new RunStore(this.sql).stillOpen(runs).size() == runs.size();
	}

	/**
	 * Note that these runs start, so that their rate limit does not get them back.
	 * @return whether all of them may
	 */
	boolean spendPermits(List<RunId> runs) {
		return this.sql.queryOne("SELECT pgbroker.spend_permits(?, ?)", (row, index) -> row.getBoolean(1),
				RunIds.ids(runs), RunIds.tokens(runs));
	}

	/**
	 * Note that a job which may have killed nodes is starting.
	 * @param crashDelay the wait if this node dies too, or {@code null} to fail it then
	 * @return whether the run is still current
	 */
	boolean startSuspect(RunId run, @Nullable Duration crashDelay, @Nullable String onFailure) {
		return this.sql.queryOne("SELECT pgbroker.start_suspect(?, ?, ?::interval, ?)",
				(row, index) -> row.getBoolean(1), run.id(), run.token(), Objects.toString(crashDelay, null),
				onFailure);
	}

	/**
	 * Whether a live node that joined after the given one could get the type's next job.
	 */
	boolean hasNewerWorker(UUID node, String type, String queue) {
		return this.sql.queryOne("""
				SELECT EXISTS (
				    SELECT FROM pgbroker.node me, pgbroker.node other
				    WHERE me.id = ? AND other.connected_at > me.connected_at
				      AND other.renewed_at + other.lease > pgbroker.now()
				      AND ? = ANY (other.types)
				      AND NOT EXISTS (SELECT FROM pgbroker.queue_owner WHERE (queue, node_id) = (?, me.id)))""",
				(row, index) -> row.getBoolean(1), node, type, queue);
	}

	/**
	 * Return the fields of a type's payload that are read by nodes whose classes for it
	 * joined the cluster after the given node's. Those with a late heartbeat count too,
	 * as all have one after an outage.
	 */
	Set<String> fieldsOfNewerWorkers(UUID node, String type) {
		return Set.copyOf(this.sql.query("""
				WITH worker AS MATERIALIZED (
				    SELECT id, payload_fields -> ?::text AS fields FROM pgbroker.node WHERE ? = ANY (types)
				)
				SELECT DISTINCT jsonb_array_elements_text(other.fields -> 'names')
				FROM worker me, worker other
				WHERE me.id = ? AND other.fields -> 'generation' > me.fields -> 'generation'
				  AND other.fields -> 'fingerprint' <> me.fields -> 'fingerprint'""", (row, index) -> row.getString(1),
				type, type, node));
	}

}
