package io.pgbroker.internal.execution;

import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.job.RunError;
import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.job.StepKey;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

import org.springframework.jdbc.core.RowMapper;

/**
 * Records how runs end, as outcomes and receipts. A run that is no longer current is
 * ignored, and one whose job another transaction has locked is skipped;
 * {@link #stillOpen} tells the two apart.
 */
final class RunStore {

	private final Sql sql;

	RunStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Complete these runs in their handler's transaction. It fails unless all are
	 * current.
	 */
	void writeReceipts(List<RunId> runs, byte @Nullable [] result, RunTime time) {
		if (runs.size() == 1) {
			this.sql.execute("SELECT pgbroker.write_receipt(?, ?, ?::bytea, ?, ?)", runs.get(0).id(),
					runs.get(0).token(), result, time.millisTaken(), RunTime.number(time.node()));
		}
		else {
			this.sql.execute(
					"SELECT count(pgbroker.write_receipt(id, token, ?::bytea, ?, ?)) FROM unnest(?, ?) AS run (id, token)",
					result, time.millisTaken(), RunTime.number(time.node()), RunIds.ids(runs), RunIds.tokens(runs));
		}
	}

	/**
	 * Return how many successes were recorded.
	 * @param runs this node's, in ascending order
	 */
	int succeed(List<RunId> runs, List<Outcome> outcomes, List<RunTime> times, Hints hints) {
		boolean hasResults = outcomes.stream().anyMatch((outcome) -> outcome.result() != null);
		long now = System.nanoTime();
		return this.sql.queryOne("SELECT recorded, recheck FROM pgbroker.succeed(?, ?, ?::bytea[], ?, ?, ?)",
				recorded(hints), RunIds.ids(runs), RunIds.tokens(runs),
				hasResults ? outcomes.stream().map(Outcome::result).toArray(byte[][]::new) : null,
				times.stream().mapToInt((time) -> time.millisAgo(now)).toArray(),
				times.stream().mapToInt(RunTime::millisTaken).toArray(), RunTime.number(times.get(0).node()));
	}

	/**
	 * Move those of these jobs to history that have a receipt, and return how many.
	 */
	int redeem(List<RunId> runs, Hints hints) {
		return this.sql.queryOne("SELECT recorded, recheck FROM pgbroker.redeem_receipts(?)", recorded(hints),
				(Object) RunIds.ids(runs));
	}

	boolean hasReceipt(RunId run) {
		return this.sql.queryFirst("SELECT true FROM pgbroker.receipt WHERE job_id = ?", (row, index) -> true, run.id())
			.isPresent();
	}

	private static RowMapper<Integer> recorded(Hints hints) {
		return (row, index) -> {
			if (row.getBoolean(2)) {
				hints.add(Hints.Event.RECHECK);
			}
			return row.getInt(1);
		};
	}

	/**
	 * Record any outcomes but success, and return how many were recorded.
	 */
	int requeue(List<RunId> runs, List<Outcome> outcomes, List<@Nullable RunTime> times, Hints hints) {
		@Nullable String[] errors = new String[runs.size()];
		int[] millisAgo = new int[runs.size()];
		UUID node = null;
		long now = System.nanoTime();
		for (int i = 0; i < errors.length; i++) {
			RunError error = outcomes.get(i).error();
			RunTime time = times.get(i);
			if (error != null && time != null) {
				errors[i] = Columns.JSON.<ObjectNode>valueToTree(error).put("millis", time.millisTaken()).toString();
				millisAgo[i] = time.millisAgo(now);
				node = time.node();
			}
		}
		return this.sql.queryOne(
				"""
						SELECT recorded, first_due, other_work
						FROM pgbroker.requeue(?, ?, ?::text[], ?::interval[], ?::jsonb[], ?::text[], ?::boolean[], false, ?, ?::uuid)""",
				(row, index) -> {
					hints.addScheduled(Columns.optionalInstant(row, 2));
					if (row.getBoolean(3)) {
						hints.add(Hints.Event.POLL);
					}
					return row.getInt(1);
				}, RunIds.ids(runs), RunIds.tokens(runs), Columns.texts(outcomes, Outcome::kind),
				Columns.texts(outcomes, Outcome::delay), errors, Columns.texts(outcomes, Outcome::onFailure),
				Columns.texts(outcomes, (outcome) -> outcome.chosenBy() == Outcome.Wait.HANDLER_FOR_THE_KEY), millisAgo,
				node);
	}

	/**
	 * Have jobs wait for the steps that ended their runs, and return how many were
	 * recorded.
	 */
	int park(List<RunId> runs, List<Outcome> outcomes, Hints hints) {
		List<StepKey> steps = outcomes.stream().map((outcome) -> Objects.requireNonNull(outcome.waitsAt())).toList();
		return this.sql.queryOne(
				"SELECT recorded, recheck, first_due FROM pgbroker.park(?, ?, ?::text[], ?::text[], ?)",
				(row, index) -> {
					hints.addScheduled(Columns.optionalInstant(row, 3));
					return recorded(hints).mapRow(row, index);
				}, RunIds.ids(runs), RunIds.tokens(runs), Columns.texts(steps, StepKey::kind),
				Columns.texts(steps, StepKey::name), steps.stream().mapToInt(StepKey::occurrence).toArray());
	}

	/**
	 * Return those of these runs whose job has neither moved to history nor gone back to
	 * wait.
	 */
	Set<RunId> stillOpen(List<RunId> runs) {
		return new HashSet<>(this.sql.query("SELECT id, token FROM pgbroker.open_runs(?, ?)",
				(row, index) -> new RunId(row.getLong(1), row.getInt(2)), RunIds.ids(runs), RunIds.tokens(runs)));
	}

}
