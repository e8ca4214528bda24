package io.pgbroker.internal.handler;

import java.time.Duration;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * Overrides for one handler's {@code @JobHandler} attributes.
 *
 * @param queue Queue whose workers run the handler.
 * @param maxAttempts Attempts that a job gets before it fails.
 * @param backoff Wait before the second attempt. It doubles for each later one. Several
 * waits, such as "1m, 5m, 1h", are a timetable whose last entry repeats.
 * @param maxBackoff Wait at which the backoff stops doubling.
 * @param timeout How long an attempt may run.
 * @param noRetryFor Exceptions that fail the job at once.
 * @param onFailure Type of the job to enqueue when a job fails for good.
 * @param atomic Whether a transactional handler commits together with the completion.
 * @param maxConcurrency Jobs that may run at once across the cluster, or 0 for any
 * number.
 * @param maxConcurrencyPerKey Jobs of one key that may run at once, or 0 for any number.
 * @param rateLimit Jobs that may start in a period, such as "10/s".
 * @param rateLimitPerKey Jobs of one key that may start in a period.
 * @param ordered Whether the jobs of one key run one at a time and in order.
 * @param skipFailed Whether an ordered key goes on past a failed job.
 * @param batchSize Most jobs in one call of a batch handler.
 * @param batchWait How long a batch waits to fill.
 * @param role Database role that the handler's transactions take.
 * @param routine Stored function or procedure that handles the type, in place of a
 * method.
 */
public record HandlerSettings(@Nullable String queue, @Nullable Integer maxAttempts, @Nullable List<String> backoff,
		@Nullable Duration maxBackoff, @Nullable Duration timeout, @Nullable List<Class<?>> noRetryFor,
		@Nullable String onFailure, @Nullable Boolean atomic, @Nullable Integer maxConcurrency,
		@Nullable Integer maxConcurrencyPerKey, @Nullable String rateLimit, @Nullable String rateLimitPerKey,
		@Nullable Boolean ordered, @Nullable Boolean skipFailed, @Nullable Integer batchSize,
		@Nullable Duration batchWait, @Nullable String role, @Nullable String routine) {

	static final HandlerSettings NONE = new HandlerSettings(null, null, null, null, null, null, null, null, null, null,
			null, null, null, null, null, null, null, null);

}
