package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobLimits;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.RetryAfterException;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class RateLimitTests {

	private static final String PLAIN = "pgbroker.handlers.plain.";

	private static final JobRequest JOB = request("plain").key("k");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void scarceRateGoesToTheHighestPriorityOfAnyKey() {
		TestNode producer = this.cluster.producer();
		producer.enqueue(JOB.key("one").priority(10));
		producer.jobs().enqueueAll(Collections.nCopies(50, JOB.key("many").priority(10)));
		producer.jobs().enqueueAll(Collections.nCopies(50, JOB));
		awaitSuccesses(this.cluster.worker(PLAIN + "rate-limit=10/h", PLAIN + "max-concurrency-per-key=100"), 10);
		assertThat(this.database.count("pgbroker.history WHERE priority = 10")).isEqualTo(10);
	}

	@Test
	void slowJobsAfterManyFastOnesUseTheWholeRate() {
		TestNode node = this.cluster.worker(PLAIN + "rate-limit=30/h").script((job) -> {
			if (job.type().equals("plain")) {
				Thread.sleep(400);
			}
		});
		node.jobs().enqueueAll(Collections.nCopies(5_000, request("other")));
		await().until(() -> this.database.count("pgbroker.history") == 5_000);
		node.jobs().enqueueAll(Collections.nCopies(31, JOB));
		awaitSuccesses(node, 5_030);
	}

	@ParameterizedTest
	@ValueSource(strings = { "rate-limit", "rate-limit-per-key" })
	void jobsThatWereClaimedAheadAndHandedBackSpendNothing(String limit) {
		AtomicInteger starts = new AtomicInteger();
		TestNode node = this.cluster.worker(PLAIN + limit + "=400/h", "pgbroker.queues.default.concurrency=2")
			.script((job) -> {
				if (starts.incrementAndGet() > 300) {
					this.gate.pass();
				}
			});
		node.jobs().enqueueAll(Collections.nCopies(500, JOB));
		await().until(() -> this.database.count("pgbroker.job WHERE token > 0") > 0);
		this.gate.open();
		awaitSuccesses(node, 400);
		assertThat(starts).hasValue(400);
	}

	@ParameterizedTest
	@ValueSource(strings = { "rate-limit", "rate-limit-per-key" })
	void ofADeadNodesJobsOnlyThoseThatStartedHaveSpentAPermit(String limit) {
		this.cluster.worker(PLAIN + limit + "=5/h").close();
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(9, JOB));
		this.database.jdbc().execute("""
				SELECT pgbroker.claim(gen_random_uuid(), 1, '{plain}', '{-1}', '{-infinity}', '{0}', '{9}');
				SELECT pgbroker.spend_permits('{1, 2}', '{0, 0}')""");
		assertThat(this.database.leasedJobs()).isEqualTo(5);
		awaitSuccesses(this.cluster.worker(PLAIN + limit + "=5/h"), 3);
	}

	@Test
	void jobThatShutdownInterruptsHasSpentItsPermit() {
		TestNode node = this.cluster.worker(PLAIN + "rate-limit=3/h", "pgbroker.queues.default.concurrency=1",
				"pgbroker.worker.shutdown-timeout=10ms");
		node.script((job) -> this.gate.pass()).jobs().enqueueAll(Collections.nCopies(5, JOB));
		this.gate.awaitArrivals(1);
		node.close();
		awaitSuccesses(this.cluster.worker(PLAIN + "rate-limit=3/h"), 2);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void raisedRateCountsAtOnceAndTheOldOneAgainWhenItIsBack(boolean perKey) {
		TestNode node = this.cluster.worker(PLAIN + (perKey ? "rate-limit-per-key" : "rate-limit") + "=20/day",
				"pgbroker.worker.poll-interval=1h");
		node.jobs().enqueueAll(Collections.nCopies(25, JOB));
		awaitSuccesses(node, 20);
		node.bean(JobAdmin.class)
			.setLimits("plain", perKey ? JobLimits.NONE.rateLimitPerKey(10, Duration.ofSeconds(1))
					: JobLimits.NONE.rateLimit(10, Duration.ofSeconds(1)));
		awaitSuccesses(node, 25);
		node.bean(JobAdmin.class).resetLimits("plain");
		node.enqueue(JOB);
		awaitSuccesses(node, 25);
	}

	@Test
	void rateThatADeployRaisesCountsAtOnce() {
		TestNode before = this.cluster.worker(PLAIN + "rate-limit=2/day");
		before.jobs().enqueueAll(Collections.nCopies(5, JOB));
		awaitSuccesses(before, 2);
		awaitSuccesses(this.cluster.worker(PLAIN + "rate-limit=100/s"), 5);
	}

	@ParameterizedTest
	@ValueSource(strings = { "rate-limit", "rate-limit-per-key" })
	void rateGoesOnAfterTheClockStepsBack(String limit) {
		TestNode node = this.cluster.worker(PLAIN + limit + "=2 per 300ms");
		node.jobs().enqueueAll(Collections.nCopies(8, JOB));
		await().until(() -> this.database.count("pgbroker.history") >= 2);
		stepClockBack();
		awaitSuccesses(node, 8);
	}

	@Test
	void rateThatIsUsedUpStaysSoAfterTheClockStepsBack() {
		TestNode node = this.cluster.worker(PLAIN + "rate-limit=2 per 10m");
		node.jobs().enqueueAll(Collections.nCopies(4, JOB));
		awaitSuccesses(node, 2);
		stepClockBack();
		awaitSuccesses(node, 2);
	}

	@Test
	void lastAttemptCanHoldItsKeyToo() {
		TestNode node = this.cluster.worker(PLAIN + "max-attempts=1").script((job) -> {
			if (job.id() == 1) {
				throw RetryAfterException.holdingKey(Duration.ofHours(1));
			}
		});
		node.awaitState(node.enqueue(JOB), JobState.FAILED);
		long held = node.enqueue(JOB);
		node.awaitState(node.enqueue(JOB.key("free")), JobState.SUCCEEDED);
		assertThat(node.job(held).state()).isEqualTo(JobState.BLOCKED);
	}

	private void stepClockBack() {
		this.database.jdbc().execute("""
				CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz
				LANGUAGE sql AS $$ SELECT clock_timestamp() - interval '1 hour' $$""");
	}

	private void awaitSuccesses(TestNode node, int count) {
		await().until(() -> this.database.count("pgbroker.history") >= count);
		node.awaitClaim();
		assertThat(this.database.count("pgbroker.jobs WHERE state IN ('RUNNING', 'SUCCEEDED')")).isEqualTo(count);
	}

}
