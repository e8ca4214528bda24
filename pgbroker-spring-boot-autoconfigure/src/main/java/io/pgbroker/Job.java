package io.pgbroker;

import java.time.Instant;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

/**
 * A job as it was when it was looked up.
 *
 * @param id the job's id
 * @param type the type's name
 * @param state where the job is in its life
 * @param attempt how many attempts it has used, counting the one that is running
 * @param priority its priority; higher runs first
 * @param key what it is about, if that was given
 * @param headers its headers
 * @param payload its payload, as stored
 * @param enqueuedAt when it was enqueued
 * @param runAt when it is, or last was, due
 * @param finishedAt when it succeeded, failed or was cancelled
 * @param errors the errors of its latest 25 failed attempts, oldest first
 * @param tenant whose job it is, if anyone's
 */
public record Job(long id, String type, JobState state, int attempt, int priority, @Nullable String key,
		Map<String, String> headers, JobPayload payload, Instant enqueuedAt, Instant runAt,
		@Nullable Instant finishedAt, List<JobError> errors, @Nullable String tenant) {
}
