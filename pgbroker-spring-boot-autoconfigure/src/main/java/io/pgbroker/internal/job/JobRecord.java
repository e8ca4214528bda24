package io.pgbroker.internal.job;

import java.time.Instant;
import java.util.List;
import java.util.Map;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobPayload;
import io.pgbroker.JobState;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Job} that callers get.
 */
record JobRecord(long id, String type, JobState state, int attempt, int priority, @Nullable String key,
		Map<String, String> headers, JobPayload payload, Instant enqueuedAt, Instant runAt,
		@Nullable Instant finishedAt, List<JobError> errors, @Nullable String tenant) implements Job {
}
