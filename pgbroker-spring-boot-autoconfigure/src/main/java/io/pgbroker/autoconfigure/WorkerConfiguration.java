package io.pgbroker.autoconfigure;

import java.time.Duration;
import java.util.concurrent.ThreadFactory;

import io.pgbroker.JobInterceptor;
import io.pgbroker.JobTemplate;
import io.pgbroker.internal.claim.Claimer;
import io.pgbroker.internal.claim.ContainerRegistry;
import io.pgbroker.internal.claim.DefaultJobListenerContainerRegistry;
import io.pgbroker.internal.claim.Poller;
import io.pgbroker.internal.cluster.Activity;
import io.pgbroker.internal.cluster.Meters;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.StatisticsRecorder;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.context.CallerContext;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.execution.Completer;
import io.pgbroker.internal.execution.Interceptors;
import io.pgbroker.internal.execution.JobInvoker;
import io.pgbroker.internal.execution.ProgressReporter;
import io.pgbroker.internal.execution.RunServices;
import io.pgbroker.internal.execution.Watchdog;
import io.pgbroker.internal.execution.Workers;
import io.pgbroker.internal.handler.EndpointScanner;
import io.pgbroker.internal.handler.HandlerTransactions;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.maintenance.Housekeeper;
import io.pgbroker.internal.maintenance.Promoter;
import io.pgbroker.internal.maintenance.Rescuer;
import io.pgbroker.internal.maintenance.Vacuumer;
import io.pgbroker.internal.transaction.CallerTransactions;
import io.pgbroker.internal.workflow.Resolver;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The parts of a node that runs handlers.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Switch.Worker.class)
final class WorkerConfiguration {

	private static final Duration MIN_NETWORK_TIMEOUT = Duration.ofSeconds(10);

	private final Database database;

	private final WakeUps wakeUps;

	private final PgBrokerProperties properties;

	private final ConnectionPool pool;

	WorkerConfiguration(Database database, WakeUps wakeUps, PgBrokerProperties properties) {
		this.database = background(database, properties);
		this.wakeUps = wakeUps;
		this.properties = properties;
		this.pool = new ConnectionPool(database.dataSource(), properties);
	}

	static Database background(Database database, PgBrokerProperties properties) {
		Duration lease = properties.worker().lease();
		return database.withNetworkTimeout((lease.compareTo(MIN_NETWORK_TIMEOUT) > 0) ? lease : MIN_NETWORK_TIMEOUT);
	}

	@Bean
	Node pgBrokerNode() {
		return new Node(this.database, this.pool.dedicated(), this.wakeUps, this.properties.worker().lease());
	}

	@Bean
	HandlerTransactions pgBrokerHandlerTransactions(ConfigurableListableBeanFactory beans, CallerTransactions callers,
			ApplicationEventPublisher events) {
		return new HandlerTransactions(beans, this.database, callers, events);
	}

	@Bean
	StatisticsRecorder pgBrokerStatisticsRecorder(ObjectProvider<ContainerRegistry> containers) {
		// Not the public registry's bean, which a test may have replaced.
		return new StatisticsRecorder(this.database,
				() -> new DefaultJobListenerContainerRegistry(containers.getObject()));
	}

	@Bean
	Completer pgBrokerCompleter(Meters meters, StatisticsRecorder statistics, Activity activity) {
		return new Completer(this.database, this.wakeUps, statistics.waitsAndRuns(meters), activity);
	}

	@Bean
	JobInvoker pgBrokerJobInvoker(JobEncoder encoder, CallerTransactions callers, HandlerTransactions transactions,
			ObjectProvider<JobTemplate> jobs, ObjectProvider<JobInterceptor> interceptors, CallerContext context,
			Node node) {
		return new JobInvoker(new RunServices(encoder, callers, transactions, jobs::getObject), this.database,
				new Interceptors(() -> interceptors.orderedStream().toList(), context), node);
	}

	@Bean
	Workers pgBrokerWorkers(JobInvoker invoker, Completer completer) {
		return new Workers(invoker, completer, this.pool.transactionalWorkers());
	}

	@Bean
	Claimer pgBrokerClaimer(Node node, Completer completer, Workers workers, Meters meters,
			StatisticsRecorder statistics) {
		return new Claimer(this.database, node, this.wakeUps, completer, workers.limits(),
				statistics.waitsAndRuns(meters));
	}

	@Bean
	EndpointScanner pgBrokerEndpointScanner(ConfigurableListableBeanFactory beans, HandlerTransactions transactions,
			JobEncoder encoder) {
		return new EndpointScanner(beans, this.properties.handlers(), transactions, encoder);
	}

	@Bean
	ContainerRegistry pgBrokerContainerRegistry(ConfigurableListableBeanFactory beans, Environment environment,
			EndpointScanner scanner, Claimer claimer, Node node, Workers workers) {
		node.reads(scanner::payloadFields);
		boolean virtual = Threading.VIRTUAL.isActive(environment);
		ClassLoader classLoader = beans.getBeanClassLoader();
		return new ContainerRegistry(scanner, claimer, node, workers,
				new ContainerRegistry.Settings(this.properties.queues(),
						(prefix) -> threads(prefix, virtual, classLoader), this.properties.worker().autoStartup(),
						this.properties.worker().shutdownTimeout()));
	}

	/**
	 * Daemons, so that a handler that ignores shutdown cannot hold the JVM. Until then
	 * the claimer keeps it alive.
	 */
	private static ThreadFactory threads(String prefix, boolean virtual, @Nullable ClassLoader classLoader) {
		ThreadFactory threads = virtual ? new VirtualThreadTaskExecutor(prefix).getVirtualThreadFactory()
				: new CustomizableThreadFactory(prefix);
		return (work) -> {
			Thread thread = threads.newThread(work);
			thread.setDaemon(true);
			thread.setContextClassLoader(classLoader);
			return thread;
		};
	}

	@Bean
	Poller pgBrokerPoller(Node node) {
		return new Poller(this.database, node, this.wakeUps, this.properties.worker().pollInterval());
	}

	@Bean
	Watchdog pgBrokerWatchdog(Node node, Workers workers) {
		return new Watchdog(node, workers, this.wakeUps);
	}

	@Bean
	ProgressReporter pgBrokerProgressReporter(Node node, Workers workers) {
		return new ProgressReporter(node, workers);
	}

	@Bean
	Promoter pgBrokerPromoter() {
		return new Promoter(this.database, this.wakeUps);
	}

	@Bean
	Resolver pgBrokerResolver() {
		return new Resolver(this.database, this.wakeUps);
	}

	@Bean
	Rescuer pgBrokerRescuer(Node node, Meters meters) {
		return new Rescuer(this.database, node, this.wakeUps, meters);
	}

	@Bean
	Vacuumer pgBrokerVacuumer(Completer completer) {
		return new Vacuumer(this.database, completer::recorded);
	}

	@Bean
	Housekeeper pgBrokerHousekeeper(Node node) {
		return new Housekeeper(this.database, node, this.wakeUps, this.properties.retention(),
				(int) this.properties.maxPayloadSize().toBytes());
	}

}
