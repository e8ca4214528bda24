package io.pgbroker;

import java.util.Set;

import org.springframework.context.Lifecycle;

/**
 * The workers of one queue on this node. Stopping and starting it leaves other nodes
 * alone.
 */
public interface JobListenerContainer extends Lifecycle {

	/**
	 * Return the queue's name.
	 * @return the name, in lower case
	 */
	String getQueue();

	/**
	 * Return the job types that the queue's handlers run.
	 * @return the types' names, aliases included
	 */
	Set<String> getTypes();

	/**
	 * Return how many handlers may run at once.
	 * @return the number of workers
	 */
	int getConcurrency();

	/**
	 * Stop claiming, hand back the jobs that have not started, and wait for the running
	 * ones. Those still running after {@code pgbroker.worker.shutdown-timeout} are
	 * interrupted and handed back too, without losing an attempt.
	 */
	@Override
	void stop();

}
