package io.pgbroker.autoconfigure;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

import io.pgbroker.JobListenerContainer;
import io.pgbroker.JobListenerContainerRegistry;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Keeps code that injects the registry working on a node without workers.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Switch.ProducerOnly.class)
final class ProducerOnlyConfiguration {

	@Bean
	JobListenerContainerRegistry jobListenerContainerRegistry() {
		return new JobListenerContainerRegistry() {

			@Override
			public Optional<JobListenerContainer> getContainer(String queue) {
				return Optional.empty();
			}

			@Override
			public Collection<JobListenerContainer> getContainers() {
				return List.of();
			}

		};
	}

}
