package io.pgbroker.store;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import org.springframework.jdbc.core.RowMapper;

/**
 * Records how runs end. A run that is no longer current is ignored, and one whose job
 * another transaction has locked is skipped; {@link #stillOpen} tells the two apart.
 */
public final class RunStore {

	private final Sql sql;

	public RunStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Return how many successes were recorded.
	 */
	public int succeed(List<Run> runs, List<Outcome> outcomes, Hints hints) {
		RowMapper<Integer> recorded = (row, index) -> {
			if (row.getBoolean(2)) {
				hints.add(Hints.Event.RECHECK);
			}
			return row.getInt(1);
		};
		if (outcomes.stream().allMatch((outcome) -> outcome.result() == null)) {
			return this.sql.queryOne("SELECT recorded, recheck FROM pgbroker.succeed(?, ?)", recorded, ids(runs),
					tokens(runs));
		}
		return this.sql.queryOne("SELECT recorded, recheck FROM pgbroker.succeed(?, ?, ?)", recorded, ids(runs),
				tokens(runs), outcomes.stream().map(Outcome::result).toArray(byte[][]::new));
	}

	/**
	 * Record any outcomes but success, and return how many were recorded.
	 */
	public int requeue(List<Run> runs, List<Outcome> outcomes, Hints hints) {
		return this.sql.queryOne("""
				SELECT recorded, first_due, other_work
				FROM pgbroker.requeue(?, ?, ?::interval[], ?::jsonb[], ?::text[], ?::boolean[], false)""",
				(row, index) -> {
					hints.addScheduled(Columns.optionalInstant(row, 2));
					if (row.getBoolean(3)) {
						hints.add(Hints.Event.POLL);
					}
					return row.getInt(1);
				}, ids(runs), tokens(runs), Columns.texts(outcomes, Outcome::delay),
				Columns.texts(outcomes, RunStore::errorJson), Columns.texts(outcomes, Outcome::onFailure),
				Columns.texts(outcomes, (outcome) -> outcome.chosenBy() == Outcome.Wait.HANDLER_FOR_THE_KEY));
	}

	private static @Nullable String errorJson(Outcome outcome) {
		return (outcome.error() != null) ? Columns.JSON.writeValueAsString(outcome.error()) : null;
	}

	public Set<Run> stillOpen(List<Run> runs) {
		return new HashSet<>(this.sql.query("SELECT id, token FROM pgbroker.open_runs(?, ?)",
				(row, index) -> new Run(row.getLong(1), row.getInt(2)), ids(runs), tokens(runs)));
	}

	/**
	 * Name the current transaction after a run, so that whoever takes the job away can
	 * end it.
	 */
	public void nameTransaction(Run run) {
		this.sql.execute("SELECT pg_catalog.set_config('application_name', pgbroker.run_name(?, ?), true)", run.id(),
				run.token());
	}

	/**
	 * As {@link #nameTransaction(Run)}, and give the transaction local settings, in their
	 * order.
	 * @return the role that it had before
	 */
	public String nameTransaction(Run run, Map<String, String> settings) {
		return this.sql.queryOne(
				"""
						SELECT pg_catalog.current_setting('role'), pg_catalog.set_config('application_name', pgbroker.run_name(?, ?), true),
						       (SELECT count(pg_catalog.set_config(name, value, true)) FROM unnest(?::text[], ?::text[]) AS given (name, value))""",
				(row, index) -> row.getString(1), run.id(), run.token(), settings.keySet().toArray(String[]::new),
				settings.values().toArray(String[]::new));
	}

	/**
	 * Give the transaction local settings, in their order, without naming it.
	 */
	public void applySettings(Map<String, String> settings) {
		if (!settings.isEmpty()) {
			this.sql.execute(
					"SELECT pg_catalog.set_config(name, value, true) FROM unnest(?::text[], ?::text[]) AS given (name, value)",
					settings.keySet().toArray(String[]::new), settings.values().toArray(String[]::new));
		}
	}

	/**
	 * Note that a job which may have killed nodes is starting.
	 * @param crashDelay the wait if this node dies too, or {@code null} to fail it then
	 * @return whether the run is still current
	 */
	public boolean startSuspect(Run run, @Nullable Duration crashDelay, @Nullable String onFailure) {
		return this.sql.queryOne("SELECT pgbroker.start_suspect(?, ?, ?::interval, ?)",
				(row, index) -> row.getBoolean(1), run.id(), run.token(), Objects.toString(crashDelay, null),
				onFailure);
	}

	private static long[] ids(List<Run> runs) {
		return runs.stream().mapToLong(Run::id).toArray();
	}

	private static int[] tokens(List<Run> runs) {
		return runs.stream().mapToInt(Run::token).toArray();
	}

}
