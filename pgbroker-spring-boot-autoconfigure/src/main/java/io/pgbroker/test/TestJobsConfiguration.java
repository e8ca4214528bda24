package io.pgbroker.test;

import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Node;
import io.pgbroker.cron.Materialiser;
import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.listener.Completer;
import io.pgbroker.listener.ContainerRegistry;
import io.pgbroker.listener.JobInvoker;
import io.pgbroker.listener.ManualWorker;
import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.Database;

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
	ManualQueue pgBrokerManualQueue(Database database, Node node, ContainerRegistry registry, JobInvoker invoker,
			Completer completer, Materialiser materialiser) {
		return new ManualQueue(database, node,
				new ManualWorker(new ClaimStore(database), node, registry, invoker, completer), materialiser);
	}

	@Bean
	TestJobs testJobs(ManualQueue queue, CallerTransactions transactions, JobEncoder encoder) {
		return new TestJobs(queue, transactions, encoder);
	}

}
