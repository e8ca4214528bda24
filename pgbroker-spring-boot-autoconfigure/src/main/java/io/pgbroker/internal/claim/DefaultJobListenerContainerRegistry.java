package io.pgbroker.internal.claim;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

import io.pgbroker.JobListenerContainer;
import io.pgbroker.JobListenerContainerRegistry;
import org.jspecify.annotations.Nullable;

/**
 * The application's view of {@link ContainerRegistry}. It is a bean of its own, so that a
 * test can replace it while the workers run.
 */
public final class DefaultJobListenerContainerRegistry implements JobListenerContainerRegistry {

	private final @Nullable ContainerRegistry registry;

	/**
	 * Create an instance.
	 * @param registry {@code null} on a node without workers
	 */
	public DefaultJobListenerContainerRegistry(@Nullable ContainerRegistry registry) {
		this.registry = registry;
	}

	@Override
	public Collection<JobListenerContainer> getContainers() {
		return (this.registry != null) ? List.copyOf(this.registry.containers()) : List.of();
	}

	@Override
	public Optional<JobListenerContainer> getContainer(String queue) {
		return getContainers().stream()
			.filter((container) -> container.getQueue().equalsIgnoreCase(queue.strip()))
			.findFirst();
	}

}
