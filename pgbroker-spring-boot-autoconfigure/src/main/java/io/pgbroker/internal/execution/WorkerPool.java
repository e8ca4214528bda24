package io.pgbroker.internal.execution;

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
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import io.pgbroker.internal.execution.Execution.State;
import io.pgbroker.internal.handler.JobEndpoint;
import io.pgbroker.internal.job.Outcome;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A queue's threads, and the runs that they have been given.
 */
public final class WorkerPool {

	/**
	 * A job that has waited this long for a worker goes back, for another node to take.
	 */
	private static final Duration MAX_WAIT = Duration.ofMillis(250);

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

	private final Set<Execution> runs = ConcurrentHashMap.newKeySet();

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

	public synchronized void open() {
		this.executor.setKeepAliveTime(1, TimeUnit.MINUTES);
		this.open = true;
	}

	/**
	 * Take no more jobs, hand back those that have not started, and let idle threads end.
	 */
	public synchronized void close() {
		this.open = false;
		this.runs.forEach(this::handBack);
		this.executor.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
	}

	public boolean isOpen() {
		return this.open;
	}

	/**
	 * Return the runs whose outcome has not been reported yet.
	 */
	public Collection<Execution> runs() {
		return this.runs;
	}

	public Room room() {
		return this.capacity.room();
	}

	/**
	 * Whether the endpoint's jobs also count against the node's transactional limit.
	 */
	public boolean sharesPool(JobEndpoint endpoint) {
		return this.limitsTransactions && endpoint.holdsConnection();
	}

	/**
	 * Return how many of the endpoint's jobs can run here at once.
	 */
	public int width(JobEndpoint endpoint) {
		int workers = this.executor.getMaximumPoolSize();
		return (sharesPool(endpoint) ? Math.min(workers, this.limits.transactionalWorkers()) : workers)
				* endpoint.batching().jobsPerCall();
	}

	public synchronized Execution submit(JobEndpoint endpoint, List<ClaimedJob> jobs) {
		Execution run = prepare(endpoint, jobs, MAX_WAIT);
		hold(run);
		if (!this.open || !execute(run)) {
			handBack(run);
		}
		return run;
	}

	/**
	 * For the test kit: run jobs on this thread, whether or not the pool is open.
	 */
	public void runHere(JobEndpoint endpoint, List<ClaimedJob> jobs) {
		Execution run = prepare(endpoint, jobs, endpoint.timeout());
		hold(run);
		invoke(run, () -> true);
	}

	private Execution prepare(JobEndpoint endpoint, List<ClaimedJob> jobs, Duration maxWait) {
		return this.invoker.prepare(endpoint, jobs, maxWait, this.capacity.jobsAreShort(endpoint.type()),
				this.completer::committed);
	}

	private void hold(Execution run) {
		this.runs.add(run);
		this.capacity.claimed(run.endpoint().type());
		if (sharesPool(run.endpoint())) {
			this.limits.transactionalCapacity().claimed(run.endpoint().type());
		}
	}

	private boolean execute(Execution run) {
		try {
			this.executor.execute(() -> work(run));
			return true;
		}
		catch (OutOfMemoryError ex) {
			LogFactory.getLog(getClass()).error("No thread could be started for " + run, ex);
			return false;
		}
	}

	private void work(Execution run) {
		withPermit(run, run.isSuspect() ? this.limits.suspectPermit() : null,
				() -> withPermit(run, sharesPool(run.endpoint()) ? this.limits.transactionalPermits() : null,
						() -> invoke(run, this::isOpen)));
	}

	private void withPermit(Execution run, @Nullable Semaphore permits, Runnable work) {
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

	private void invoke(Execution run, BooleanSupplier mayStart) {
		if (run.hasWaitedTooLong() || !mayStart.getAsBoolean()) {
			// After a freeze, workers may wake before the watchdog, and the job be
			// another node's.
			handBack(run);
		}
		if (!run.start()) {
			return;
		}
		long start = System.nanoTime();
		long nanos = -1;
		try {
			Outcome outcome = this.invoker.invoke(run);
			nanos = System.nanoTime() - start;
			if (run.leave()) {
				end(run, Objects.requireNonNullElse(run.verdict(), outcome), nanos, mayStart);
			}
		}
		finally {
			// Even after an OutOfMemoryError, or the worker would count as taken for
			// ever.
			release(run, (nanos >= 0) ? nanos : System.nanoTime() - start);
		}
	}

	private void release(Execution run, long nanos) {
		this.capacity.finished(run.endpoint().type(), nanos);
		if (sharesPool(run.endpoint())) {
			this.limits.transactionalCapacity().finished(run.endpoint().type(), nanos);
		}
		announceRoom(run);
	}

	private void end(Execution run, Outcome outcome, long nanos, BooleanSupplier mayStart) {
		if (!run.splitsOn(outcome)) {
			report(run, outcome, nanos);
			return;
		}
		List<ClaimedJob> jobs = run.members();
		// The second half has to wait for the first.
		List<Execution> halves = Stream.of(jobs.subList(0, jobs.size() / 2), jobs.subList(jobs.size() / 2, jobs.size()))
			.map((half) -> prepare(run.endpoint(), half, run.endpoint().timeout()))
			.toList();
		halves.forEach(this::hold);
		this.runs.remove(run);
		halves.forEach((half) -> invoke(half, mayStart));
	}

	/**
	 * Hand a job back, unless it has started.
	 */
	void handBack(Execution run) {
		if (run.move(State.WAITING, State.ENDED)) {
			report(run, run.isSuspect() ? SUSPECT_HANDED_BACK : Outcome.HANDED_BACK, 0);
			this.capacity.handedBack(run.endpoint().type());
			if (sharesPool(run.endpoint())) {
				this.limits.transactionalCapacity().handedBack(run.endpoint().type());
			}
			announceRoom(run);
		}
	}

	/**
	 * Hand a job back, or if it has started, have its handler stop.
	 */
	public void recall(Execution run) {
		handBack(run);
		run.interrupt(Outcome.HANDED_BACK);
	}

	/**
	 * Report the verdict on an interrupted handler that will not leave. Its worker stays
	 * taken until it does.
	 */
	public void giveUpOn(Execution run) {
		if (run.move(State.INTERRUPTED, State.ENDED)) {
			run.transactions().closeSockets();
			report(run, Objects.requireNonNull(run.verdict()), 0);
		}
	}

	private void report(Execution run, Outcome outcome, long nanos) {
		this.completer.report(run, outcome, nanos);
		this.runs.remove(run);
	}

	private void announceRoom(Execution run) {
		if (this.capacity.calls() > 0
				|| (sharesPool(run.endpoint()) && this.limits.transactionalCapacity().calls() > 0)) {
			this.onRoom.run();
		}
	}

}
