package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;

import io.pgbroker.JobPayload;
import io.pgbroker.JobStep;
import io.pgbroker.JobStep.Kind;
import io.pgbroker.JobStep.State;
import io.pgbroker.internal.jdbc.Columns;
import org.jspecify.annotations.Nullable;

/**
 * A recorded step.
 *
 * @param stored has no bytes if the step has no value, and is {@code null} if that was
 * not read
 */
public record StepRecord(int number, Kind kind, String name, int occurrence, State state, @Nullable Instant startedAt,
		@Nullable Instant finishedAt, @Nullable Instant until, @Nullable Long child, @Nullable String signal,
		@Nullable JobPayload stored) {

	/**
	 * The columns that {@link #read} takes.
	 */
	public static final String COLUMNS = "number, kind, name, occurrence, state, started_at, finished_at, until, child_id, signal, value";

	public static StepRecord read(ResultSet row) throws SQLException {
		byte[] value = row.getBytes(11);
		return new StepRecord(row.getInt(1), Kind.valueOf(row.getString(2)), row.getString(3), row.getInt(4),
				State.valueOf(row.getString(5)), Columns.optionalInstant(row, 6), Columns.optionalInstant(row, 7),
				Columns.optionalInstant(row, 8), row.getObject(9, Long.class), row.getString(10),
				(value != null) ? new JobPayload(value) : null);
	}

	public StepKey key() {
		return new StepKey(this.kind, this.name, this.occurrence);
	}

	/**
	 * Return it as callers get it.
	 */
	public JobStep shown() {
		return new JobStepRecord(this.number, this.kind, this.name, this.occurrence, this.state, this.startedAt,
				this.finishedAt, this.until, this.child, this.signal,
				(this.stored != null && this.stored.bytes().length > 0) ? this.stored : null);
	}

	record JobStepRecord(int number, Kind kind, String name, int occurrence, State state, @Nullable Instant startedAt,
			@Nullable Instant finishedAt, @Nullable Instant until, @Nullable Long child, @Nullable String signal,
			@Nullable JobPayload result) implements JobStep {
	}

}
