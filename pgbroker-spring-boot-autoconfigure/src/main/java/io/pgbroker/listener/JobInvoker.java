package io.pgbroker.listener;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

import io.pgbroker.JobContext;
import io.pgbroker.JobInterceptor;
import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.enqueue.RunningJob;
import io.pgbroker.listener.CompletingTransaction.JobTakenException;
import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.Database;
import io.pgbroker.store.Outcome;
import io.pgbroker.store.RunStore;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

import org.springframework.dao.DataAccessException;

/**
 * Takes a started run through its handler to an outcome.
 */
public final class JobInvoker {

	private static final Log logger = LogFactory.getLog(JobInvoker.class);

	/**
	 * For a run that ended through no fault of its handler's, which costs no attempt.
	 */
	private static final Outcome TRY_LATER = Outcome.snoozed(Duration.ofSeconds(1));

	private final JobEncoder encoder;

	private final Database database;

	private final CallerTransactions callers;

	private final HandlerTransactions transactions;

	private final Interceptors interceptors;

	public JobInvoker(JobEncoder encoder, Database database, CallerTransactions callers,
			HandlerTransactions transactions, Interceptors interceptors) {
		this.encoder = encoder;
		this.database = database;
		this.callers = callers;
		this.transactions = transactions;
		this.interceptors = interceptors;
	}

	/**
	 * Return the job whose handler is on this thread.
	 */
	public static RunningJob runningJob() {
		JobRun run = JobRun.current();
		return (run != null) ? run.transactions().asRunningJob() : RunningJob.NONE;
	}

	JobRun prepare(JobEndpoint endpoint, List<Claimed> jobs) {
		return prepare(endpoint, jobs, WorkerPool.MAX_WAIT);
	}

	/**
	 * Return the two halves of a batch, which may wait for each other.
	 */
	List<JobRun> split(JobRun batch) {
		List<Claimed> jobs = batch.members();
		return Stream.of(jobs.subList(0, jobs.size() / 2), jobs.subList(jobs.size() / 2, jobs.size()))
			.map((half) -> prepare(batch.endpoint(), half, batch.endpoint().timeout()))
			.toList();
	}

	private JobRun prepare(JobEndpoint endpoint, List<Claimed> jobs, Duration maxWait) {
		return new JobRun(jobs, endpoint, maxWait,
				new OpenTransactions(jobs.get(0).job(), endpoint.role(), this.database, this.callers));
	}

	Outcome invoke(JobRun run) {
		MDC.put("jobId", Long.toString(run.job().run().id()));
		MDC.put("jobType", run.job().type());
		MDC.put("jobAttempt", Integer.toString(run.job().attempt()));
		try {
			return loadAndCall(run);
		}
		finally {
			MDC.remove("jobId");
			MDC.remove("jobType");
			MDC.remove("jobAttempt");
		}
	}

	private Outcome loadAndCall(JobRun run) {
		List<byte[]> stored = new ArrayList<>(run.members().size());
		try {
			if (mayStart(run)) {
				ClaimStore store = new ClaimStore(this.database);
				run.members().forEach((member) -> store.payload(member.job()).ifPresent(stored::add));
			}
		}
		catch (DataAccessException ex) {
			return notStarted(run, ex);
		}
		if (stored.size() < run.members().size()) {
			return TRY_LATER;
		}
		Object payload;
		try {
			payload = decode(run.endpoint(), stored);
		}
		catch (RuntimeException | StackOverflowError ex) {
			if (stored.size() == 1) {
				// Without the message, which may quote the payload.
				logger.error(
						"The payload of " + run + " cannot be decoded (" + ex.getClass().getName() + "), so it fails");
			}
			return run.endpoint().retries().finalFailure(ex);
		}
		try {
			run.transactions().settings();
			return this.callers.tenants().runJob(run.job().lane().tenant(), () -> call(run, payload));
		}
		catch (RuntimeException ex) {
			return failed(run, ex);
		}
	}

