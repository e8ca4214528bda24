package io.pgbroker.internal.admin;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import io.pgbroker.JobDetails.Signal;
import io.pgbroker.JobDetails.WaitReason;
import io.pgbroker.JobState;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.StepRecord;
import org.jspecify.annotations.Nullable;

/**
 * What there is to say about one job besides its row.
 */
final class InspectionStore {

	private final Sql sql;

	InspectionStore(Sql sql) {
		this.sql = sql;
	}

	Optional<Wait> waitReason(long id, @Nullable String scope) {
		return this.sql.queryFirst("SELECT kind, description, parts FROM pgbroker.wait_reason(?, ?)",
				(row, index) -> new Wait(WaitReason.Kind.valueOf(row.getString(1)), row.getString(2),
						Columns.JSON.readValue(row.getString(3), Parts.class)),
				id, scope);
	}

	List<StoredAttempt> attempts(long id) {
		return this.sql.query("SELECT state, number, failed_at, started_at, millis, node FROM pgbroker.attempts_of(?)",
				(row, index) -> {
					Long millis = row.getObject(5, Long.class);
					return new StoredAttempt(JobState.valueOf(row.getString(1)), row.getInt(2),
							Columns.optionalInstant(row, 3), Columns.optionalInstant(row, 4),
							(millis != null) ? Duration.ofMillis(millis) : null, row.getString(6));
				}, id);
	}

	Origin origin(long id, @Nullable String scope) {
		return this.sql.queryOne("SELECT its_group, its_schedule, workflow FROM pgbroker.origin_of(?, ?)", (row,
				index) -> new Origin(row.getObject(1, Long.class), row.getString(2), row.getObject(3, Long.class)), id,
				scope);
	}

	List<Edge> relatives(long id) {
		return this.sql.query("SELECT parent, child, depth FROM pgbroker.relatives(?)",
				(row, index) -> new Edge(row.getLong(1), row.getLong(2), row.getInt(3)), id);
	}

	List<StepRecord> latestSteps(long id, int limit, int maxBytes) {
		return this.sql.query("SELECT " + StepRecord.COLUMNS + " FROM pgbroker.steps_of(?, ?, ?)",
				(row, index) -> StepRecord.read(row), id, maxBytes, limit);
	}

	int countStepsAndSignals(long id, int maxSignals) {
		return this.sql.queryOne("""
				SELECT (SELECT count(*) FROM pgbroker.step WHERE job_id = ?)
				     + (SELECT count(*) FROM (SELECT FROM pgbroker.signal WHERE job_id = ? LIMIT ?) signals)""",
				(row, index) -> row.getInt(1), id, id, maxSignals);
	}

	List<Signal> signals(long id, int limit) {
		return this.sql.query("SELECT name, sent_at, read_at FROM pgbroker.signals_of(?, ?)",
				(row, index) -> new JobDetailsRecord.SignalRecord(row.getString(1), Columns.instant(row, 2),
						Columns.optionalInstant(row, 3)),
				id, limit);
	}

	/**
	 * A dependency, whose child may be a group.
	 */
	record Edge(long parent, long child, int depth) {
	}

	record Wait(WaitReason.Kind kind, String description, Parts parts) {
	}

	/**
	 * What a reason for waiting names.
	 */
	record Parts(@Nullable List<Long> jobs, @Nullable List<String> signals, @Nullable String type,
			@Nullable String queue, @Nullable String tenant, @Nullable String limit) {
	}

	/**
	 * An attempt as it is stored.
	 *
	 * @param leastNumber its number, or less if that was not stored
	 */
	record StoredAttempt(JobState state, int leastNumber, @Nullable Instant failedAt, @Nullable Instant startedAt,
			@Nullable Duration duration, @Nullable String node) {
	}

	record Origin(@Nullable Long group, @Nullable String schedule, @Nullable Long workflow) {
	}

}
