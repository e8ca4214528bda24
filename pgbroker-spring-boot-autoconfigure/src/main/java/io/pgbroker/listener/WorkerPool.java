package io.pgbroker.listener;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

import io.pgbroker.listener.JobRun.State;
import io.pgbroker.store.Outcome;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A queue's threads, and the runs that they have been given.
 */
final class WorkerPool {

	/**
	 * A job that has waited this long for a worker goes back, for another node to take.
	 */
	static final Duration MAX_WAIT = Duration.ofMillis(250);

	/**
	 * A suspect that kept its place would be claimed again at once, ahead of other jobs.
	 */
	private static final Outcome SUSPECT_HANDED_BACK = Outcome.snoozed(Duration.ofSeconds(1));

	/**
	 * It outlasts every stop, so that a restart cannot add workers to those that are
	 * still draining. Cluster-wide limits count on that.
	 */
	private final ThreadPoolExecutor executor;

	private final Capacity capacity;

	private final SharedLimits limits;

	private final boolean limitsTransactions;

	private final JobInvoker invoker;

	private final Completer completer;

	private final Runnable onRoom;

	private final Set<JobRun> runs = ConcurrentHashMap.newKeySet();

	private volatile boolean open;

	WorkerPool(QueueSettings settings, ThreadFactory threads, SharedLimits limits, JobInvoker invoker,
			Completer completer, Runnable onRoom) {
		this.executor = new ThreadPoolExecutor(settings.workers(), settings.workers(), 1, TimeUnit.MINUTES,
				new LinkedBlockingQueue<>(), threads);
		this.executor.allowCoreThreadTimeOut(true);
		this.capacity = new Capacity(settings.workers());
		this.limits = limits;
		this.limitsTransactions = settings.concurrency() == null;
		this.invoker = invoker;
		this.completer = completer;
		this.onRoom = onRoom;
	}

	synchronized void open() {
		this.executor.setKeepAliveTime(1, TimeUnit.MINUTES);
		this.open = true;
	}

	/**
	 * Take no more jobs, hand back those that have not started, and let idle threads end.
	 */
	synchronized void close() {
		this.open = false;
		this.runs.forEach(this::handBack);
		this.executor.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
	}

	boolean isOpen() {
		return this.open;
	}

	/**
	 * Return the runs whose outcome has not been reported yet.
	 */
	Collection<JobRun> runs() {
		return this.runs;
	}

	int room() {
		return this.capacity.room();
	}

	/**
	 * Whether the endpoint's jobs also count against the node's transactional limit.
	 */
	boolean isLimited(JobEndpoint endpoint) {
		return this.limitsTransactions && endpoint.holdsConnection();
	}

	/**
	 * Return how many of the endpoint's jobs can run here at once.
	 */
	int width(JobEndpoint endpoint) {
		int workers = this.executor.getMaximumPoolSize();
		return (isLimited(endpoint) ? Math.min(workers, this.limits.transactionalWorkers()) : workers)
				* endpoint.batching().jobsPerCall();
	}

	synchronized void submit(JobRun run) {
		hold(run);
		if (!this.open || !execute(run)) {
			handBack(run);
		}
	}

	private void hold(JobRun run) {
		this.runs.add(run);
		this.capacity.claimed();
		if (isLimited(run.endpoint())) {
			this.limits.transactionalCapacity().claimed();
		}
	}

	private boolean execute(JobRun run) {
		try {
			this.executor.execute(() -> work(run));
			return true;
		}
		catch (OutOfMemoryError ex) {
			LogFactory.getLog(getClass()).error("No thread could be started for " + run, ex);
			return false;
		}
	}

	private void work(JobRun run) {
		withPermit(run, run.isSuspect() ? this.limits.suspectPermit() : null, () -> withPermit(run,
				isLimited(run.endpoint()) ? this.limits.transactionalPermits() : null, () -> invoke(run)));
	}

	private void withPermit(JobRun run, @Nullable Semaphore permits, Runnable work) {
		if (permits == null) {
			work.run();
		}
		else if (run.isIn(State.WAITING) && acquire(permits)) {
			try {
				work.run();
			}
			finally {
				permits.release();
			}
		}
		else {
			handBack(run);
		}
	}

	private static boolean acquire(Semaphore permits) {
		try {
			return permits.tryAcquire(MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS);
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
			return false;
		}
	}

	private void invoke(JobRun run) {
		if (run.hasWaitedTooLong() || !isOpen()) {
			// After a freeze, workers may wake before the watchdog, and the job be
			// another node's.
			handBack(run);
		}
		if (!run.start()) {
			return;
		}
		long start = System.nanoTime();
		Outcome outcome;
		try {
			outcome = this.invoker.invoke(run);
		}
		catch (Throwable ex) {
			// Out of memory while decoding, say, or an exception whose own methods throw.
			outcome = JobInvoker.failed(run, new IllegalStateException("Unexpected " + ex.getClass().getName()));
		}
		long nanos = System.nanoTime() - start;
		if (run.leave()) {
			end(run, Objects.requireNonNullElse(run.verdict(), outcome), nanos);
		}
		this.capacity.finished(nanos);
		if (isLimited(run.endpoint())) {
			this.limits.transactionalCapacity().finished(nanos);
		}
		announceRoom(run);
	}

	private void end(JobRun run, Outcome outcome, long nanos) {
		if (!run.splitsOn(outcome)) {
			report(run, outcome, nanos);
			return;
		}
		List<JobRun> halves = this.invoker.split(run);
		halves.forEach(this::hold);
		this.runs.remove(run);
		halves.forEach(this::invoke);
	}

	/**
	 * Hand a job back, unless it has started.
	 */
	void handBack(JobRun run) {
		if (run.move(State.WAITING, State.ENDED)) {
			report(run, run.isSuspect() ? SUSPECT_HANDED_BACK : Outcome.HANDED_BACK, 0);
			this.capacity.handedBack();
			if (isLimited(run.endpoint())) {
				this.limits.transactionalCapacity().handedBack();
			}
			announceRoom(run);
		}
	}

	/**
	 * Hand a job back, or if it has started, have its handler stop.
	 */
	void recall(JobRun run) {
		handBack(run);
		run.interrupt(Outcome.HANDED_BACK);
	}

	/**
	 * Report the verdict on an interrupted handler that will not leave. Its worker stays
	 * taken until it does.
	 */
	void giveUpOn(JobRun run) {
		if (run.move(State.INTERRUPTED, State.ENDED)) {
			run.transactions().closeSockets();
			report(run, Objects.requireNonNull(run.verdict()), 0);
		}
	}

	private void report(JobRun run, Outcome outcome, long nanos) {
		this.completer.report(run, outcome, nanos);
		this.runs.remove(run);
	}

	private void announceRoom(JobRun run) {
		if (this.capacity.room() > 0 || (isLimited(run.endpoint()) && this.limits.transactionalCapacity().room() > 0)) {
			this.onRoom.run();
		}
	}

}
