package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;

import io.pgbroker.Job;
import io.pgbroker.JobPayload;
import io.pgbroker.JobState;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;

/**
 * Finds, cancels and retries jobs. Each change adds to the given hints, which are to be
 * published once it has committed.
 */
public final class JobStore {

	private final Sql sql;

	public JobStore(Sql sql) {
		this.sql = sql;
	}

	public Optional<Job> find(long id) {
		return this.sql.queryFirst(
				"""
						SELECT id, type, state, attempt, priority, key, headers, payload, enqueued_at, run_at, finished_at, errors, tenant
						FROM pgbroker.find(?, ?)""",
				(row, index) -> job(row), id, this.sql.scope());
	}

	private static Job job(ResultSet row) throws SQLException {
		return new JobRecord(row.getLong(1), row.getString(2), JobState.valueOf(row.getString(3)), row.getInt(4),
				row.getInt(5), row.getString(6), Columns.headers(row.getString(7)), new JobPayload(row.getBytes(8)),
				Columns.instant(row, 9), Columns.instant(row, 10), Columns.optionalInstant(row, 11),
				StoredError.read(row.getString(12)), Columns.tenant(row, 13));
	}

	public Optional<JobState> state(long id) {
		return this.sql.queryFirst("SELECT state FROM pgbroker.find(?, ?)",
				(row, index) -> JobState.valueOf(row.getString(1)), id, this.sql.scope());
	}

	public Optional<byte[]> result(long id) {
		return this.sql.queryFirst(
				"SELECT value FROM pgbroker.result WHERE job_id = ? AND tenant = coalesce(?, tenant)",
				(row, index) -> row.getBytes(1), id, this.sql.scope());
	}

	public boolean cancel(long id, Hints hints) {
		Optional<Boolean> wasRunning = this.sql.queryOne("SELECT pgbroker.cancel(?, ?)",
				(row, index) -> Optional.ofNullable(row.getObject(1, Boolean.class)), id, this.sql.scope());
		if (wasRunning.isPresent()) {
			hints.add(Hints.Event.RECHECK);
		}
		if (wasRunning.orElse(false)) {
			hints.add(Hints.Event.RUNNING_JOB_CANCELLED);
		}
		return wasRunning.isPresent();
	}

	public boolean retry(long id, Hints hints) {
		Optional<Instant> due = this.sql.queryOne("SELECT pgbroker.retry(?, ?)",
				(row, index) -> Optional.ofNullable(Columns.optionalInstant(row, 1)), id, this.sql.scope());
		if (due.isPresent()) {
			hints.addScheduled(due.get());
			hints.add(Hints.Event.RECHECK);
		}
		return due.isPresent();
	}

}
