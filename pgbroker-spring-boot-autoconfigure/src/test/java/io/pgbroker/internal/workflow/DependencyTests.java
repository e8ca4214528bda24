package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class DependencyTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void chainRunsInOrderWithoutAPoll() {
		List<Long> order = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> order.add(job.id()));
		List<Long> chain = node.transactions().execute((status) -> {
			List<Long> ids = new ArrayList<>(List.of(node.enqueue("plain")));
			for (int i = 1; i < 50; i++) {
				ids.add(node.enqueue(request((i % 2 == 0) ? "plain" : "atomic").priority(i).dependsOn(ids.get(i - 1))));
			}
			return ids;
		});
		node.awaitState(chain.get(49), JobState.SUCCEEDED);
		assertThat(order).isEqualTo(chain);
	}

	@Test
	void onlySuccessReleasesAChildAndRetryingAFailedParentLetsItGoOn() {
		TestNode node = this.cluster.worker("pgbroker.handlers.other.max-attempts=1").script((job) -> {
			if (job.type().equals("other")) {
				this.gate.pass();
				throw new IllegalStateException();
			}
		});
		long done = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).id();
		long parent = node.enqueue("other");
		long child = node.enqueue(request("plain").dependsOn(done, parent));
		long cleanUp = node.enqueue(request("plain").afterEndOf(parent));
		this.gate.awaitArrivals(1);
		assertThat(node.job(cleanUp).state()).isEqualTo(JobState.BLOCKED);

		this.gate.open();
		node.awaitState(cleanUp, JobState.SUCCEEDED);
		assertThat(node.job(child).state()).isEqualTo(JobState.BLOCKED);

		node.script((job) -> {
		});
		node.jobs().retry(parent);
		node.awaitState(child, JobState.SUCCEEDED);
	}

	@Test
	void cancellingAParentCancelsItsDescendantsButNotWhatWaitsForAnyEnd() {
		TestNode node = this.cluster.worker(NO_POLLING);
		long parent = node.enqueue("unhandled");
		long child = node.enqueue(request("plain").dependsOn(parent, node.enqueue("unhandled")));
		long grandchild = node.enqueue(request("plain").dependsOn(child));
		long cleanUp = node.enqueue(request("plain").afterEndOf(grandchild));
		node.jobs().cancel(parent);
		node.awaitState(cleanUp, JobState.SUCCEEDED);
		assertThat(node.job(grandchild).state()).isEqualTo(JobState.CANCELLED);
		assertThat(node.job(grandchild).attempt()).isZero();
		node.awaitState(node.enqueue(request("plain").dependsOn(parent)), JobState.CANCELLED);
	}

	@Test
	void releasedChildKeepsItsDelay() {
		TestNode node = this.cluster.worker();
		node.awaitState(node.enqueue(request("plain").delay(Duration.ofDays(1)).dependsOn(node.enqueue("plain"))),
				JobState.SCHEDULED);
	}

	@Test
	void unknownParentIsRefusedAndNothingIsStored() {
		TestNode node = this.cluster.producer();
		node.transactions().executeWithoutResult((status) -> {
			assertThatExceptionOfType(InvalidJobException.class)
				.isThrownBy(() -> node.jobs().enqueueAll(List.of(request("plain"), request("plain").dependsOn(1))))
				.withMessageContaining("parent job 1 does not exist");
			node.enqueue("plain");
		});
		assertThat(this.database.count("pgbroker.job")).isOne();
	}

	@Test
	void childThatCommitsAfterItsParentHasFinishedIsReleased() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> this.gate.pass());
		long parent = node.enqueue("atomic");
		OpenTransaction<Long> child = this.cluster
			.closeLater(new OpenTransaction<>(node, () -> node.enqueue(request("plain").dependsOn(parent))));
		this.gate.open();
		node.awaitState(parent, JobState.SUCCEEDED);
		node.awaitState(child.commit(), JobState.SUCCEEDED);
	}

	@Test
	void childThatTheParentsSnapshotCannotSeeIsReleased() {
		TestDatabase.server()
			.execute("ALTER DATABASE " + this.database.name()
					+ " SET default_transaction_isolation = 'repeatable read'");
		TestNode node = this.cluster.worker().script((job) -> this.gate.pass());
		long parent = node.enqueue("atomic");
		this.gate.awaitArrivals(1);
		long child = node.enqueue(request("plain").dependsOn(parent));
		await().until(() -> this.database.count("pgbroker.recheck WHERE due_at = date_trunc('second', due_at)") > 0);
		this.gate.open();
		node.awaitState(child, JobState.SUCCEEDED);
	}

	@Test
	void childrenOfParentsThatFinishTogetherOnThreeNodesEachRunOnceAndAfterThem() {
		Map<Long, Integer> runs = new ConcurrentHashMap<>();
		for (int i = 0; i < 3; i++) {
			this.cluster.worker().script((job) -> runs.merge(job.id(), 1, Integer::sum));
		}
		TestNode producer = this.cluster.producer();
		for (int i = 0; i < 200; i++) {
			List<EnqueuedJob> parents = producer.jobs().enqueueAll(List.of(request("atomic"), request("plain")));
			producer.enqueue(request("other").dependsOn(parents.get(0).id(), parents.get(1).id()));
		}
		await().until(() -> this.database.count("pgbroker.history") == 600);
		assertThat(runs.values()).hasSize(600).containsOnly(1);
		assertThat(this.database
			.count("""
					pgbroker.dependency JOIN pgbroker.history p ON p.id = parent_id JOIN pgbroker.history c ON c.id = child_id
					WHERE c.run_at < p.finished_at"""))
			.isZero();
	}

	@Test
	void thousandsOfChildrenAndOfParents() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> this.gate.pass());
		long root = node.enqueue("plain");
		long[] middle = node.jobs()
			.enqueueAll(Collections.nCopies(2_500, request("other").dependsOn(root)))
			.stream()
			.mapToLong(EnqueuedJob::id)
			.toArray();
		long last = node.enqueue(request("plain").dependsOn(middle));
		this.gate.open();
		node.awaitState(last, JobState.SUCCEEDED);
		assertThat(this.database.count("pgbroker.history")).isEqualTo(2_502);
	}

	@Test
	void openCancelOfOneChildHoldsUpNoOther() {
		TestNode node = this.cluster.worker().script((job) -> this.gate.pass());
		long parent = node.enqueue("plain");
		long locked = node.enqueue(request("plain").dependsOn(parent));
		long free = node.enqueue(request("plain").dependsOn(parent));
		OpenTransaction<Boolean> cancel = this.cluster
			.closeLater(new OpenTransaction<>(node, () -> node.jobs().cancel(locked)));
		this.gate.open();
		node.awaitState(free, JobState.SUCCEEDED);
		cancel.rollBack();
		node.awaitState(locked, JobState.SUCCEEDED);
	}

}
