package io.pgbroker;

import java.time.Instant;

import org.jspecify.annotations.Nullable;

/**
 * A {@link Job} without its payload, headers and stack traces.
 *
 * @param id the job's id
 * @param type the type's name
 * @param tenant whose job it is, if anyone's
 * @param state where it is in its life
 * @param attempt how many attempts it has used
 * @param key what it is about
 * @param enqueuedAt when it was enqueued
 * @param runAt when it is, or last was, due
 * @param finishedAt when it succeeded, failed or was cancelled
 * @param errorType the class of its latest error
 * @param errorMessage the message of that error
 */
public record JobSummary(long id, String type, @Nullable String tenant, JobState state, int attempt,
		@Nullable String key, Instant enqueuedAt, Instant runAt, @Nullable Instant finishedAt,
		@Nullable String errorType, @Nullable String errorMessage) {
}
