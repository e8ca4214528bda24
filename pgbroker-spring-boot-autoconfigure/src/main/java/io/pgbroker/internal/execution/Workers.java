package io.pgbroker.internal.execution;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;

/**
 * A node's pools of workers, one for each queue.
 */
public final class Workers {

	private final JobInvoker invoker;

	private final Completer completer;

	private final SharedLimits limits;

	private final List<WorkerPool> pools = new CopyOnWriteArrayList<>();

	/**
	 * Create an instance that has no pools yet.
	 * @param transactionalWorkers how many transactional handlers may run at once in the
	 * queues whose concurrency is not set
	 */
	public Workers(JobInvoker invoker, Completer completer, int transactionalWorkers) {
		this.invoker = invoker;
		this.completer = completer;
		this.limits = new SharedLimits(transactionalWorkers);
	}

	/**
	 * Add a queue's pool.
	 * @param onRoom called when it could take more jobs
	 */
	public WorkerPool newPool(QueueSettings settings, ThreadFactory threads, Runnable onRoom) {
		WorkerPool pool = new WorkerPool(settings, threads, this.limits, this.invoker, this.completer, onRoom);
		this.pools.add(pool);
		return pool;
	}

	List<WorkerPool> pools() {
		return this.pools;
	}

	public SharedLimits limits() {
		return this.limits;
	}

}
