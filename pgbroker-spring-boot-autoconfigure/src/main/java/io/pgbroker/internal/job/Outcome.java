package io.pgbroker.internal.job;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

/**
 * How a run ended.
 *
 * @param delay the wait before the job runs again; without one, it keeps its place
 * @param error what went wrong, if the run used an attempt
 * @param result what the handler returned, encoded
 * @param onFailure the type of the job to enqueue along with a final failure
 * @param waitsAt the step that the job is to wait for
 */
@SuppressWarnings("ArrayRecordComponent")
public record Outcome(Kind kind, @Nullable Duration delay, @Nullable RunError error, byte @Nullable [] result,
		@Nullable String onFailure, Wait chosenBy, @Nullable StepKey waitsAt) {

	/**
	 * The longest wait of any kind. It keeps every stored time within four-digit years.
	 */
	public static final Duration MAX_DELAY = Duration.ofDays(365_000);

	public static final Outcome SUCCEEDED = succeeded(null);

	public static final Outcome HANDED_BACK = new Outcome(Kind.HANDED_BACK, null, null, null, null, Wait.POLICY, null);

	public static Outcome succeeded(byte @Nullable [] result) {
		return new Outcome(Kind.SUCCEEDED, null, null, result, null, Wait.POLICY, null);
	}

	public static Outcome retried(Duration delay, RunError error, Wait chosenBy) {
		return new Outcome(Kind.RETRIED, bounded(delay), error, null, null, chosenBy, null);
	}

	public static Outcome snoozed(Duration delay) {
		return new Outcome(Kind.SNOOZED, bounded(delay), null, null, null, Wait.HANDLER, null);
	}

	public static Outcome waiting(StepKey step) {
		return new Outcome(Kind.WAITING, null, null, null, null, Wait.HANDLER, step);
	}

	public static Outcome failed(RunError error, @Nullable String onFailure) {
		return new Outcome(Kind.FAILED, null, error, null, onFailure, Wait.POLICY, null);
	}

	/**
	 * Return this final failure, with a hold on the job's key.
	 */
	public Outcome holdingKeyFor(Duration hold) {
		return new Outcome(this.kind, bounded(hold), this.error, null, this.onFailure, Wait.HANDLER_FOR_THE_KEY, null);
	}

	/**
	 * A handler's delay may come straight from a remote server's header.
	 */
	public static Duration bounded(Duration delay) {
		if (delay.isNegative()) {
			return Duration.ZERO;
		}
		return (delay.compareTo(MAX_DELAY) > 0) ? MAX_DELAY : delay;
	}

	public enum Kind {

		SUCCEEDED, RETRIED, SNOOZED, WAITING, FAILED, HANDED_BACK

	}

	/**
	 * Who chose the delay, and for what.
	 */
	public enum Wait {

		POLICY, HANDLER, HANDLER_FOR_THE_KEY

	}

}
