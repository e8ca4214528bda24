package io.pgbroker.internal.maintenance;

import java.util.Collections;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class SuspectTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void jobsOfOneDeadNodeAllStartAgainAtOnceAndLoseNoAttempt() {
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(5, TestNode.request("plain")));
		leaseToADeadNode();
		startWorker();
		this.gate.awaitArrivals(5);
		this.gate.open();
		await().until(() -> this.database.count("pgbroker.history WHERE attempt = 1 AND errors IS NULL") == 5);
	}

	@Test
	void jobsThatSawTwoNodesDieRunOneAtATimeBesideOthers() {
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(30, TestNode.request("plain")));
		this.database.jdbc().update("UPDATE pgbroker.job SET rescues = 1");
		leaseToADeadNode();
		TestNode node = startWorker();
		this.gate.awaitArrivals(1);
		node.awaitState(node.enqueue("other"), JobState.SUCCEEDED);
		assertThat(this.gate.arrivals()).isOne();
		assertThat(this.database.count("pgbroker.job WHERE started_at IS NOT NULL")).isOne();
		this.gate.open();
		await().until(() -> this.database.count("pgbroker.history WHERE attempt = 1") == 31);
	}

	@Test
	void onlyTheSuspectThatHadStartedPaysForTheNextCrash() {
		TestNode producer = this.cluster.producer();
		long started = producer.enqueue("plain");
		long prefetched = producer.enqueue("plain");
		leaseToADeadNode();
		this.database.jdbc().queryForList("SELECT pgbroker.start_suspect(?, 0, NULL)", started);
		this.gate.open();
		startWorker();
		Job failed = producer.awaitState(started, JobState.FAILED);
		assertThat(failed.errors()).extracting(JobError::type).containsExactly("NodeLost");
		assertThat(producer.awaitState(prefetched, JobState.SUCCEEDED).errors()).isEmpty();
	}

	private TestNode startWorker() {
		TestNode node = this.cluster.worker("pgbroker.worker.auto-startup=false").script((job) -> {
			if (job.type().equals("plain")) {
				this.gate.pass();
			}
		});
		node.container().start();
		return node;
	}

	private void leaseToADeadNode() {
		this.database.jdbc().queryForList("""
				SELECT pgbroker.claim(gen_random_uuid(), 1, '{plain}', '{-1}', '{-infinity}', '{0}', '{100}')""");
	}

}
