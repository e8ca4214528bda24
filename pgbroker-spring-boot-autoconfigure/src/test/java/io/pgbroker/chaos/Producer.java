package io.pgbroker.chaos;

import java.util.List;
import java.util.function.Function;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;

import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

/**
 * A producer-only Boot application in the harness's JVM, which no fault kills, so that it
 * can testify to what the database told it. Starting it installs the schema.
 */
final class Producer implements AutoCloseable {

	private final TestNode node;

	private final Ledger ledger;

	Producer(String url, Ledger ledger) {
		this.ledger = ledger;
		this.node = new TestNode(new SpringApplicationBuilder(TestCluster.Application.class)
			.properties("spring.datasource.url=" + url, "spring.datasource.hikari.maximum-pool-size=4",
					"spring.datasource.hikari.connection-timeout=1000", "pgbroker.worker.enabled=false")
			.web(WebApplicationType.NONE)
			.bannerMode(Banner.Mode.OFF)
			.registerShutdownHook(false)
			.run());
	}

	List<EnqueuedJob> commit(List<Task> tasks) {
		return commit(tasks, Task::request);
	}

	/**
	 * Enqueue in one transaction. If this throws, it may or may not have committed.
	 */
	List<EnqueuedJob> commit(List<Task> tasks, Function<Task, JobRequest> requests) {
		List<EnqueuedJob> jobs = this.node.transactions().execute((status) -> enqueue(tasks, requests));
		this.ledger.acknowledged(tasks);
		return jobs;
	}

	void rollBack(List<Task> tasks) {
		this.node.transactions().executeWithoutResult((status) -> {
			enqueue(tasks, Task::request);
			status.setRollbackOnly();
		});
	}

	private List<EnqueuedJob> enqueue(List<Task> tasks, Function<Task, JobRequest> requests) {
		List<EnqueuedJob> jobs = this.node.jobs().enqueueAll(tasks.stream().map(requests).toList());
		Ledger.enter(this.node.jdbc(), tasks, jobs);
		return jobs;
	}

	void cancel(long id) {
		Boolean answer = null;
		try {
			answer = this.node.jobs().cancel(id);
		}
		finally {
			this.ledger.cancelled(id, answer);
		}
	}

	TestNode node() {
		return this.node;
	}

	Job job(long id) {
		return this.node.job(id);
	}

	@Override
	public void close() {
		this.node.close();
	}

}
