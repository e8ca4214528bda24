package io.pgbroker.listener;

import java.sql.Connection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.store.Hints;
import io.pgbroker.store.Outcome;
import io.pgbroker.store.Run;
import io.pgbroker.store.RunStore;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A transaction in which a handler's writes and its job's completion commit together.
 * Unlike Spring's own, it rolls back on checked exceptions too.
 */
final class CompletingTransaction {

	private final PlatformTransactionManager manager;

	private final DefaultTransactionDefinition definition;

	private final boolean begunByProxy;

	private final JobEncoder encoder;

	private final CallerTransactions callers;

	CompletingTransaction(PlatformTransactionManager manager, TransactionDefinition declared, JobEncoder encoder,
			CallerTransactions callers) {
		this.manager = manager;
		this.begunByProxy = declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW;
		this.definition = new DefaultTransactionDefinition(declared);
		this.definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRED);
		this.encoder = encoder;
		this.callers = callers;
	}

	/**
	 * Whether the method would set aside a transaction begun around it. The job is then
	 * completed from {@link #insideProxy inside its proxy}.
	 */
	boolean isBegunByProxy() {
		return this.begunByProxy;
	}

	/**
	 * Begin the transaction, do the work, complete the job and commit.
	 */
	void execute(JobRun run, Work work) throws Throwable {
		TransactionStatus status = this.manager.getTransaction(this.definition);
		try {
			workAndComplete(run, work);
		}
		catch (Throwable ex) {
			try {
				this.manager.rollback(status);
			}
			catch (RuntimeException rollbackFailure) {
				ex.addSuppressed(rollbackFailure);
			}
			throw ex;
		}
		this.manager.commit(status);
		requireCommitted(run);
	}

	static void requireCommitted(JobRun run) {
		if (!run.isCommitted()) {
			throw new UnexpectedRollbackException("The handler returned, but its transaction rolled back");
		}
	}

	/**
	 * Return advice to go after the proxy's transaction advice. It acts only on the call
	 * that a worker makes.
	 */
	MethodInterceptor insideProxy(HandlerMethod handler) {
		return (invocation) -> {
			JobRun run = JobRun.current();
			if (run == null || !equals(run.endpoint().transaction()) || run.isInCompletingTransaction()
					|| !handler.isImplementationOf(invocation.getMethod())) {
				return invocation.proceed();
			}
			try {
				return workAndComplete(run, invocation::proceed);
			}
			catch (Throwable ex) {
				TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
				throw ex;
			}
		};
	}

	private @Nullable Object workAndComplete(JobRun run, Work work) throws Throwable {
		Connection connection = Objects.requireNonNull(this.callers.currentConnection());
		run.enterCompletingTransaction();
		TransactionSynchronizationManager
			.registerSynchronization(new Completion(run, connection.unwrap(BaseConnection.class)));
		run.transactions().track(connection);
		Object result = work.run();
		Outcome outcome = Outcome
			.succeeded((result != null) ? this.encoder.encodeResult(run.job().type(), result) : null);
		if (!run.beginCommit()) {
			throw new JobTakenException(run, false);
		}
		this.callers.writeAs(null, (sql, hints) -> complete(run, outcome, new RunStore(sql), hints));
		return result;
	}

	private static int complete(JobRun run, Outcome outcome, RunStore store, Hints hints) {
		List<Run> runs = run.runs();
		int recorded = store.succeed(runs, Collections.nCopies(runs.size(), outcome), hints);
		if (recorded < runs.size()) {
			throw new JobTakenException(run, !store.stillOpen(runs).isEmpty());
		}
		run.members().forEach((member) -> member.ended(hints));
		return recorded;
	}

	interface Work {

		@Nullable Object run() throws Throwable;

	}

	/**
	 * Tells the run the truth, even if an {@code afterCommit} callback then throws.
	 */
	private static final class Completion implements TransactionSynchronization {

		private final JobRun run;

		private final BaseConnection connection;

		private boolean aborted;

		Completion(JobRun run, BaseConnection connection) {
			this.run = run;
			this.connection = connection;
		}

		/**
		 * If a {@code beforeCommit} callback swallowed a SQL error, PostgreSQL answers
		 * the commit by rolling back, and Spring never hears of it.
		 */
		@Override
		public void beforeCompletion() {
			this.aborted = this.connection.getTransactionState() == TransactionState.FAILED;
		}

		@Override
		public void afterCompletion(int status) {
			this.run.leaveCompletingTransaction(status == STATUS_COMMITTED && !this.aborted);
		}

	}

	/**
	 * Rolls back the writes of a run that may not complete its job.
	 */
	static final class JobTakenException extends RuntimeException {

		private final boolean onlyLocked;

		JobTakenException(JobRun run, boolean onlyLocked) {
			super("The writes of " + run + " roll back: it was cancelled, timed out, or has passed to another worker");
			this.onlyLocked = onlyLocked;
		}

		/**
		 * Whether the transaction that is taking the job may yet roll back.
		 */
		boolean isOnlyLocked() {
			return this.onlyLocked;
		}

	}

}
