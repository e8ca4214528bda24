package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

import io.pgbroker.JobAdmin.Sample;
import io.pgbroker.JobCounts;
import io.pgbroker.JobCounts.Failures;
import io.pgbroker.JobCounts.OfType;
import io.pgbroker.JobState;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import org.jspecify.annotations.Nullable;

/**
 * Counts of jobs, and the cluster's recent activity.
 */
public final class CensusStore {

	private final Sql sql;

	public CensusStore(Sql sql) {
		this.sql = sql;
	}

	public JobCounts counts(@Nullable String scope) {
		Counted counted = this.sql.read("""
				SELECT age FROM pgbroker.counts_age() AS age WHERE age IS NOT NULL;
				SELECT type, state, cause, sum(jobs), max(newest_id), date_part('epoch', pgbroker.now() - min(oldest))
				FROM pgbroker.job_counts(?) GROUP BY type, state, cause ORDER BY type""",
				(results) -> new Counted(
						results.beforeLast(1, (row, index) -> Columns.seconds(row, 1)).stream().findFirst(),
						results.last((row, index) -> new Row(row.getString(1), row.getString(2), row.getString(3),
								row.getLong(4), row.getLong(5), Columns.seconds(row, 6)))),
				scope);
		Map<String, List<Row>> byType = counted.rows()
			.stream()
			.collect(Collectors.groupingBy(Row::type, LinkedHashMap::new, Collectors.toList()));
		return new JobCountsRecord(counted.age().orElse(null),
				byType.values().stream().map(CensusStore::ofType).toList(), failures(counted.rows()));
	}

	private static OfType ofType(List<Row> rows) {
		return new JobCountsRecord.OfTypeRecord(rows.get(0).type(), rows.stream()
			.collect(Collectors.toUnmodifiableMap((row) -> JobState.valueOf(row.state()), Row::jobs, Long::sum)),
				rows.stream()
					.filter((row) -> row.state().equals("READY"))
					.map(Row::oldest)
					.findFirst()
					.orElse(Duration.ZERO));
	}

	private List<Failures> failures(List<Row> rows) {
		List<Row> failed = rows.stream()
			.filter((row) -> "FAILED".equals(row.state()))
			.sorted(Comparator.comparing(Row::jobs).reversed())
			.limit(100)
			.toList();
		Map<Long, String> messages = new HashMap<>();
		if (!failed.isEmpty()) {
			new SearchStore(this.sql).summaries(failed.stream().map(Row::newestId).toList())
				.forEach((job) -> messages.put(job.id(), Objects.requireNonNullElse(job.errorMessage(), "")));
		}
		return failed.stream()
			.<Failures>map((row) -> new JobCountsRecord.FailuresRecord(row.type(), row.cause(), row.jobs(),
					messages.get(row.newestId())))
			.toList();
	}

	public List<Sample> activity(@Nullable String scope) {
		return this.sql.query("""
				SELECT step, succeeded, failed, ready
				FROM to_timestamp(floor(date_part('epoch', pgbroker.now()) / 5 - 0.2) * 5) AS latest,
				    generate_series(latest - interval '895 seconds', latest, '5 seconds') AS step
				    LEFT JOIN LATERAL (
				        SELECT succeeded, failed, ready FROM pgbroker.activity WHERE (at, tenant) = (step, ?)
				        UNION ALL
				        SELECT succeeded, failed, ready FROM pgbroker.total_activity WHERE at = step AND ?
				        LIMIT 1) sample ON true
				ORDER BY step""", (row, index) -> new SampleRecord(Columns.instant(row, 1), row.getLong(2),
				row.getLong(3), row.getLong(4)), scope, scope == null);
	}

	private record Row(String type, String state, String cause, long jobs, long newestId, Duration oldest) {
	}

	private record Counted(Optional<Duration> age, List<Row> rows) {
	}

}
