package io.pgbroker.internal.execution;

import java.util.List;
import java.util.Optional;

import io.pgbroker.internal.jdbc.Sql;

/**
 * What a handler reads about its own job's parents and group.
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

}
