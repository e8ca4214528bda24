package io.pgbroker.internal.admin;

import java.util.List;
import java.util.Optional;

import io.pgbroker.JobDetails.Signal;
import io.pgbroker.JobDetails.WaitReason;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;

/**
 * What there is to say about one job besides its row.
 */
final class InspectionStore {

	private final Sql sql;

	InspectionStore(Sql sql) {
		this.sql = sql;
	}

	Optional<WaitReason> waitReason(long id) {
		return this.sql.queryFirst("SELECT kind, description FROM pgbroker.wait_reason(?)",
				(row, index) -> new JobDetailsRecord.WaitReasonRecord(WaitReason.Kind.valueOf(row.getString(1)),
						row.getString(2)),
				id);
	}

	Optional<String> node(long id) {
		return this.sql.queryFirst(
				"SELECT name FROM pgbroker.running_job job JOIN pgbroker.node ON node.id = node_id WHERE job.id = ?",
				(row, index) -> row.getString(1), id);
	}

	List<Edge> relatives(long id) {
		return this.sql.query("SELECT parent, child, depth FROM pgbroker.relatives(?)",
				(row, index) -> new Edge(row.getLong(1), row.getLong(2), row.getInt(3)), id);
	}

	List<Signal> signals(long id, int limit) {
		return this.sql.query("SELECT name, sent_at, read_at FROM pgbroker.signals_of(?, ?)",
				(row, index) -> new JobDetailsRecord.SignalRecord(row.getString(1), Columns.instant(row, 2),
						Columns.optionalInstant(row, 3)),
				id, limit);
	}

	/**
	 * A dependency, whose child may be a group.
	 */
	record Edge(long parent, long child, int depth) {
	}

}
