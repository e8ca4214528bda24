package io.pgbroker.store;

import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.pgbroker.JobGroup;

/**
 * Opens, ends and counts run groups.
 */
public final class GroupStore {

	private final Sql sql;

	public GroupStore(Sql sql) {
		this.sql = sql;
	}

	public long open(String name, @Nullable NewJob onSuccess, @Nullable NewJob onCompletion) {
		return this.sql.queryOne("""
				INSERT INTO pgbroker.job_group (id, name, on_success, on_completion)
				VALUES (nextval('pgbroker.job_id'), ?, nullif(?, '')::jsonb, nullif(?, '')::jsonb) RETURNING id""",
				(row, index) -> row.getLong(1), name, template(onSuccess), template(onCompletion));
	}

	private static String template(@Nullable NewJob callback) {
		return (callback != null) ? callback.template().toString() : "";
	}

	public boolean seal(long id, boolean cancel, Hints hints) {
		hints.add(Hints.Event.RECHECK);
		if (cancel) {
			hints.add(Hints.Event.RUNNING_JOB_CANCELLED);
		}
		return this.sql.queryOne("SELECT pgbroker.seal_group(?, ?)", (row, index) -> row.getBoolean(1), id, cancel);
	}

	public long retryFailed(long id, Hints hints) {
		return this.sql.queryOne("SELECT retried, first_due FROM pgbroker.retry_group(?)", (row, index) -> {
			hints.addScheduled(Columns.optionalInstant(row, 2));
			return row.getLong(1);
		}, id);
	}

	public Optional<JobGroup> find(long id) {
		return this.sql.query(
				"SELECT name, sealed, completed_at, unfinished, succeeded, failed, cancelled FROM pgbroker.find_group(?)",
				(row, index) -> new JobGroup(id, row.getString(1), row.getBoolean(2), Columns.optionalInstant(row, 3),
						row.getLong(4), row.getLong(5), row.getLong(6), row.getLong(7)),
				id)
			.stream()
			.findFirst();
	}

}
