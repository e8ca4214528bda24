package io.pgbroker.store;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import io.pgbroker.JobDetails.Progress;
import io.pgbroker.JobDetails.WaitReason;

/**
 * What there is to say about one job besides its row, and the progress that handlers
 * report.
 */
public final class InspectionStore {

	private final Sql sql;

	public InspectionStore(Sql sql) {
		this.sql = sql;
	}

	public Optional<WaitReason> waitReason(long id) {
		return this.sql.queryFirst("SELECT kind, description FROM pgbroker.wait_reason(?)",
				(row, index) -> new WaitReason(WaitReason.Kind.valueOf(row.getString(1)), row.getString(2)), id);
	}

	public Optional<String> node(long id) {
		return this.sql.queryFirst("""
				SELECT name FROM pgbroker.node n JOIN pgbroker.lease ON node_id = n.id, pgbroker.job j
				WHERE j.id = ? AND tokens[array_position(job_ids, j.id)] = token""", (row, index) -> row.getString(1),
				id);
	}

	public List<Edge> relatives(long id) {
		return this.sql.query("SELECT parent, child, depth FROM pgbroker.relatives(?)",
				(row, index) -> new Edge(row.getLong(1), row.getLong(2), row.getInt(3)), id);
	}

	public Optional<Progress> progress(long id) {
		return this.sql.queryFirst(
				"SELECT done, total, note FROM pgbroker.progress p JOIN pgbroker.job j ON (j.id, j.token) = (job_id, p.token) WHERE job_id = ?",
				(row, index) -> new Progress(row.getLong(1), row.getLong(2), row.getString(3)), id);
	}

	public void report(Map<Run, Progress> reports) {
		List<Map.Entry<Run, Progress>> rows = List.copyOf(reports.entrySet());
		this.sql.execute(
				"""
						INSERT INTO pgbroker.progress
						SELECT run.*, j.tenant
						FROM unnest(?::bigint[], ?::bigint[], ?::bigint[], ?::integer[], ?::text[]) AS run (id, done, total, token, note),
						    LATERAL (SELECT tenant FROM pgbroker.job WHERE (id, token) = (run.id, run.token) LIMIT 1) j
						ON CONFLICT (job_id) DO UPDATE
						SET (done, total, token, note) = (excluded.done, excluded.total, excluded.token, excluded.note)""",
				Columns.texts(rows, (row) -> row.getKey().id()), Columns.texts(rows, (row) -> row.getValue().done()),
				Columns.texts(rows, (row) -> row.getValue().total()),
				Columns.texts(rows, (row) -> row.getKey().token()),
				Columns.texts(rows, (row) -> RunError.storable(row.getValue().note(), 1_000)));
	}

	/**
	 * A dependency, whose child may be a group.
	 */
	public record Edge(long parent, long child, int depth) {
	}

}
