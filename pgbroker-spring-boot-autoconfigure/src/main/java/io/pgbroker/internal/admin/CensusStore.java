package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.pgbroker.JobAdmin.Sample;
import io.pgbroker.JobCounts;
import io.pgbroker.JobCounts.Ended;
import io.pgbroker.JobCounts.Failures;
import io.pgbroker.JobCounts.OfType;
import io.pgbroker.JobState;
import io.pgbroker.internal.admin.JobCountsRecord.EndedRecord;
import io.pgbroker.internal.admin.JobCountsRecord.FailuresRecord;
import io.pgbroker.internal.admin.JobCountsRecord.OfTypeRecord;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import org.jspecify.annotations.Nullable;

/**
 * Counts of jobs, and the cluster's recent activity.
 */
public final class CensusStore {

	private static final Duration STALE = Duration.ofMinutes(1);

	private static final int LISTED_CAUSES = 100;

	private final Sql sql;

	public CensusStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Return whether a count is too old to be trusted.
	 * @param age {@code null} if there has been none
	 */
	public static boolean isStale(@Nullable Duration age) {
		return age == null || age.compareTo(STALE) > 0;
	}

	JobCounts counts(@Nullable String scope) {
		Errors errors = errors(scope, LISTED_CAUSES);
		Live live = live(scope, errors.retrying());
		History history = history(scope);
		return new JobCountsRecord(live.age(), isStale(live.age()), live.types(), errors.commonest(true),
				errors.commonest(false), errors.age(), history.types(), history.age());
	}

	public Live live(@Nullable String scope) {
		return live(scope, errors(scope, 0).retrying());
	}

	private Live live(@Nullable String scope, Map<String, Long> retrying) {
		return this.sql.read("""
				SELECT age FROM pgbroker.counts_age() AS age WHERE age IS NOT NULL;
				SELECT type, state, sum(jobs), date_part('epoch', pgbroker.now() - min(oldest))
				FROM pgbroker.job_counts(?) GROUP BY type, state ORDER BY type""", (results) -> new Live(
				first(results.beforeLast(1, (row, index) -> Columns.seconds(row, 1))),
				byType(results.last((row, index) -> new Row(row.getString(1), JobState.valueOf(row.getString(2)),
						row.getLong(3), Columns.seconds(row, 4), retrying.getOrDefault(row.getString(1), 0L))))),
				scope);
	}

	private static List<OfType> byType(List<Row> rows) {
		Map<String, List<Row>> byType = rows.stream()
			.collect(Collectors.groupingBy(Row::type, LinkedHashMap::new, Collectors.toList()));
		return byType.values().stream().map(CensusStore::ofType).toList();
	}

	private static OfType ofType(List<Row> rows) {
		Optional<Row> ready = rows.stream().filter((row) -> row.state() == JobState.READY).findFirst();
		return new OfTypeRecord(rows.get(0).type(),
				rows.stream().collect(Collectors.toUnmodifiableMap(Row::state, Row::jobs)),
				ready.map(Row::waited).orElse(Duration.ZERO), rows.get(0).retrying());
	}

	/**
	 * The example may have run again since it was counted, and have another error now.
	 * @param examples how many of the commonest causes get the messages of an example,
	 * among the failed jobs and among the retrying ones
	 */
	private Errors errors(@Nullable String scope, int examples) {
		return this.sql
			.read("""
					SELECT age FROM pgbroker.error_counts_age() AS age WHERE age IS NOT NULL;
					SELECT has_failed, type, cause, root_cause, jobs, error ->> 'message', error ->> 'rootMessage'
					FROM (SELECT has_failed, type, cause, root_cause, sum(jobs) AS jobs, max(newest_id) AS newest_id,
					             row_number() OVER (PARTITION BY has_failed ORDER BY sum(jobs) DESC, type, cause, root_cause) AS place
					      FROM pgbroker.error_counts(?) GROUP BY has_failed, type, cause, root_cause) causes
					    LEFT JOIN LATERAL (
					        SELECT errors -> -1 AS error FROM pgbroker.job j
					        WHERE place <= ? AND id = newest_id
					          AND (j.cause IS NULL OR (j.cause, j.root_cause) = (causes.cause, causes.root_cause))
					        LIMIT 1) example ON true
					ORDER BY place""",
					(results) -> new Errors(first(results.beforeLast(1, (row, index) -> Columns.seconds(row, 1))),
							results
								.last((row, index) -> new Cause(row.getBoolean(1),
										new FailuresRecord(row.getString(2), row.getString(3), row.getString(4),
												row.getLong(5), row.getString(6), row.getString(7))))),
					scope, examples);
	}

