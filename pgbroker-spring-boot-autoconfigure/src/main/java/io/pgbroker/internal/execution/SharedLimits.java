package io.pgbroker.internal.execution;

import java.util.concurrent.Semaphore;

/**
 * What all of a node's queues share.
 *
 * @param transactionalWorkers how many transactional jobs may run, so that they leave the
 * rest of the pool to the application
 * @param transactionalCapacity how many of them to hold
 * @param transactionalPermits one for each that may run
 * @param suspectPermit lets one job that is suspected of killing nodes run at a time
 */
public record SharedLimits(int transactionalWorkers, Capacity transactionalCapacity, Semaphore transactionalPermits,
		Semaphore suspectPermit) {

	public SharedLimits(int transactionalWorkers) {
		this(transactionalWorkers, new Capacity(transactionalWorkers), new Semaphore(transactionalWorkers),
				new Semaphore(1, true));
	}

}
