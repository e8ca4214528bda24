package io.pgbroker;

import java.time.Duration;

import org.springframework.util.Assert;

/**
 * What {@link JobAdmin} does to each job of a query.
 *
 * @param kind the action
 * @param spread for a retry or {@link #RUN_NOW}, the period over which the jobs fall due
 */
public record JobAction(Kind kind, Duration spread) {

	/**
	 * Run failed jobs again now, as {@link JobTemplate#retry} does.
	 */
	public static final JobAction RETRY = retryOver(Duration.ZERO);

	/**
	 * Cancel jobs, as {@link JobTemplate#cancel} does.
	 */
	public static final JobAction CANCEL = new JobAction(Kind.CANCEL, Duration.ZERO);

	/**
	 * Cancel jobs, and erase them with their payloads, results and errors, from history
	 * too. An {@code onFailure} job is another job, with its own copy of the payload.
	 */
	public static final JobAction DELETE = new JobAction(Kind.DELETE, Duration.ZERO);

	/**
	 * Make {@link JobState#SCHEDULED scheduled} jobs due now: those that have a later
	 * start, sleep, or wait to retry.
	 */
	public static final JobAction RUN_NOW = new JobAction(Kind.RUN_NOW, Duration.ZERO);

	public JobAction {
		Assert.isTrue(!spread.isNegative() && spread.toDays() <= 366, "Jobs can be spread over up to 366 days.");
	}

	/**
	 * Run failed jobs again, each at a random time within the period.
	 * @param spread the period
	 * @return the action
	 */
	public static JobAction retryOver(Duration spread) {
		return new JobAction(Kind.RETRY, spread);
	}

	/**
	 * The actions.
	 */
	public enum Kind {

		RETRY, CANCEL, DELETE, RUN_NOW

	}

}
