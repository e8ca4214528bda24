package io.pgbroker.chaos;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * A thread that repeats a producer's work through every fault, until it is closed.
 */
final class Repeater implements AutoCloseable {

	private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

	private final Future<?> stream;

	Repeater(int pauseMillis, Runnable work) {
		this.stream = this.thread.scheduleWithFixedDelay(() -> attempt(work), 0, pauseMillis, TimeUnit.MILLISECONDS);
	}

	static void attempt(Runnable work) {
		try {
			work.run();
		}
		catch (DataAccessException | TransactionException ex) {
			// A fault. The ledger says whether it committed.
		}
	}

	@Override
	public void close() throws InterruptedException, ExecutionException {
		if (!this.thread.isShutdown() && this.stream.isDone()) {
			this.stream.get();
		}
		this.thread.shutdown();
		this.thread.awaitTermination(1, TimeUnit.MINUTES);
	}

}
