package io.pgbroker.internal.workflow;

import java.util.Optional;

import io.pgbroker.JobGroup;
import io.pgbroker.internal.enqueue.NewJob;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

/**
 * Opens, ends and counts run groups.
 */
public final class GroupStore {

	private final Sql sql;

	public GroupStore(Sql sql) {
		this.sql = sql;
	}

	public long open(String name, String tenant, @Nullable NewJob onSuccess, @Nullable NewJob onCompletion) {
		return this.sql.queryOne("SELECT pgbroker.open_group(?, ?, ?::jsonb, ?::jsonb)", (row, index) -> row.getLong(1),
				name, tenant, template(onSuccess), template(onCompletion));
	}

	private static @Nullable String template(@Nullable NewJob callback) {
		return (callback != null) ? callback.template().toString() : null;
	}

	public boolean seal(long id, Hints hints) {
		hints.add(Hints.Event.RECHECK);
		return this.sql.queryOne("SELECT pgbroker.seal_group(?, ?)", (row, index) -> row.getBoolean(1), id,
				this.sql.scope());
	}

	public boolean cancel(long id, Hints hints) {
		hints.add(Hints.Event.RECHECK);
		hints.add(Hints.Event.RUNNING_JOB_CANCELLED);
		return this.sql.queryOne("SELECT pgbroker.cancel_group(?, ?)", (row, index) -> row.getBoolean(1), id,
				this.sql.scope());
	}

	public long retryFailed(long id, Hints hints) {
		return this.sql.queryOne("SELECT retried, first_due FROM pgbroker.retry_group(?, ?)", (row, index) -> {
			hints.addScheduled(Columns.optionalInstant(row, 2));
			return row.getLong(1);
		}, id, this.sql.scope());
	}

	public Optional<JobGroup> find(long id) {
		return this.sql.queryFirst(
				"SELECT name, sealed, completed_at, unfinished, succeeded, failed, cancelled, tenant FROM pgbroker.find_group(?, ?)",
				(row, index) -> new JobGroupRecord(id, row.getString(1), row.getBoolean(2),
						Columns.optionalInstant(row, 3), row.getLong(4), row.getLong(5), row.getLong(6), row.getLong(7),
						Columns.tenant(row, 8)),
				id, this.sql.scope());
	}

}
