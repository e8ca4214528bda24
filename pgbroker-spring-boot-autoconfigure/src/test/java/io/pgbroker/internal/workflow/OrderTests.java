package io.pgbroker.internal.workflow;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobAdmin.StuckKey;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class OrderTests {

	private static final String ORDERED = "pgbroker.handlers.plain.ordered=true";

	private static final JobRequest JOB = request("plain").key("k");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void jobThatIsLockedWhileOrderIsTurnedOnKeepsItsPlace() {
		TestNode before = this.cluster.worker("pgbroker.handlers.plain.rate-limit-per-key=1/day");
		before.awaitState(before.enqueue(JOB), JobState.SUCCEEDED);
		IntStream.range(0, 3).forEach((i) -> before.awaitState(before.enqueue(JOB.priority(i)), JobState.BLOCKED));
		before.close();
		TestNode producer = this.cluster.producer();
		OpenTransaction<Boolean> cancel = this.cluster
			.closeLater(new OpenTransaction<>(producer, () -> producer.jobs().cancel(3)));
		TestNode node = this.cluster.worker(ORDERED);
		node.awaitState(node.enqueue(JOB.key("another")), JobState.SUCCEEDED);
		cancel.rollBack();
		await().until(() -> this.cluster.database().count("pgbroker.job") == 0);
		assertThat(node.jdbc()
			.queryForList("SELECT id FROM pgbroker.history WHERE key = 'k' ORDER BY finished_at", Long.class))
			.containsExactly(1L, 2L, 3L, 4L);
	}

	@Test
	void turningOrderOffLetsItsBacklogGoFirst() {
		TestNode before = this.cluster.worker(ORDERED, "pgbroker.handlers.plain.rate-limit-per-key=1/day");
		before.awaitState(before.enqueue(JOB), JobState.SUCCEEDED);
		long held = before.awaitState(before.enqueue(JOB), JobState.BLOCKED).id();
		before.close();
		long later = this.cluster.producer().enqueue(JOB);
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-concurrency-per-key=1");
		assertThat(node.awaitState(later, JobState.SUCCEEDED).finishedAt()).isAfter(node.job(held).finishedAt());
	}

	@Test
	void eachKeyRunsInOrderThroughPrioritiesAndRetriesOnThreeNodes() {
		Map<String, List<Long>> runs = new ConcurrentHashMap<>();
		for (int i = 0; i < 3; i++) {
			this.cluster.worker(ORDERED, "pgbroker.worker.poll-interval=1h").script((job) -> {
				runs.computeIfAbsent(job.key(), (key) -> new CopyOnWriteArrayList<>()).add(job.id());
				assertThat(job.id() % 37 != 0 || job.attempt() > 1).isTrue();
			});
		}
		this.cluster.producer()
			.jobs()
			.enqueueAll(IntStream.range(0, 6_000)
				.mapToObj((i) -> request("plain").key("k" + i % 100).priority(i / 1_000))
				.toList());
		await().until(() -> this.cluster.database().count("pgbroker.history") == 6_000);
		assertThat(runs.values()).hasSize(100).allSatisfy((ids) -> assertThat(ids).isSorted());
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void finalFailureHoldsTheKeyVisiblyUntilItIsRetriedOrCancelled(boolean retry) {
		TestNode node = this.cluster.worker(ORDERED, "pgbroker.handlers.plain.max-attempts=1")
			.script((job) -> assertThat(job.id()).isGreaterThan(1));
		long failed = node.enqueue(JOB);
		long next = node.enqueue(JOB);
		node.awaitState(failed, JobState.FAILED);
		node.awaitState(node.enqueue(JOB.key("another")), JobState.SUCCEEDED);
		assertThat(node.job(next).state()).isEqualTo(JobState.BLOCKED);
		assertThat(node.bean(JobAdmin.class).stuckKeys("plain")).containsExactly(new StuckKey("k", failed));

		node.script((job) -> {
		});
		assertThat(retry ? node.jobs().retry(failed) : node.jobs().cancel(failed)).isTrue();
		assertThat(node.awaitState(next, JobState.SUCCEEDED).finishedAt()).isAfter(node.job(failed).finishedAt());
	}

	@Test
	void turningOrderOnPutsTheBacklogInOrderToo() {
		TestNode before = this.cluster.worker("pgbroker.handlers.plain.rate-limit-per-key=1/day");
		before.awaitState(before.enqueue(JOB), JobState.SUCCEEDED);
		long held = before.awaitState(before.enqueue(JOB), JobState.BLOCKED).id();
		before.close();
		long later = this.cluster.producer().enqueue(JOB);
		TestNode node = this.cluster.worker(ORDERED);
		assertThat(node.awaitState(later, JobState.SUCCEEDED).finishedAt()).isAfter(node.job(held).finishedAt());
	}

	@Test
	void failureCanBeSkipped() {
		TestNode node = this.cluster
			.worker(ORDERED, "pgbroker.handlers.plain.max-attempts=1", "pgbroker.handlers.plain.skip-failed=true")
			.script((job) -> assertThat(job.id()).isGreaterThan(1));
		long failed = node.enqueue(JOB);
		node.awaitState(node.enqueue(JOB), JobState.SUCCEEDED);
		assertThat(node.job(failed).state()).isEqualTo(JobState.FAILED);
	}

	@Test
	void lowerIdThatCommitsWhileAHigherOneRunsWaitsForItAndItsRetry() {
		List<Long> runs = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker(ORDERED).script((job) -> {
			runs.add(job.id());
			this.gate.pass();
			assertThat(job.id() + job.attempt()).isNotEqualTo(3);
		});
		OpenTransaction<Long> lower = this.cluster.closeLater(new OpenTransaction<>(node, () -> node.enqueue(JOB)));
		node.enqueue(JOB);
		this.gate.awaitArrivals(1);
		node.awaitState(lower.commit(), JobState.BLOCKED);
		this.gate.open();
		node.awaitState(1, JobState.SUCCEEDED);
		assertThat(runs).containsExactly(2L, 2L, 1L);
	}

	@Test
	void jobThatAnOpenTransactionHasLockedIsNotOvertakenAndHoldsUpNoOtherKey() {
		TestNode producer = this.cluster.producer();
		long first = producer.enqueue(JOB);
		long second = producer.enqueue(JOB);
		OpenTransaction<Boolean> cancel = this.cluster
			.closeLater(new OpenTransaction<>(producer, () -> producer.jobs().cancel(first)));
		TestNode node = this.cluster.worker(ORDERED, "pgbroker.queues.default.concurrency=1");
		node.awaitState(node.enqueue(JOB.key("another")), JobState.SUCCEEDED);
		node.awaitClaim();
		assertThat(node.job(second).state()).isEqualTo(JobState.BLOCKED);
		cancel.rollBack();
		assertThat(node.awaitState(second, JobState.SUCCEEDED).finishedAt()).isAfter(node.job(first).finishedAt());
	}

	@Test
	void orderHoldsForMoreLockedJobsThanAnyBatchAndOtherKeysGoOn() {
		TestNode producer = this.cluster.producer();
		List<JobRequest> firsts = IntStream.range(0, 1_500)
			.mapToObj((i) -> JOB.key("k" + i).uniqueKey("u" + i))
			.toList();
		producer.jobs().enqueueAll(firsts);
		producer.jobs().enqueueAll(IntStream.range(0, 1_500).mapToObj((i) -> JOB.key("k" + i)).toList());
		OpenTransaction<?> merge = this.cluster
			.closeLater(new OpenTransaction<>(producer, () -> producer.jobs().enqueueAll(firsts)));
		Map<String, List<Long>> runs = new ConcurrentHashMap<>();
		TestNode node = this.cluster.worker(ORDERED, "pgbroker.queues.default.concurrency=1")
			.script((job) -> runs.computeIfAbsent(job.key(), (key) -> new CopyOnWriteArrayList<>()).add(job.id()));
		node.awaitState(node.enqueue(JOB.key("another")), JobState.SUCCEEDED);
		assertThat(this.cluster.database().count("pgbroker.history")).isOne();

		merge.commit();
		await().until(() -> this.cluster.database().count("pgbroker.history") == 3_001);
		assertThat(runs.values()).hasSize(1_501).allSatisfy((ids) -> assertThat(ids).isSorted());
	}

	@Test
	void jobThatCommitsLongAfterLaterOnesHaveRunIsFoundWithoutAHint() {
		TestNode node = this.cluster.worker(ORDERED, "pgbroker.worker.poll-interval=1h");
		OpenTransaction<Long> late = this.cluster.closeLater(new OpenTransaction<>(node,
				() -> node.jdbc()
					.queryForObject("SELECT id FROM pgbroker.enqueue_one('plain', '{}', 0, NULL, NULL, 'k', NULL, '')",
							Long.class)));
		node.awaitState(node.enqueue(JOB), JobState.SUCCEEDED);
		long first = late.commit();
		assertThat(node.awaitState(node.enqueue(JOB), JobState.SUCCEEDED).finishedAt())
			.isAfter(node.job(first).finishedAt());
	}

	@Test
	void longestTypeTenantAndKeysOfTheWidestCharactersAreClaimedInOrder() {
		Random random = new Random(1);
		String type = wide(random, 128);
		String tenant = wide(random, 128);
		String key = wide(random, 511);
		JdbcTemplate jdbc = this.cluster.database().jdbc();
		jdbc.update("INSERT INTO pgbroker.type_limit VALUES (?, ?::jsonb)", type,
				"{\"ordered\": true, \"ratePerKey\": {\"permits\": 9, \"seconds\": 9}}");
		for (String last : List.of("a", "a", "b")) {
			jdbc.queryForObject("SELECT pgbroker.enqueue(?, key => ?, tenant => ?)", Long.class, type, key + last,
					tenant);
		}
		assertThat(jdbc.queryForList("SELECT id FROM unnest(pgbroker.admit(gen_random_uuid(), 1, ?, ARRAY[?], '{9}'))",
				Long.class, type, tenant))
			.containsExactlyInAnyOrder(1L, 3L);
	}

	/**
	 * Random, so that the index cannot compress it.
	 */
	private static String wide(Random random, int length) {
		return new String(random.ints(length, 0x20000, 0x2A6D0).toArray(), 0, length);
	}

}
