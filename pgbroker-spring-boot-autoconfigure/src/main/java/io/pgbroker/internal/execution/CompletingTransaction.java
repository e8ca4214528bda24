package io.pgbroker.internal.execution;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;

import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.handler.HandlerCall;
import io.pgbroker.internal.handler.HandlerTransaction;
import io.pgbroker.internal.handler.UnstorableResultException;
import io.pgbroker.internal.jdbc.PgDriver;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.jspecify.annotations.Nullable;

import org.springframework.core.Ordered;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One run's transaction, in which the handler's writes and its job's completion commit
 * together. The bean's other advice is outside it, and so may retry it, skip it or
 * swallow its exceptions.
 */
final class CompletingTransaction implements HandlerCall {

	private static final String JOB_IS_LOCKED = "PB001";

	private static final String JOB_IS_GONE = "PB002";

	private final Execution run;

	private final HandlerTransaction transaction;

	private final JobEncoder encoder;

	private final CallerTransactions callers;

	private Stage stage = Stage.NOT_REACHED;

	private @Nullable Object result;

	/**
	 * What ended the latest try.
	 */
	private @Nullable Throwable failure;

	CompletingTransaction(Execution run, HandlerTransaction transaction, JobEncoder encoder,
			CallerTransactions callers) {
		this.run = run;
		this.transaction = transaction;
		this.encoder = encoder;
		this.callers = callers;
	}

	/**
	 * Begin the transaction, do the work, complete the job and commit. Once that has
	 * happened, or can no longer happen, the work is not done again.
	 */
	@Override
	public @Nullable Object around(Work work) throws Throwable {
		if (this.run.isCommitted()) {
			return this.result;
		}
		if (this.failure instanceof JobTakenException || this.failure instanceof UnstorableResultException) {
			throw this.failure;
		}
		if (this.run.verdict() != null) {
			throw new JobTakenException(this.run, false);
		}
		this.stage = (this.stage == Stage.NOT_REACHED) ? Stage.FIRST_BEGIN : Stage.COMPLETING;
		this.failure = null;
		try {
			return this.transaction.execute(() -> workAndComplete(work));
		}
		catch (Throwable ex) {
			throw failedWith(ex);
		}
	}

	private @Nullable Object workAndComplete(Work work) throws Throwable {
		try {
			Connection connection = Objects.requireNonNull(this.callers.currentConnection());
			TransactionSynchronizationManager
				.registerSynchronization(new Completion(this.run, PgDriver.physical(connection)));
			this.run.transactions().track(connection);
			this.stage = Stage.WORKING;
			Object result = work.run();
			this.stage = Stage.COMPLETING;
			byte[] stored = (result != null)
					? UnstorableResultException.encode(this.encoder, this.run.job().type(), result, null) : null;
			TransactionStatus status = TransactionAspectSupport.currentTransactionStatus();
			boolean commit = status.isNewTransaction() && this.transaction.commitsRightAfter(OpenTransactions.LISTENER);
			RunStore store = new RunStore(this.callers.completing(connection, commit));
			if (commit) {
				this.run.transactions().commitWith(status, () -> completeAndCommit(store, stored));
			}
			else {
				complete(store, stored);
			}
			this.result = result;
			return result;
		}
		catch (Throwable ex) {
			throw failedWith(ex);
		}
	}

	/**
	 * Return the first error of this try. Spring would report a failed rollback in its
	 * place.
	 */
	private Throwable failedWith(Throwable error) {
		if (this.failure == null) {
			this.failure = error;
		}
		else if (!this.failure.equals(error)) {
			this.failure.addSuppressed(error);
		}
		return this.failure;
	}

	/**
	 * Whether the handler never ran, since no transaction could begin.
	 */
	boolean neverBegan() {
		return this.stage == Stage.FIRST_BEGIN;
	}

	/**
	 * For a call that has returned. Advice may answer for a handler that threw, as a
	 * fallback does, but it cannot hide that the handler's writes were lost.
	 */
	void throwUnlessSettled() throws Throwable {
		if (!this.run.isCommitted() && this.stage != Stage.NOT_REACHED && this.stage != Stage.WORKING) {
			throw (this.failure != null) ? this.failure
					: new UnexpectedRollbackException("The handler returned, but its transaction rolled back");
		}
	}

	/**
	 * Sending the commit along saves a round trip, and leaves Spring's own commit nothing
	 * to do. No {@code TransactionException} may leave here: Spring would not roll back,
	 * and its clean-up would then commit the writes without the receipt.
	 */
	private void completeAndCommit(RunStore store, byte @Nullable [] result) {
		try {
			complete(store, result);
		}
		catch (TransactionTimedOutException ex) {
			throw new QueryTimeoutException(ex.getMessage(), ex);
		}
	}

	private void complete(RunStore store, byte @Nullable [] result) {
		if (!this.run.beginCommit()) {
			throw new JobTakenException(this.run, false);
		}
		try {
			store.writeReceipts(this.run.runs(), result);
		}
		catch (DataAccessException ex) {
			String state = (ex.getCause() instanceof SQLException cause) ? cause.getSQLState() : null;
			throw (JOB_IS_LOCKED.equals(state) || JOB_IS_GONE.equals(state))
					? new JobTakenException(this.run, JOB_IS_LOCKED.equals(state)) : ex;
		}
	}

	/**
	 * How far the latest try came.
	 */
	private enum Stage {

		NOT_REACHED, FIRST_BEGIN, WORKING, COMPLETING

	}

	/**
	 * Tells the run the truth, even if an {@code afterCommit} callback then throws.
	 */
	private static final class Completion implements TransactionSynchronization {

		private final Execution run;

		private final Connection connection;

		private boolean aborted;

		Completion(Execution run, Connection connection) {
			this.run = run;
			this.connection = connection;
		}

		/**
		 * If a {@code beforeCommit} callback swallowed a SQL error, PostgreSQL answers
		 * the commit by rolling back, and Spring never hears of it.
		 */
		@Override
		public void beforeCompletion() {
			this.aborted = PgDriver.isAborted(this.connection);
		}

		@Override
		public int getOrder() {
			return Ordered.HIGHEST_PRECEDENCE;
		}

		@Override
		public void afterCommit() {
			afterCompletion(STATUS_COMMITTED);
		}

		@Override
		public void afterCompletion(int status) {
			this.run.endCommit(status == STATUS_COMMITTED && !this.aborted);
		}

	}

	/**
	 * Rolls back the writes of a run that may not complete its job.
	 */
	static final class JobTakenException extends RuntimeException {

		private final boolean onlyLocked;

		JobTakenException(Execution run, boolean onlyLocked) {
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