	private boolean mayStart(JobRun run) {
		RetryPolicy retries = run.endpoint().retries();
		if (run.isSuspect()) {
			return new RunStore(this.database).startSuspect(run.job().run(), retries.delayAfter(run.job().attempt()),
					retries.onFailure());
		}
		// A job may have been cancelled while its batch was filling.
		return run.endpoint().batching().maxWait().isZero() || run.endpoint().batching().size() == 0
				|| new RunStore(this.database).stillOpen(run.runs()).size() == run.members().size();
	}

	private @Nullable Object decode(JobEndpoint endpoint, List<byte[]> stored) {
		Type type = endpoint.payloadType();
		if (type == null) {
			return null;
		}
		return (endpoint.batching().size() == 0) ? this.encoder.decode(stored.get(0), type)
				: stored.stream().map((bytes) -> this.encoder.decode(bytes, type)).toList();
	}

	private Outcome call(JobRun run, @Nullable Object payload) {
		Call call = new Call(run, payload);
		try {
			this.interceptors.around(call.context, call);
			return call.outcome;
		}
		catch (Throwable ex) {
			return call.beginning ? notStarted(run, ex) : failed(run, ex);
		}
	}

	private static Outcome notStarted(JobRun run, Throwable error) {
		logger.warn("Could not start " + run + ", so it goes back to wait: " + error);
		return TRY_LATER;
	}

	/**
	 * Return the outcome of an attempt that ended with the given error.
	 */
	static Outcome failed(JobRun run, Throwable error) {
		if (run.isCommitted()) {
			logger.error("After " + run + " had succeeded, its handler failed", error);
			return Outcome.SUCCEEDED;
		}
		if (error instanceof JobTakenException taken && taken.isOnlyLocked()) {
			return TRY_LATER;
		}
		Outcome outcome = run.endpoint().retries().outcomeOf(run.job().attempt(), error);
		if (run.verdict() != null || error instanceof JobTakenException || run.members().size() > 1) {
			logger.debug("The handler of " + run + " has stopped", error);
		}
		else if (outcome.kind() == Outcome.Kind.FAILED) {
			logger.error("Giving up on " + run, error);
		}
		else if (outcome.kind() == Outcome.Kind.RETRIED) {
			// The stack trace is stored with the job, and logged if it fails for good.
			logger.warn("Will retry in " + Durations.print(Objects.requireNonNull(outcome.delay())) + ", since " + run
					+ " failed: " + error);
			logger.debug("The error of " + run, error);
		}
		return outcome;
	}

	/**
	 * The handler, inside its completing transaction if it has one.
	 */
	private final class Call implements JobInterceptor.Invocation {

		private final JobRun run;

		private final @Nullable Object payload;

		private final JobContext context;

		/**
		 * While this is set, a failure is not the handler's.
		 */
		private boolean beginning;

		private Outcome outcome = Outcome.SUCCEEDED;

		Call(JobRun run, @Nullable Object payload) {
			this.run = run;
			this.payload = payload;
			this.context = new DefaultJobContext(run, JobInvoker.this.transactions, JobInvoker.this.callers,
					JobInvoker.this.encoder);
		}

		@Override
		public void proceed() throws Throwable {
			CompletingTransaction transaction = this.run.endpoint().transaction();
			if (transaction == null) {
				Object result = handle();
				if (result != null && !this.run.isCommitted()) {
					this.outcome = Outcome
						.succeeded(JobInvoker.this.encoder.encodeResult(this.run.job().type(), result));
				}
			}
			else if (transaction.isBegunByProxy()) {
				handle();
				CompletingTransaction.requireCommitted(this.run);
			}
			else {
				this.beginning = true;
				transaction.execute(this.run, this::handle);
			}
		}

		private @Nullable Object handle() throws Throwable {
			this.beginning = false;
			return this.run.endpoint().method().invoke(this.payload, this.context);
		}

	}

}
