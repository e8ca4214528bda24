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
 * A queue's threads, and the executions that they have been given.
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
	 * The same one serves after a stop and a start, so old and new jobs together never
	 * have more threads than the queue's concurrency. Cluster-wide limits count on that.
	 */
	private final ThreadPoolExecutor executor;

	private final Capacity capacity;

	private final List<Capacity> ownCapacity;

	private final List<Capacity> ownAndSharedCapacity;

	private final SharedLimits limits;

	private final boolean limitsTransactions;

	private final JobInvoker invoker;

	private final Completer completer;

	private final Runnable onRoom;

	private final Set<Execution> executions = ConcurrentHashMap.newKeySet();

	private volatile boolean open;

	WorkerPool(QueueSettings settings, ThreadFactory threads, SharedLimits limits, JobInvoker invoker,
			Completer completer, Runnable onRoom) {
		this.executor = new ThreadPoolExecutor(settings.workers(), settings.workers(), 1, TimeUnit.MINUTES,
				new LinkedBlockingQueue<>(), threads);
		this.executor.allowCoreThreadTimeOut(true);
		this.capacity = new Capacity(settings.workers());
		this.ownCapacity = List.of(this.capacity);
		this.ownAndSharedCapacity = List.of(this.capacity, limits.transactionalCapacity());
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
		this.executions.forEach(this::handBack);
		this.executor.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
	}

	public boolean isOpen() {
		return this.open;
	}

	/**
	 * Return the executions whose outcome has not been reported yet.
	 */
	public Collection<Execution> executions() {
		return this.executions;
	}

	public Room room() {
		return this.capacity.room();
	}

	/**
	 * Whether the endpoint's jobs also count against the node's transactional limit.
	 */
	public boolean needsTransactionalRoom(JobEndpoint endpoint) {
		return this.limitsTransactions && endpoint.holdsConnection();
	}

	/**
	 * Return how many of the endpoint's jobs can run here at once.
	 */
	public int width(JobEndpoint endpoint) {
		int workers = this.executor.getMaximumPoolSize();
		return (needsTransactionalRoom(endpoint) ? Math.min(workers, this.limits.transactionalWorkers()) : workers)
				* endpoint.batching().jobsPerCall();
	}

	public synchronized Execution submit(JobEndpoint endpoint, List<ClaimedJob> jobs) {
		Execution execution = prepare(endpoint, jobs, MAX_WAIT);
		hold(execution);
		if (!this.open || !execute(execution)) {
			handBack(execution);
		}
		return execution;
	}

	/**
	 * For the test kit: run jobs on this thread, whether or not the pool is open.
	 */
	public void runHere(JobEndpoint endpoint, List<ClaimedJob> jobs) {
		Execution execution = prepare(endpoint, jobs, endpoint.timeout());
		hold(execution);
		invoke(execution, () -> true);
	}

	private Execution prepare(JobEndpoint endpoint, List<ClaimedJob> jobs, Duration maxWait) {
		return this.invoker.prepare(endpoint, jobs, maxWait, this.capacity.jobsAreShort(endpoint.type()),
				this.completer::committed);
	}

	private void hold(Execution execution) {
		this.executions.add(execution);
		for (Capacity capacity : capacitiesOf(execution)) {
			capacity.claimed(execution.endpoint().type(), execution.job().payload().size());
		}
	}

	/**
	 * Return the capacities that an execution counts against.
	 */
	private List<Capacity> capacitiesOf(Execution execution) {
		return needsTransactionalRoom(execution.endpoint()) ? this.ownAndSharedCapacity : this.ownCapacity;
	}

	private boolean execute(Execution execution) {
		try {
			this.executor.execute(() -> work(execution));
			return true;
		}
		catch (OutOfMemoryError ex) {
			LogFactory.getLog(getClass()).error("No thread could be started for " + execution, ex);
			return false;
		}
	}

	private void work(Execution execution) {
		withPermit(execution, execution.isSuspect() ? this.limits.suspectPermit() : null,
				() -> withPermit(execution,
						needsTransactionalRoom(execution.endpoint()) ? this.limits.transactionalPermits() : null,
						() -> invoke(execution, this::isOpen)));
	}

	private void withPermit(Execution execution, @Nullable Semaphore permits, Runnable work) {
		if (permits == null) {
			work.run();
		}
		else if (execution.isIn(State.WAITING) && acquire(permits)) {
			try {
				work.run();
			}
			finally {
				permits.release();
			}
		}
		else {
			handBack(execution);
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

	private void invoke(Execution execution, BooleanSupplier mayStart) {
		if (execution.hasWaitedTooLong() || !mayStart.getAsBoolean()) {
			// After the JVM has been frozen, the job may be another node's by now, and
			// this worker may wake before the watchdog does.
			handBack(execution);
		}
		if (!execution.start()) {
			return;
		}
		long start = System.nanoTime();
		long nanos = -1;
		try {
			Outcome outcome = this.invoker.invoke(execution);
			nanos = System.nanoTime() - start;
			if (execution.leave()) {
				end(execution, Objects.requireNonNullElse(execution.verdict(), outcome), nanos, mayStart);
			}
		}
		finally {
			// Even after an OutOfMemoryError, or the worker would count as taken for
			// ever.
			release(execution, (nanos >= 0) ? nanos : System.nanoTime() - start);
		}
	}

	private void release(Execution execution, long nanos) {
		for (Capacity capacity : capacitiesOf(execution)) {
			capacity.finished(execution.endpoint().type(), nanos);
		}
		announceRoom(execution);
	}

	private void end(Execution execution, Outcome outcome, long nanos, BooleanSupplier mayStart) {
		if (!execution.splitsOn(outcome)) {
			report(execution, outcome, nanos);
			return;
		}
		List<ClaimedJob> jobs = execution.members();
		// The second half has to wait for the first.
		List<Execution> halves = Stream.of(jobs.subList(0, jobs.size() / 2), jobs.subList(jobs.size() / 2, jobs.size()))
			.map((half) -> prepare(execution.endpoint(), half, execution.endpoint().timeout()))
			.toList();
		halves.forEach(this::hold);
		this.executions.remove(execution);
		halves.forEach((half) -> invoke(half, mayStart));
	}

	/**
	 * Hand a job back, unless it has started.
	 */
	void handBack(Execution execution) {
		if (execution.move(State.WAITING, State.ENDED)) {
			report(execution, execution.isSuspect() ? SUSPECT_HANDED_BACK : Outcome.HANDED_BACK, 0);
			for (Capacity capacity : capacitiesOf(execution)) {
				capacity.handedBack(execution.endpoint().type());
			}
			announceRoom(execution);
		}
	}

	/**
	 * Hand a job back, or if it has started, have its handler stop.
	 */
	public void recall(Execution execution) {
		handBack(execution);
		execution.interrupt(Outcome.HANDED_BACK);
	}

	/**
	 * Report the verdict on an interrupted handler that will not leave. Its worker stays
	 * taken until it does.
	 */
	public void giveUpOn(Execution execution) {
		if (execution.move(State.INTERRUPTED, State.ENDED)) {
			execution.transactions().closeSockets();
			report(execution, Objects.requireNonNull(execution.verdict()), 0);
		}
	}

	private void report(Execution execution, Outcome outcome, long nanos) {
		this.completer.report(execution, outcome, nanos);
		this.executions.remove(execution);
	}

	private void announceRoom(Execution execution) {
		for (Capacity capacity : capacitiesOf(execution)) {
			if (capacity.calls() > 0) {
				this.onRoom.run();
				return;
			}
		}
	}

}
