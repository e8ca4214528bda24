package io.pgbroker.internal.execution;

import java.util.List;
import java.util.Optional;

import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.RunId;

/**
 * What a handler reads and notes about its own job: parents, group and steps.
 */
final class WorkflowStore {

	private final Sql sql;

	WorkflowStore(Sql sql) {
		this.sql = sql;
	}

	List<Long> parents(long id) {
		return this.sql.query(
				"SELECT DISTINCT parent_id FROM pgbroker.dependency WHERE child_id = ? ORDER BY parent_id",
				(row, index) -> row.getLong(1), id);
	}

	Optional<Long> group(long id) {
		return this.sql.queryFirst("SELECT group_id FROM pgbroker.group_member WHERE job_id = ?",
				(row, index) -> row.getLong(1), id);
	}

	/**
	 * Return a finished step's result, which has no bytes if it was {@code null}.
	 */
	Optional<byte[]> step(long id, String name, int occurrence) {
		return this.sql.queryFirst(
				"SELECT coalesce(value, '') FROM pgbroker.step WHERE job_id = ? AND name = ? AND occurrence = ?",
				(row, index) -> row.getBytes(1), id, name, occurrence);
	}

	/**
	 * Return whether the run is still current.
	 */
	boolean finishStep(RunId run, String name, int occurrence, byte[] result) {
		return this.sql.queryOne("SELECT pgbroker.finish_step(?, ?, ?, ?, ?)", (row, index) -> row.getBoolean(1),
				run.id(), run.token(), name, occurrence, result);
	}

}
