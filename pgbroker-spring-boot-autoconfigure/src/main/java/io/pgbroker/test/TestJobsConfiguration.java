package io.pgbroker.test;

import io.pgbroker.internal.claim.Claimer;
import io.pgbroker.internal.claim.ContainerRegistry;
import io.pgbroker.internal.claim.ManualWorker;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cron.Materialiser;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.execution.Completer;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.maintenance.Promoter;
import io.pgbroker.internal.transaction.CallerTransactions;
import io.pgbroker.internal.workflow.Resolver;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Keeps every background loop from starting, and puts {@link TestJobs} in their place.
 */
@Configuration(proxyBeanMethods = false)
final class TestJobsConfiguration {

	@Bean
	static BeanPostProcessor pgBrokerManualLoops() {
		return new BeanPostProcessor() {

			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (bean instanceof Loop loop) {
					loop.disableAutoStartup();
				}
				return bean;
			}

		};
	}

	@Bean
	ManualQueue pgBrokerManualQueue(Database database, Node node, ContainerRegistry registry, Claimer claimer,
			Completer completer, Materialiser materialiser, Resolver resolver, Promoter promoter) {
		return new ManualQueue(database, node, new ManualWorker(database, node, registry, claimer, completer),
				materialiser, resolver, promoter);
	}

	@Bean
	TestJobs testJobs(ManualQueue queue, CallerTransactions transactions, JobEncoder encoder) {
		return new TestJobs(queue, transactions, encoder);
	}

}