	private History history(@Nullable String scope) {
		return this.sql.read("""
				SELECT age FROM pgbroker.history_counts_age() AS age WHERE age IS NOT NULL;
				SELECT type, sum(jobs) FILTER (WHERE NOT cancelled), sum(jobs) FILTER (WHERE cancelled)
				FROM pgbroker.history_counts(?) GROUP BY type ORDER BY type""",
				(results) -> new History(first(results.beforeLast(1, (row, index) -> Columns.seconds(row, 1))),
						results.<Ended>last(
								(row, index) -> new EndedRecord(row.getString(1), row.getLong(2), row.getLong(3)))),
				scope);
	}

	private static @Nullable Duration first(List<Duration> ages) {
		return ages.isEmpty() ? null : ages.get(0);
	}

	/**
	 * Return the types of which a tenant has jobs, live or in history.
	 */
	Set<String> typesOf(String tenant) {
		return Set.copyOf(this.sql.query(
				"SELECT type FROM pgbroker.job_counts(?) UNION SELECT type FROM pgbroker.history_counts(?)",
				(row, index) -> row.getString(1), tenant, tenant));
	}

	List<Sample> activity(@Nullable String scope) {
		return this.sql.query("""
				SELECT step, succeeded, failed, ready, (SELECT true FROM pgbroker.total_activity WHERE at = step)
				FROM to_timestamp(floor(date_part('epoch', pgbroker.now()) / 5 - 0.2) * 5) AS latest,
				    generate_series(latest - interval '895 seconds', latest, '5 seconds') AS step
				    LEFT JOIN LATERAL (
				        SELECT succeeded, failed, ready FROM pgbroker.activity WHERE (at, tenant) = (step, ?)
				        UNION ALL
				        SELECT succeeded, failed, ready FROM pgbroker.total_activity WHERE at = step AND ?
				        LIMIT 1) sample ON true
				ORDER BY step""", (row, index) -> new SampleRecord(Columns.instant(row, 1), row.getLong(2),
				row.getLong(3), row.getLong(4), row.getBoolean(5)), scope, scope == null);
	}

	/**
	 * The jobs that are not in history.
	 *
	 * @param age {@code null} if they have yet to be counted
	 */
	public record Live(@Nullable Duration age, List<OfType> types) {
	}

	/**
	 * The jobs of one type in one state.
	 *
	 * @param retrying those of the type, in all states
	 */
	private record Row(String type, JobState state, long jobs, Duration waited, long retrying) {
	}

	private record Cause(boolean hasFailed, Failures failures) {
	}

	/**
	 * Every cause, the commonest first.
	 */
	private record Errors(@Nullable Duration age, List<Cause> causes) {

		List<Failures> commonest(boolean hasFailed) {
			return failures(hasFailed).limit(LISTED_CAUSES).toList();
		}

		Map<String, Long> retrying() {
			return failures(false).collect(Collectors.toMap(Failures::type, Failures::jobs, Long::sum));
		}

		private Stream<Failures> failures(boolean hasFailed) {
			return this.causes.stream().filter((cause) -> cause.hasFailed() == hasFailed).map(Cause::failures);
		}

	}

	private record History(@Nullable Duration age, List<Ended> types) {
	}

}
