package io.pgbroker.listener;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;

import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.store.Database;
import io.pgbroker.store.Run;
import io.pgbroker.store.RunStore;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transactions that one run has open on our data source. Each is named after the run,
 * so that another node can end it, and remembered, so that this node can cancel its SQL.
 */
public final class OpenTransactions {

	/**
	 * Added to the application's transaction managers, to see what handlers begin.
	 */
	public static final TransactionExecutionListener LISTENER = new Listener();

	private static final Log logger = LogFactory.getLog(OpenTransactions.class);

	private final Run run;

	private final Database database;

	private final CallerTransactions callers;

	/**
	 * Held while a connection is acted on, so that it cannot go back to the pool, and on
	 * to someone else's statement, meanwhile.
	 */
	private final Lock lock = new ReentrantLock();

	private final List<BaseConnection> connections = new ArrayList<>(1);

	OpenTransactions(Run run, Database database, CallerTransactions callers) {
		this.run = run;
		this.database = database;
		this.callers = callers;
	}

	/**
	 * Follow the current transaction to its end, unless it is followed already.
	 */
	void track(Connection connection) throws SQLException {
		BaseConnection physical = connection.unwrap(BaseConnection.class);
		// Only the handler's thread changes the list, so it may read it without the lock.
		if (!this.connections.contains(physical)) {
			locked(() -> this.connections.add(physical));
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCompletion(int status) {
					locked(() -> OpenTransactions.this.connections.remove(physical));
				}

			});
			new RunStore(this.database.joining(connection)).nameTransaction(this.run);
		}
	}

	void cancelStatements() {
		inBackground(BaseConnection::cancelQuery);
	}

	/**
	 * For a handler that is stuck on a socket that nothing will ever answer.
	 */
	void closeSockets() {
		inBackground((connection) -> connection.abort(Runnable::run));
	}

	/**
	 * Cancelling opens a connection, which may take as long as the network likes.
	 */
	private void inBackground(Action action) {
		Thread thread = new Thread(() -> locked(() -> this.connections.forEach((connection) -> {
			try {
				action.apply(connection);
			}
			catch (SQLException ex) {
				logger.debug("Could not stop a handler's SQL", ex);
			}
		})), "pgbroker-cancel");
		thread.setDaemon(true);
		thread.start();
	}

	private void locked(Runnable action) {
		this.lock.lock();
		try {
			action.run();
		}
		finally {
			this.lock.unlock();
		}
	}

	private interface Action {

		void apply(BaseConnection connection) throws SQLException;

	}

	private static final class Listener implements TransactionExecutionListener {

		@Override
		public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
			JobRun run = JobRun.current();
			if (run == null || failure != null || !TransactionSynchronizationManager.isSynchronizationActive()) {
				return;
			}
			try {
				Connection connection = run.transactions().callers.currentConnection();
				if (connection != null) {
					run.transactions().track(connection);
				}
			}
			catch (SQLException | RuntimeException ex) {
				// Spring would not clean up after a throw here. The next statement fails
				// anyway.
				logger.debug("Could not name a handler's transaction", ex);
			}
		}

	}

}
