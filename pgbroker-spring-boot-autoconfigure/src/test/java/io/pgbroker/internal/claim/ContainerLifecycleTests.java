package io.pgbroker.internal.claim;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.cluster.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class ContainerLifecycleTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();

	@Test
	void stoppedContainerLeavesJobsWaitingUntilItStarts() {
		TestNode node = this.cluster.worker("pgbroker.worker.poll-interval=1h");
		node.container().stop();
		long id = node.enqueue("plain");
		node.awaitSteps(Claimer.class);
		assertThat(node.job(id).state()).isEqualTo(JobState.READY);
		assertThat(this.cluster.database().count("pgbroker.job WHERE token > 0")).as("handed back").isZero();
		assertThat(node.container().isRunning()).isFalse();
		node.container().start();
		node.awaitState(id, JobState.SUCCEEDED);
	}

	@Test
	void handlerCanStopItsOwnContainer() {
		TestNode node = this.cluster.worker("pgbroker.worker.shutdown-timeout=1h");
		node.script((job) -> node.container().stop());
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(node.container().isRunning()).isFalse();
	}

	@Test
	void restartAddsNoWorkerToThoseThatAreStillBusy() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker("pgbroker.queues.default.concurrency=1");
		node.script((job) -> {
			if (job.id() == 100) {
				node.container().stop();
				node.container().start();
			}
			if (job.id() >= 100) {
				gate.pass();
			}
		});
		// Fast jobs first, so that the node claims ahead.
		node.jobs().enqueueAll(Collections.nCopies(100, TestNode.request("plain")));
		gate.awaitArrivals(1);
		long extra = node.enqueue("plain");
		node.awaitClaim();
		// A job that was claimed ahead goes back when no worker takes it.
		await().until(() -> node.job(extra).state() != JobState.RUNNING || gate.arrivals() > 1);
		assertThat(gate.arrivals()).isOne();
		gate.open();
		await().until(() -> this.cluster.database().count("pgbroker.history") == 101);
	}

	@Test
	void heartbeatAsksForARescueOnlyWhileThereIsALease() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker().script((job) -> gate.pass());
		node.enqueue("plain");
		gate.awaitArrivals(1);
		node.awaitSteps(Node.class);
		assertThat(node.bean(Node.class).isRescueDue()).isTrue();
		gate.open();
		await().untilAsserted(() -> {
			node.awaitSteps(Node.class);
			assertThat(node.bean(Node.class).isRescueDue()).isFalse();
		});
	}

	@Test
	void contextRestartsAndLeaksNoThread() {
		TestNode node = this.cluster.worker();
		for (int i = 0; i < 3; i++) {
			node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
			node.context().stop();
			await().untilAsserted(() -> assertThat(ourThreads()).isEmpty());
			assertThat(this.cluster.database().count("pgbroker.node")).isZero();
			assertThat(this.cluster.database().count("pgbroker.lease")).isZero();
			long whileStopped = node.enqueue("plain");
			node.context().start();
			node.awaitState(whileStopped, JobState.SUCCEEDED);
		}
		node.context().pause();
		node.context().restart();
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
	}

	@Test
	void onlyANodeWithHandlersKeepsTheJvmAlive() {
		this.cluster.node().start();
		assertThat(ourThreads()).isNotEmpty().allMatch(Thread::isDaemon);
		this.cluster.worker();
		assertThat(ourThreads()).anyMatch((thread) -> !thread.isDaemon());
	}

	@Test
	void threadsAreVirtualWhereTheApplicationAsksAndTheJdkCan() {
		AtomicReference<Thread> thread = new AtomicReference<>();
		TestNode node = this.cluster.worker("spring.threads.virtual.enabled=true")
			.script((job) -> thread.set(Thread.currentThread()));
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(thread.get().getName()).startsWith("pgbroker-default-");
		assertThat(thread.get().getClass().getName().contains("Virtual")).isEqualTo(Runtime.version().feature() >= 21);
		assertThat(thread.get().getContextClassLoader()).isSameAs(node.context().getClassLoader());
	}

	@Test
	void shutdownDrainsAJobThatOutlastsTheLease() throws Exception {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode leaving = this.cluster.worker("pgbroker.worker.lease=2s", "pgbroker.worker.shutdown-timeout=1m",
				"spring.lifecycle.timeout-per-shutdown-phase=100ms");
		leaving.script((job) -> {
			gate.pass();
			leaving.context()
				.getBeanFactory()
				.getBean(JdbcTemplate.class)
				.update("INSERT INTO effect VALUES (?, 'drained')", job.id());
		});
		long id = leaving.enqueue("atomic");
		gate.awaitArrivals(1);
		var container = leaving.container();
		CompletableFuture<Void> closed = CompletableFuture.runAsync(leaving::close);
		await().until(() -> !container.isRunning());

		TestNode staying = this.cluster.worker("pgbroker.worker.lease=2s");
		staying.awaitRescueAfter(Duration.ofSeconds(2));
		this.cluster.database().awaitHeartbeats(2);
		assertThat(staying.job(id).state()).isEqualTo(JobState.RUNNING);
		assertThat(this.cluster.database().count("pgbroker.job WHERE token > 0")).as("rescued").isZero();
		gate.open();
		closed.get();
		assertThat(staying.job(id).state()).isEqualTo(JobState.SUCCEEDED);
		assertThat(this.cluster.database().count("effect WHERE note = 'drained'")).isOne();
	}

	@Test
	void jobsThatShutdownCannotWaitForLoseNoAttempt() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode leaving = this.cluster.worker("pgbroker.worker.shutdown-timeout=100ms");
		leaving.script((job) -> {
			leaving.writeEffect(job.id(), "unfinished");
			gate.pass();
		});
		long id = leaving.enqueue("atomic");
		gate.awaitArrivals(1);
		leaving.close();
		assertThat(gate.interrupts()).isOne();
		Job job = this.cluster.worker().awaitState(id, JobState.SUCCEEDED);
		assertThat(job.attempt()).isOne();
		assertThat(job.errors()).isEmpty();
		assertThat(this.cluster.database().count("effect")).isZero();
	}

	@Test
	void shutdownUnderLoadLeavesEveryJobDoneOrWaiting() {
		TestNode node = this.cluster.worker("pgbroker.worker.shutdown-timeout=20s");
		node.jobs().enqueueAll(Collections.nCopies(30_000, TestNode.request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.history") > 1_000);
		node.close();
		var database = this.cluster.database();
		assertThat(database.count("pgbroker.history") + database.count("pgbroker.ready")
				+ database.count("pgbroker.scheduled"))
			.isEqualTo(30_000);
		assertThat(database.count("pgbroker.lease")).isZero();
		assertThat(database.count("pgbroker.job WHERE attempt > 0")).isZero();
	}

	@Test
	void runsAreTimedByOutcome() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, Meters.class)
			.start()
			.script((job) -> assertThat(job.attempt()).isEqualTo(3));
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
		node.container().stop();
		SimpleMeterRegistry meters = node.bean(SimpleMeterRegistry.class);
		assertThat(meters.get("pgbroker.job.run").tags("type", "atomic", "outcome", "retried").timer().count())
			.isEqualTo(2);
		assertThat(meters.get("pgbroker.job.run").tags("queue", "default", "outcome", "succeeded").timer().count())
			.isOne();
	}

	private List<Thread> ourThreads() {
		return Thread.getAllStackTraces()
			.keySet()
			.stream()
			.filter((thread) -> thread.getName().startsWith("pgbroker-") && !this.threadsBefore.contains(thread))
			.toList();
	}

	static class Meters {

		@Bean
		SimpleMeterRegistry meterRegistry() {
			return new SimpleMeterRegistry();
		}

	}

}
