package io.pgbroker.internal.execution;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

import io.pgbroker.JobStep;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.job.StepKey;
import io.pgbroker.internal.job.StepRecord;
import org.jspecify.annotations.Nullable;

/**
 * Records a run's steps and waits.
 */
final class StepStore {

	private static final String FIND = "SELECT " + StepRecord.COLUMNS + " FROM pgbroker.find_step(?, ?, ?, ?)";

	private final Sql sql;

	StepStore(Sql sql) {
		this.sql = sql;
	}

	Optional<StepRecord> find(long job, StepKey key) {
		return this.sql.queryFirst(FIND, (row, index) -> StepRecord.read(row), job, key.kind().name(), key.name(),
				key.occurrence());
	}

	/**
	 * Return the job of each step that was recorded, which takes a run that is still
	 * current.
	 */
	List<Long> finish(List<Finished> steps, JobStep.State state) {
		return this.sql.query("SELECT pgbroker.finish_steps(?, ?, ?::text[], ?, ?, ?, ?, ?)",
				(row, index) -> row.getLong(1), steps.stream().mapToLong((step) -> step.run().id()).toArray(),
				steps.stream().mapToInt((step) -> step.run().token()).toArray(),
				Columns.texts(steps, (step) -> step.key().name()),
				steps.stream().mapToInt((step) -> step.key().occurrence()).toArray(),
				steps.stream().mapToInt(Finished::number).toArray(),
				steps.stream().mapToLong(Finished::micros).toArray(),
				steps.stream().map(Finished::value).toArray(byte[][]::new), state.name());
	}

	/**
	 * Record a step in its own transaction. It fails unless the run is current.
	 * @param child the job that the step has enqueued, if it is the start of a child
	 */
	void commit(Finished step, @Nullable Long child) {
		this.sql.execute("SELECT pgbroker.commit_step(?, ?, ?, ?, ?, ?, ?, ?::bigint)", step.run().id(),
				step.run().token(), step.key().name(), step.key().occurrence(), step.number(), step.micros(),
				step.value(), child);
	}

	/**
	 * Record that a run has come to a wait, and return how that stands. It fails unless
	 * the run is current.
	 */
	StepRecord reach(RunId run, StepKey key, int number, Wait wait) {
		return this.sql.queryOne(
				"SELECT pgbroker.reach_wait(?, ?, ?, ?, ?, ?, ?::interval, ?::timestamptz, ?::text[]);\n" + FIND,
				(row, index) -> StepRecord.read(row), run.id(), run.token(), key.kind().name(), key.name(),
				key.occurrence(), number, Objects.toString(wait.duration(), null), Objects.toString(wait.until(), null),
				wait.signals().toArray(String[]::new), run.id(), key.kind().name(), key.name(), key.occurrence());
	}

	boolean isBehindAnAncestor(long child) {
		return this.sql.queryOne("SELECT pgbroker.is_behind_an_ancestor(?)", (row, index) -> row.getBoolean(1), child);
	}

	/**
	 * A step whose work is done.
	 *
	 * @param micros how long that took
	 * @param value its result, which has no bytes if it was {@code null}
	 */
	@SuppressWarnings("ArrayRecordComponent")
	record Finished(RunId run, StepKey key, int number, long micros, byte[] value) {
	}

	/**
	 * For how long or until when to wait, and for which signals.
	 */
	record Wait(@Nullable Duration duration, @Nullable Instant until, List<String> signals) {

		static final Wait FOR_A_CHILD = new Wait(null, null, List.of());

	}

}
