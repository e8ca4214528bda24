package io.pgbroker.internal.transaction;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.PgDriver;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Follows one Spring transaction, to publish its hints once it commits, and to know when
 * it is over. Spring does not say: in {@code afterCommit} and in
 * {@code @TransactionalEventListener}s the connection is still bound and the transaction
 * still reported as active, although nothing will commit it again.
 * <p>
 * A watch is bound to the thread under the transaction's {@link ConnectionHolder}.
 */
public final class TransactionWatch implements TransactionSynchronization {

	/**
	 * Added to the application's transaction managers, to watch from the beginning.
	 */
	public static final TransactionExecutionListener LISTENER = new Listener();

	private final ConnectionHolder holder;

	private final @Nullable TransactionExecution execution;

	private final Map<WakeUps, Hints> unpublished = new HashMap<>();

	/**
	 * Whether the database had begun the transaction before this watch did.
	 */
	private final boolean missedStatements;

	/**
	 * Whether Spring reported a commit that the database never got.
	 */
	private boolean commitWasEmpty;

	private boolean over;

	private TransactionWatch(ConnectionHolder holder, @Nullable TransactionExecution execution) {
		this.holder = holder;
		this.execution = execution;
		this.missedStatements = execution == null && !PgDriver.isIdle(holder.getConnection());
	}

	static @Nullable TransactionWatch of(ConnectionHolder holder) {
		return (TransactionWatch) TransactionSynchronizationManager.getResource(holder);
	}

	/**
	 * Return a watch of the innermost transaction, whatever its data source.
	 */
	static @Nullable TransactionWatch innermost() {
		for (TransactionSynchronization callback : TransactionSynchronizationManager.getSynchronizations()) {
			if (callback instanceof TransactionWatch watch) {
				return watch;
			}
		}
		return null;
	}

	/**
	 * Begin to watch.
	 * @param execution {@code null} if the transaction began unseen, which happens when
	 * its manager is not a bean
	 */
	static TransactionWatch begin(ConnectionHolder holder, @Nullable TransactionExecution execution) {
		TransactionWatch watch = new TransactionWatch(holder, execution);
		TransactionSynchronizationManager.bindResource(holder, watch);
		if (TransactionSynchronizationManager.isSynchronizationActive()) {
			TransactionSynchronizationManager.registerSynchronization(watch);
		}
		return watch;
	}

	boolean isOver() {
		return this.over;
	}

	void publishAfterCommit(WakeUps wakeUps, Hints hints) {
		this.unpublished.computeIfAbsent(wakeUps, (key) -> new Hints()).addAll(hints);
	}

	@Override
	public int getOrder() {
		return Ordered.HIGHEST_PRECEDENCE;
	}

	@Override
	public void afterCommit() {
		// A method that joins a finished transaction gets every callback of a commit, but
		// no commit. If that transaction began unseen, only the connection tells.
		this.commitWasEmpty = this.execution == null && !PgDriver.isIdle(this.holder.getConnection());
		this.over = true;
		if (this.commitWasEmpty && this.missedStatements) {
			this.commitWasEmpty = false;
			throw new IllegalTransactionStateException("Spring reported a commit that did not happen, so pgbroker "
					+ "cannot tell whether this transaction's jobs will be stored. Declare its transaction manager "
					+ "as a bean, or use REQUIRES_NEW after a commit.");
		}
		this.unpublished.forEach(WakeUps::publish);
	}

	@Override
	public void afterCompletion(int status) {
		boolean missedTheCommit = this.over ? this.commitWasEmpty : status == STATUS_COMMITTED;
		this.over = true;
		if (this.execution == null) {
			TransactionSynchronizationManager.unbindResource(this.holder);
		}
		if (missedTheCommit) {
			// The watch began inside a callback, so its jobs may still be uncommitted.
			try {
				this.holder.getConnection().commit();
			}
			catch (SQLException ex) {
				throw new TransactionSystemException("Jobs enqueued after a commit could not be stored", ex);
			}
			afterCommit();
		}
	}

	private static final class Listener implements TransactionExecutionListener {

		@Override
		public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
			if (failure == null && transaction.isNewTransaction()) {
				unbindWatchesOf(transaction);
				for (Object resource : resources()) {
					if (resource instanceof ConnectionHolder holder && of(holder) == null) {
						begin(holder, transaction);
					}
				}
			}
		}

		@Override
		public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
			unbindWatchesOf(transaction);
		}

		@Override
		public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
			unbindWatchesOf(transaction);
		}

		/**
		 * Also those of completed transactions: some failures skip both callbacks above.
		 */
		private static void unbindWatchesOf(TransactionExecution transaction) {
			for (Object resource : resources()) {
				if (resource instanceof TransactionWatch watch && watch.execution != null
						&& (watch.execution.equals(transaction) || watch.execution.isCompleted())) {
					TransactionSynchronizationManager.unbindResource(watch.holder);
				}
			}
		}

		private static List<Object> resources() {
			return List.copyOf(TransactionSynchronizationManager.getResourceMap().values());
		}

	}

}
