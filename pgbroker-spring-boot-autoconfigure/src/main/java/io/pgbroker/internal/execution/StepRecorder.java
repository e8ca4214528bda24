package io.pgbroker.internal.execution;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import io.pgbroker.JobStep;
import io.pgbroker.internal.execution.StepStore.Finished;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

import org.springframework.dao.DataAccessException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Records the plain steps of all of a node's workers. Those that finish while one commit
 * is under way share the next, which the first of their workers to wake sends.
 */
public final class StepRecorder {

	private final CallerTransactions callers;

	private final Lock lock = new ReentrantLock();

	private final Condition written = this.lock.newCondition();

	private Batch filling = new Batch();

	private boolean writing;

	StepRecorder(CallerTransactions callers) {
		this.callers = callers;
	}

	/**
	 * Return, once the record has committed, whether the run is still current.
	 */
	boolean record(Finished step) {
		// Such a thread may hold a connection, which another's write could be waiting
		// for.
		Set<Long> current = TransactionSynchronizationManager.isSynchronizationActive() ? null : writeWithOthers(step);
		return ((current != null) ? current : write(List.of(step))).contains(step.run().id());
	}

	/**
	 * Return {@code null} if that failed, perhaps for a reason that only another step
	 * has.
	 */
	private @Nullable Set<Long> writeWithOthers(Finished step) {
		Batch batch;
		this.lock.lock();
		try {
			batch = this.filling;
			batch.steps.add(step);
			while (this.writing && !batch.done) {
				this.written.awaitUninterruptibly();
			}
			if (batch.done) {
				return batch.current;
			}
			this.writing = true;
			this.filling = new Batch();
		}
		finally {
			this.lock.unlock();
		}
		try {
			batch.current = write(batch.steps);
		}
		catch (DataAccessException ex) {
			LogFactory.getLog(getClass()).debug("Could not record steps together", ex);
		}
		finally {
			finish(batch);
		}
		return batch.current;
	}

	private void finish(Batch batch) {
		this.lock.lock();
		try {
			batch.done = true;
			this.writing = false;
			this.written.signalAll();
		}
		finally {
			this.lock.unlock();
		}
	}

	/**
	 * Work that is done is recorded even if the handler has been told to stop, which
	 * would otherwise end its wait for a connection.
	 */
	private Set<Long> write(List<Finished> steps) {
		boolean interrupted = Thread.interrupted();
		try {
			return Set.copyOf(this.callers.recordAs(null,
					(sql, hints) -> new StepStore(sql).finish(steps, JobStep.State.SUCCEEDED)));
		}
		finally {
			if (interrupted) {
				Thread.currentThread().interrupt();
			}
		}
	}

	private static final class Batch {

		private final List<Finished> steps = new ArrayList<>();

		private boolean done;

		private @Nullable Set<Long> current;

	}

}
