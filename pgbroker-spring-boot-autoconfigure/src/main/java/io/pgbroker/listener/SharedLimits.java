package io.pgbroker.listener;

import java.util.concurrent.Semaphore;

/**
 * What all of a node's queues share.
 *
 * @param transactionalCapacity how many transactional jobs to hold
 * @param transactionalPermits how many may run, so that they leave the rest of the pool
 * to the application
 * @param suspectPermit lets one job that is suspected of killing nodes run at a time
 */
record SharedLimits(Capacity transactionalCapacity, Semaphore transactionalPermits, Semaphore suspectPermit) {

	SharedLimits(int transactionalWorkers) {
		this(new Capacity(transactionalWorkers), new Semaphore(transactionalWorkers), new Semaphore(1, true));
	}

}
