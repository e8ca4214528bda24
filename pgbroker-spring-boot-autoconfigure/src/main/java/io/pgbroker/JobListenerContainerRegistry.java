package io.pgbroker;

import java.util.Collection;
import java.util.Optional;

/**
 * The bean that holds this node's {@link JobListenerContainer containers}, one for each
 * queue that has a handler. It is empty on a producer-only node.
 */
public interface JobListenerContainerRegistry {

	/**
	 * Look a container up.
	 * @param queue the queue's name, in any letter case
	 * @return its container, or empty if no handler on this node uses that queue
	 */
	Optional<JobListenerContainer> getContainer(String queue);

	/**
	 * Return all containers.
	 * @return the containers, ordered by queue name
	 */
	Collection<JobListenerContainer> getContainers();

}
