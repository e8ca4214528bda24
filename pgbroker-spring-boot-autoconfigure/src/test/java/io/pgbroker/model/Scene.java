package io.pgbroker.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

import io.pgbroker.JobTenants;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;

/**
 * Two nodes, their model, and the dice and the log of one history.
 */
final class Scene {

	final Model model = new Model();

	final Admission admission = new Admission(this.model);

	final Runs runs = new Runs();

	final List<TestNode> nodes = new ArrayList<>();

	final TestCluster cluster;

	final Random random;

	final int workers;

	/**
	 * The tenants to pick from, among them {@code null} for none.
	 */
	final List<String> tenants = new ArrayList<>();

	private final StringBuilder log = new StringBuilder();

	Scene(TestCluster cluster, long seed) {
		this.cluster = cluster;
		this.random = new Random(seed);
		int concurrency = (seed % 4 < 2) ? 2 : 3;
		this.workers = 2 * concurrency;
		this.tenants.add(null);
		if (seed % 2 == 0) {
			this.tenants.addAll(List.of("north", "north", "south"));
		}
		for (int i = 0; i < 2; i++) {
			this.nodes.add(cluster.node(HeldHandlers.class)
				.withBean(this.runs)
				.with("pgbroker.queues.default.concurrency=" + concurrency, "pgbroker.worker.poll-interval=100ms",
						"pgbroker.worker.shutdown-timeout=10ms",
						// A call that waits for one of the model's own transactions would
						// hang.
						"spring.datasource.hikari.connection-init-sql=SET lock_timeout = '10s'")
				.start());
		}
	}

	<T> T pick(List<T> choices) {
		return choices.get(this.random.nextInt(choices.size()));
	}

	boolean oneIn(int times) {
		return this.random.nextInt(times) == 0;
	}

	TestNode anyNode() {
		return pick(this.nodes);
	}

	static <T> T as(TestNode node, String tenant, Supplier<T> work) {
		return (tenant != null) ? node.bean(JobTenants.class).callAs(tenant, work) : work.get();
	}

	void log(String line) {
		this.log.append("%n%4d  %s".formatted(this.model.step, line));
	}

	String history() {
		return this.log.toString();
	}

}
