package io.pgbroker.internal.workflow;

import java.util.Collections;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestFaults;
import io.pgbroker.fixture.TestHealth;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class ResolverTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestFaults faults = new TestFaults(this.database);

	@Test
	void childrenThatShareManyParentsAreReleasedInBatchesThatFit() {
		TestNode producer = this.cluster.producer();
		long[] parents = enqueue(producer, 40, request("plain"));
		enqueue(producer, 100, request("other").dependsOn(parents));
		this.faults.timeOutAfter(1_000, "UPDATE ON pgbroker.dependency");
		succeed("plain");
		this.cluster.worker();
		await().untilAsserted(() -> assertThat(this.database.count("pgbroker.history")).isEqualTo(140));
	}

	@Test
	void smallWorkflowDoesNotWaitForALargeOneToFinish() {
		TestNode producer = this.cluster.producer();
		enqueue(producer, 300, request("large").dependsOn(enqueue(producer, 100, request("plain"))));
		succeed("plain");
		long child = producer.enqueue(request("small").dependsOn(producer.enqueue("other")));
		succeed("other");
		for (int i = 0; i < 2; i++) {
			this.database.jdbc().execute("SELECT pgbroker.resolve(100)");
		}
		assertThat(producer.job(child).state()).isEqualTo(JobState.READY);
		assertThat(this.database.count("pgbroker.dependency WHERE state = 'MET'")).isLessThan(5_000);
	}

	@Test
	void jobThatCannotBeReleasedStopsNoOtherAndIsNamedUntilItIs(CapturedOutput output) {
		this.faults.refuse("DELETE ON pgbroker.blocked", "OLD.type = 'other'");
		TestNode node = this.cluster.worker("pgbroker.retention=10s");
		long stuck = node.enqueue(request("other").dependsOn(node.enqueue("plain")));
		await().untilAsserted(() -> assertThat(TestHealth.causes(node)).contains("job or group " + stuck, "refused"));
		node.awaitState(node.enqueue(request("plain").dependsOn(node.enqueue("plain"))), JobState.SUCCEEDED);
		await().untilAsserted(() -> assertThat(output).contains("job or group " + stuck));
		this.faults.mend();
		node.awaitState(stuck, JobState.SUCCEEDED);
		assertThat(TestHealth.causes(node)).doesNotContain("job or group");
	}

	@Test
	void jobWhoseReleaseTimesOutStopsNoOther() {
		this.faults.hang("DELETE ON pgbroker.blocked", "OLD.type = 'other'");
		TestNode producer = this.cluster.producer();
		long parent = producer.enqueue("plain");
		producer.enqueue(request("other").dependsOn(parent));
		long child = producer.enqueue(request("plain").dependsOn(parent));
		this.cluster.worker("spring.datasource.hikari.connection-init-sql=SET statement_timeout = 500");
		producer.awaitState(child, JobState.SUCCEEDED);
	}

	private static long[] enqueue(TestNode node, int jobs, JobRequest request) {
		return node.jobs().enqueueAll(Collections.nCopies(jobs, request)).stream().mapToLong(EnqueuedJob::id).toArray();
	}

	private void succeed(String type) {
		this.database.jdbc().queryForList("""
				WITH claimed AS (DELETE FROM pgbroker.ready WHERE type = ? RETURNING id, token)
				SELECT pgbroker.succeed(array_agg(id), array_agg(token))::text FROM claimed""", type);
	}

}
