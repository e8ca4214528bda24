package io.pgbroker.internal.claim;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

import io.pgbroker.JobState;
import io.pgbroker.fixture.FaultyProxy;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.cluster.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class ExclusiveQueueTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void oneNodeWorksTheQueue() {
		Set<Integer> workers = ConcurrentHashMap.newKeySet();
		for (int i = 0; i < 3; i++) {
			int number = i;
			worker().script((job) -> workers.add(number));
		}
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(3_000, TestNode.request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.history") == 3_000);
		assertThat(workers).hasSize(1);
	}

	@Test
	void nextNodeTakesOverOnlyOnceTheOwnerHasDrained() throws Exception {
		TestNode owner = worker("pgbroker.worker.shutdown-timeout=1m").script((job) -> this.gate.pass());
		owner.enqueue("plain");
		this.gate.awaitArrivals(1);
		TestNode next = worker();
		CompletableFuture<Void> stopped = CompletableFuture.runAsync(owner.container()::stop);
		await().until(() -> !owner.container().isRunning());
		long id = next.enqueue("plain");
		// Queues are given up and taken over at heartbeats.
		owner.awaitSteps(Node.class);
		next.awaitSteps(Node.class);
		next.awaitClaim();
		assertThat(next.job(id).state()).isEqualTo(JobState.READY);
		this.gate.open();
		stopped.get();
		next.awaitState(id, JobState.SUCCEEDED);
	}

	@Test
	void ownerThatLosesItsSessionStopsBeforeTheNextStarts() {
		FaultyProxy proxy = this.cluster.closeLater(new FaultyProxy(this.cluster.database().url()));
		TestNode owner = worker("pgbroker.direct-url=" + proxy.url()).script((job) -> this.gate.pass());
		long id = owner.enqueue("plain");
		this.gate.awaitArrivals(1);
		TestNode next = worker().script((job) -> assertThat(this.gate.interrupts()).isOne());
		proxy.refuse(true);
		proxy.cut();
		assertThat(next.awaitState(id, JobState.SUCCEEDED).attempt()).isOne();
		assertThat(this.gate.arrivals()).isOne();
	}

	private TestNode worker(String... properties) {
		return this.cluster.node(ScriptedHandlers.class)
			.with("pgbroker.queues.default.exclusive=true", "pgbroker.worker.lease=3s")
			.with(properties)
			.start();
	}

}
