package io.pgbroker.internal.handler;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

import io.pgbroker.JobFailedException;
import io.pgbroker.RetryAfterException;
import io.pgbroker.SnoozeException;
import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.job.Outcome.Wait;
import io.pgbroker.internal.job.RunError;
import org.jspecify.annotations.Nullable;

import org.springframework.util.backoff.BackOffExecution;
import org.springframework.util.backoff.ExponentialBackOff;

/**
 * Decides what becomes of a job whose handler threw.
 *
 * @param backoff one wait that doubles, or a timetable of several
 */
public record RetryPolicy(int maxAttempts, List<Duration> backoff, Duration maxBackoff, List<Class<?>> noRetryFor,
		@Nullable String onFailure) {

	private static final int MAX_CAUSES = 32;

	/**
	 * By now any backoff has doubled past any maximum.
	 */
	private static final int MAX_DOUBLINGS = 64;

	public Outcome outcomeOf(int attempt, Throwable error) {
		Duration delay = delayAfter(attempt);
		Wait chosenBy = Wait.POLICY;
		Throwable recorded = error;
		Throwable cause = error;
		for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
			if (cause instanceof SnoozeException snooze) {
				return Outcome.snoozed(snooze.getDelay());
			}
			if (cause instanceof RetryAfterException retry) {
				recorded = Objects.requireNonNullElse(retry.getCause(), error);
				if (delay == null && retry.holdsKey()) {
					return finalFailure(recorded).holdingKeyFor(retry.getDelay());
				}
				delay = (delay != null) ? retry.getDelay() : null;
				chosenBy = retry.holdsKey() ? Wait.HANDLER_FOR_THE_KEY : Wait.HANDLER;
				break;
			}
			if (isFinal(cause)) {
				delay = null;
				break;
			}
		}
		return (delay != null) ? Outcome.retried(delay, RunError.of(recorded, HandlerInvoker.class), chosenBy)
				: finalFailure(recorded);
	}

	/**
	 * For a payload that this node cannot decode. The handler has not run, so its own
	 * rules for exceptions do not apply.
	 */
	public Outcome undecodable(int attempt, Throwable error) {
		Duration delay = delayAfter(attempt);
		return (delay != null) ? Outcome.retried(delay, RunError.of(error, HandlerInvoker.class), Wait.POLICY)
				: finalFailure(error);
	}

	private Outcome finalFailure(Throwable error) {
		return Outcome.failed(RunError.of(error, HandlerInvoker.class), this.onFailure);
	}

	private boolean isFinal(Throwable error) {
		return error instanceof UnstorableResultException || error instanceof MisuseException
				|| Arrays.stream(error.getSuppressed()).anyMatch(RecordedFailure.class::isInstance)
				|| (error instanceof JobFailedException failed && failed.isChild())
				|| this.noRetryFor.stream().anyMatch((type) -> type.isInstance(error));
	}

	/**
	 * Return the wait after the given attempt, or {@code null} if it is the last.
	 */
	public @Nullable Duration delayAfter(int attempt) {
		if (attempt >= this.maxAttempts) {
			return null;
		}
		if (this.backoff.size() > 1) {
			return this.backoff.get(Math.min(attempt, this.backoff.size()) - 1);
		}
		long first = this.backoff.get(0).toMillis();
		ExponentialBackOff backOff = new ExponentialBackOff(first, 2);
		backOff.setMaxInterval(Math.max(this.maxBackoff.toMillis(), first));
		backOff.setJitter(first / 5);
		BackOffExecution waits = backOff.start();
		long millis = 0;
		for (int i = Math.min(attempt, MAX_DOUBLINGS); i > 0; i--) {
			millis = waits.nextBackOff();
		}
		return Duration.ofMillis(millis);
	}

}
