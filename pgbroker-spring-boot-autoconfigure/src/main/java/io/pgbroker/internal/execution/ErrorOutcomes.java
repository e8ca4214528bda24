package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.Objects;
import java.util.UUID;

import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.support.Durations;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

import org.springframework.dao.DataAccessException;

/**
 * Decides what an error means for a job, and logs it.
 */
final class ErrorOutcomes {

	/**
	 * Applications set one level for all that is logged about failing jobs.
	 */
	private static final Log logger = LogFactory.getLog(JobInvoker.class);

	/**
	 * For a run that ended through no fault of its handler's, which costs no attempt.
	 */
	static final Outcome TRY_LATER = Outcome.snoozed(Duration.ofSeconds(1));

	/**
	 * How often a job that cannot be decoded is left to a newer node, a little longer
	 * each time. That adds up to half an hour. One with an added field is left for as
	 * long as such a node is live.
	 */
	private static final int MAX_DEFERRALS = 200;

	private static final Duration DEFERRAL = Duration.ofMillis(100);

	private final StartStore store;

	private final UUID node;

	ErrorOutcomes(StartStore store, UUID node) {
		this.store = store;
		this.node = node;
	}

	/**
	 * During a deploy, a newer node may be able to read what this one cannot, so the job
	 * is left to it at no cost. Only the newest node uses up the job's attempts.
	 */
	Outcome undecodable(Execution execution, Throwable error) {
		if (execution.members().size() == 1) {
			// Without the message, which may quote the payload.
			String problem = "The payload of " + execution + " cannot be decoded (" + error.getClass().getName() + ")";
			try {
				if (execution.job().run().token() < MAX_DEFERRALS
						&& this.store.hasNewerWorker(this.node, execution.job().type(), execution.endpoint().queue())) {
					logger.info(problem + ", so it is left to a newer node");
					return deferred(execution.job());
				}
			}
			catch (DataAccessException ex) {
				return notStarted(execution, ex);
			}
			logger.warn(problem + ", which uses an attempt. The job has the error");
		}
		return execution.endpoint().retries().undecodable(execution.job().attempt(), error);
	}

	/**
	 * Leave a job to the newer node that reads all of its payload. A batch gets an error
	 * instead, which is never stored: it splits the batch, so that its other jobs run.
	 */
	static Outcome hasAddedField(Execution execution, Throwable error) {
		if (execution.members().size() > 1) {
			return execution.endpoint().retries().undecodable(execution.job().attempt(), error);
		}
		logger.info("The payload of " + execution
				+ " has a field that only a newer node reads, so it is left to that node");
		return deferred(execution.job());
	}

	private static Outcome deferred(ClaimedJob job) {
		return Outcome.snoozed(DEFERRAL.multipliedBy(Math.min(job.run().token() + 1, MAX_DEFERRALS)));
	}

	/**
	 * Return the outcome of an error that came before the handler was called. It uses an
	 * attempt unless the database is down or overloaded: any other fault may come back
	 * each time, and the job would be claimed for ever with nothing to show for it.
	 */
	static Outcome notStarted(Execution execution, Throwable error) {
		if (Outages.explain(error)) {
			logger.warn("Could not start " + execution + ", so it goes back to wait: " + error);
			return TRY_LATER;
		}
		if (execution.members().size() == 1 && execution.verdict() == null) {
			logger.warn("Could not start " + execution + ", which uses an attempt: " + error);
		}
		return execution.endpoint().retries().undecodable(execution.job().attempt(), error);
	}

	/**
	 * Return the outcome of an attempt that ended with the given error.
	 */
	static Outcome failed(Execution execution, Throwable error) {
		if (execution.isCommitted()) {
			logger.error("After " + execution + " had succeeded, its handler failed", error);
			return Outcome.SUCCEEDED;
		}
		if (error instanceof JobTakenException taken && taken.isOnlyLocked()) {
			return TRY_LATER;
		}
		Outcome outcome = execution.endpoint().retries().outcomeOf(execution.job().attempt(), error);
		if (execution.verdict() != null || error instanceof JobTakenException || execution.members().size() > 1) {
			logger.debug("The handler of " + execution + " has stopped", error);
		}
		else if (outcome.kind() == Outcome.Kind.FAILED) {
			logger.error("Giving up on " + execution, error);
		}
		else if (outcome.kind() == Outcome.Kind.RETRIED) {
			// The stack trace is stored with the job, and logged if it fails for good.
			logger.warn("Will retry in " + Durations.print(Objects.requireNonNull(outcome.delay())) + ", since "
					+ execution + " failed: " + error);
			logger.debug("The error of " + execution, error);
		}
		return outcome;
	}

}
