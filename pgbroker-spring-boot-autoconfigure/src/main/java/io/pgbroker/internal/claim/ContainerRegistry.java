package io.pgbroker.internal.claim;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.Collectors;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.StoredQueue;
import io.pgbroker.internal.execution.QueueSettings;
import io.pgbroker.internal.execution.WorkerPool;
import io.pgbroker.internal.execution.Workers;
import io.pgbroker.internal.handler.EndpointScanner;
import io.pgbroker.internal.handler.JobEndpoint;
import io.pgbroker.internal.support.SettingsByName;

import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.SmartLifecycle;

/**
 * Builds a container for each queue once all beans exist, and starts and stops them with
 * the application.
 */
public final class ContainerRegistry implements SmartInitializingSingleton, SmartLifecycle {

	private final EndpointScanner scanner;

	private final Claimer claimer;

	private final Node node;

	private final Workers workers;

	private final Settings settings;

	private volatile List<QueueContainer> containers = List.of();

	private volatile boolean running;

	public ContainerRegistry(EndpointScanner scanner, Claimer claimer, Node node, Workers workers, Settings settings) {
		this.workers = workers;
		this.scanner = scanner;
		this.claimer = claimer;
		this.node = node;
		this.settings = settings;
	}

	@Override
	public void afterSingletonsInstantiated() {
		Map<String, List<JobEndpoint>> byQueue = this.scanner.endpoints()
			.stream()
			.collect(Collectors.groupingBy(JobEndpoint::queue, TreeMap::new, Collectors.toList()));
		SettingsByName<QueueSettings> queues = new SettingsByName<>("pgbroker.queues", this.settings.queues());
		queues.checkAgainst(byQueue.keySet());
		this.containers = byQueue.entrySet()
			.stream()
			.map((queue) -> container(queue.getKey(), queues.get(queue.getKey()).orElse(QueueSettings.DEFAULTS),
					queue.getValue()))
			.toList();
		this.containers.forEach(this.claimer::serve);
		this.node.handles(this.containers.stream().flatMap(QueueContainer::handledTypes).toList(),
				() -> this.containers.stream()
					.map((container) -> new StoredQueue(container.getQueue(), container.getConcurrency(),
							container.isRunning(), List.copyOf(container.getTypes())))
					.toList());
		this.node.addListener(new ExclusiveQueues(exclusive(), this.claimer));
	}

	private QueueContainer container(String queue, QueueSettings settings, List<JobEndpoint> endpoints) {
		WorkerPool workers = this.workers.newPool(settings, this.settings.threads().apply("pgbroker-" + queue + "-"),
				this.claimer::wake);
		// A heartbeat tells others whether it runs, and takes or releases an exclusive
		// one.
		return new QueueContainer(queue, settings, endpoints, workers, this.settings.shutdownTimeout(), () -> {
			this.claimer.wake();
			this.node.wake();
		});
	}

	private List<QueueContainer> exclusive() {
		return this.containers.stream().filter(QueueContainer::isExclusive).toList();
	}

	List<QueueContainer> containers() {
		return this.containers;
	}

	@Override
	public void start() {
		if (!exclusive().isEmpty() && this.node.isRunning() && !this.node.isDirect()) {
			throw new InvalidSetupException(
					"Queue '" + exclusive().get(0).getQueue() + "' is exclusive, which takes a session lock, but the "
							+ "database is reached through a pooler that shares its sessions.",
					"Set pgbroker.direct-url to a JDBC URL that bypasses the pooler.");
		}
		this.running = true;
		if (this.settings.autoStartup()) {
			this.containers.forEach(QueueContainer::start);
		}
	}

	/**
	 * Blocks until drained, rather than calling back: Spring would otherwise stop waiting
	 * after its own time-out, and close the pool under handlers that ours still allows.
	 */
	@Override
	public void stop() {
		this.running = false;
		QueueContainer.stop(this.containers, this.settings.shutdownTimeout());
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	@Override
	public int getPhase() {
		return Phase.WORK.value();
	}

	/**
	 * How to build and run containers.
	 *
	 * @param threads makes a thread factory from the prefix of its threads' names
	 */
	public record Settings(Map<String, QueueSettings> queues, Function<String, ThreadFactory> threads,
			boolean autoStartup, Duration shutdownTimeout) {
	}

}
