package io.pgbroker.store;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

import io.pgbroker.JobAdmin.Sample;
import io.pgbroker.JobCounts;
import io.pgbroker.JobCounts.Failures;
import io.pgbroker.JobCounts.OfType;
import io.pgbroker.JobState;
import org.jspecify.annotations.Nullable;

/**
 * Counts of jobs, and the cluster's recent activity.
 */
public final class CensusStore {

	private final Sql sql;

	public CensusStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Add a node's outcomes, by tenant, and count the jobs if that is due.
	 */
	public void record(Map<String, Outcomes> outcomes) {
		List<Map.Entry<String, Outcomes>> rows = List.copyOf(outcomes.entrySet());
		this.sql.execute("SELECT pgbroker.record_activity(?::text[], ?::bigint[], ?::bigint[])",
				Columns.texts(rows, Map.Entry::getKey), Columns.texts(rows, (row) -> row.getValue().succeeded()),
				Columns.texts(rows, (row) -> row.getValue().failed()));
	}

	public JobCounts counts(@Nullable String scope) {
		List<Row> rows = this.sql.query("""
				SELECT (counts).type, (counts).state, (counts).cause, sum((counts).jobs), max((counts).newest_id),
				       date_part('epoch', clock - min((counts).oldest)), date_part('epoch', clock - counted_at)
				FROM pgbroker.job_counts(?) GROUP BY 1, 2, 3, clock, counted_at ORDER BY 1 NULLS FIRST""",
				(row, index) -> new Row(row.getString(1), row.getString(2), row.getString(3), row.getLong(4),
						row.getLong(5), Columns.seconds(row, 6),
						(row.getObject(7) != null) ? Columns.seconds(row, 7) : null),
				scope);
		Map<String, List<Row>> byType = rows.stream()
			.skip(1)
			.collect(Collectors.groupingBy(Row::type, LinkedHashMap::new, Collectors.toList()));
		return new JobCounts(rows.get(0).age(), byType.values().stream().map(CensusStore::ofType).toList(),
				failures(rows));
	}

	private static OfType ofType(List<Row> rows) {
		return new OfType(rows.get(0).type(), rows.stream()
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
			.map((row) -> new Failures(row.type(), row.cause(), row.jobs(), messages.get(row.newestId())))
			.toList();
	}

	public List<Sample> activity(@Nullable String scope) {
		return this.sql.query(
				"""
						SELECT step, succeeded, failed, ready
						FROM to_timestamp(floor(date_part('epoch', pgbroker.now()) / 5 - 0.2) * 5) AS latest,
						    generate_series(latest - interval '895 seconds', latest, '5 seconds') AS step
						    LEFT JOIN LATERAL (SELECT * FROM pgbroker.activity WHERE (at, tenant) = (step, coalesce(?, chr(1))) LIMIT 1) a ON true
						ORDER BY step""",
				(row, index) -> new Sample(Columns.instant(row, 1), row.getLong(2), row.getLong(3), row.getLong(4)),
				scope);
	}

	/**
	 * How many runs succeeded, and how many used an attempt.
	 */
	public record Outcomes(long succeeded, long failed) {

		public Outcomes plus(Outcomes other) {
			return new Outcomes(this.succeeded + other.succeeded, this.failed + other.failed);
		}
	}

	private record Row(String type, String state, String cause, long jobs, long newestId, Duration oldest,
			@Nullable Duration age) {
	}

}
