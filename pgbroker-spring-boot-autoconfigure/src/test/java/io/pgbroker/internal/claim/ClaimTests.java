package io.pgbroker.internal.claim;

import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class ClaimTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void higherPriorityRunsFirstAndThenTheOldestAcrossAQueuesTypes() {
		List<Long> order = Collections.synchronizedList(new ArrayList<>());
		TestNode node = this.cluster
			.worker("pgbroker.queues.default.concurrency=1", "pgbroker.worker.auto-startup=false")
			.script((job) -> order.add(job.id()));
		Random random = new Random(1);
		int[] priorities = { Integer.MIN_VALUE, -1, 0, 0, 0, 7, Integer.MAX_VALUE };
		// Types that take turns, and then one in a long run.
		List<JobRequest> requests = IntStream.range(0, 600)
			.mapToObj((i) -> request((i < 300) ? List.of("plain", "other").get(random.nextInt(2)) : "other")
				.priority(priorities[random.nextInt(priorities.length)]))
			.toList();
		List<EnqueuedJob> jobs = node.jobs().enqueueAll(requests);
		node.container().start();
		await().until(() -> order.size() == 600);
		assertThat(order).containsExactlyElementsOf(IntStream.range(0, 600)
			.boxed()
			.sorted(Comparator.comparing((Integer i) -> requests.get(i).getPriority()).reversed())
			.map((i) -> jobs.get(i).id())
			.toList());
	}

	@Test
	void nodesShareABacklogAndRunEachJobOnce() {
		Map<Long, Integer> runs = new ConcurrentHashMap<>();
		for (int i = 0; i < 3; i++) {
			this.cluster.worker(NO_POLLING).script((job) -> runs.merge(job.id(), 1, Integer::sum));
		}
		List<JobRequest> requests = IntStream.range(0, 9_000)
			.mapToObj((i) -> request((i % 30 == 0) ? "atomic" : (i % 2 == 0) ? "plain" : "other").priority(i % 3))
			.toList();
		this.cluster.producer().jobs().enqueueAll(requests);
		await().until(() -> this.cluster.database().count("pgbroker.history") == 9_000);
		assertThat(runs).hasSize(9_000);
		assertThat(runs.values()).containsOnly(1);
		await().until(() -> this.cluster.database().count("pgbroker.lease") == 0);
	}

	@Test
	void fastJobsAreClaimedAndCompletedInBatches() {
		TestNode node = this.cluster.worker();
		node.jobs().enqueueAll(Collections.nCopies(20_000, request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.history") == 20_000);
		assertThat(this.cluster.database().count("(SELECT DISTINCT finished_at FROM pgbroker.history) batches"))
			.isLessThan(10_000);
	}

	@Test
	void slowJobsAreNotClaimedAheadOfAFreeWorker() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker("pgbroker.queues.default.concurrency=2").script((job) -> gate.pass());
		node.jobs().enqueueAll(Collections.nCopies(50, request("plain")));
		gate.awaitArrivals(2);
		assertThat(this.cluster.database().count("pgbroker.ready")).isEqualTo(48);
		gate.open();
	}

	@ParameterizedTest
	@ValueSource(strings = { "other", "atomic" })
	void prefetchThatOneTypeHasEarnedIsNotSpentOnAnother(String type) {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker("pgbroker.queues.default.concurrency=2");
		node.jobs().enqueueAll(Collections.nCopies(2_000, request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.job") == 0);
		node.script((job) -> gate.pass());
		node.jobs().enqueueAll(Collections.nCopies(50, request(type)));
		gate.awaitArrivals(2);
		node.awaitClaim();
		assertThat(this.cluster.database().count("pgbroker.ready WHERE token = 0")).isEqualTo(48);
		gate.open();
	}

	@Test
	void urgentJobsAreClaimedWithoutReadingTheDeadRowsOfLowerPriorities() throws Exception {
		TestDatabase database = this.cluster.database();
		TestNode node = this.cluster.worker(NO_POLLING);
		try (Connection snapshot = database.dataSource().getConnection()) {
			snapshot.createStatement().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM effect");
			node.jobs().enqueueAll(Collections.nCopies(2_000, request("plain")));
			await().until(() -> database.count("pgbroker.job") == 0);
			for (int i = 0; i < 30; i++) {
				JobRequest urgent = request("plain").priority(1 + i % 3);
				node.awaitState(node.enqueue((i % 2 == 0) ? urgent : urgent.delay(Duration.ofMillis(5))),
						JobState.SUCCEEDED);
			}
			// A backend reports what it has read when it ends, at the latest.
			node.close();
			await().until(() -> database
				.count("pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'") == 2);
		}
		long rowsRead = await().until(() -> database.jdbc()
			.queryForObject("SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'ready_pkey'",
					Long.class),
				(rows) -> rows >= 2_000);
		assertThat(rowsRead).isLessThan(20_000);
	}

	@Test
	void jobsOfAnyNumberOfPrioritiesRunInOrderAfterOnePoll() {
		List<Long> order = Collections.synchronizedList(new ArrayList<>());
		List<Long> ids = this.cluster.producer()
			.jobs()
			.enqueueAll(IntStream.range(0, 60).mapToObj((i) -> request("plain").priority(-i / 2)).toList())
			.stream()
			.map(EnqueuedJob::id)
			.toList();
		TestNode node = this.cluster
			.worker(NO_POLLING, "pgbroker.queues.default.concurrency=1", "pgbroker.worker.auto-startup=false")
			.script((job) -> order.add(job.id()));
		node.container().start();
		await().until(() -> order.size() == 60);
		assertThat(order).isEqualTo(ids);
	}

	@Test
	void jobsOfSeveralPrioritiesThatFallDueTogetherAllStartWithoutAPoll() {
		TestNode node = this.cluster.worker(NO_POLLING);
		node.jobs()
			.enqueueAll(IntStream.range(0, 20)
				.mapToObj((i) -> request("plain").priority(i).delay(Duration.ofMillis(300)))
				.toList());
		await().until(() -> this.cluster.database().count("pgbroker.history") == 20);
	}

	@Test
	void prefetchedJobsGoToAnotherNodeWhenTheWorkersTurnSlow() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode stuck = this.cluster.worker("pgbroker.queues.default.concurrency=2");
		stuck.jobs().enqueueAll(Collections.nCopies(2_000, request("plain")));
		await().until(() -> this.cluster.database().count("pgbroker.job") == 0);
		stuck.script((job) -> gate.pass());
		stuck.jobs().enqueueAll(Collections.nCopies(100, request("plain")));
		gate.awaitArrivals(2);
		this.cluster.worker();
		await().until(() -> this.cluster.database().count("pgbroker.job") == 2);
		assertThat(this.cluster.database().count("pgbroker.history WHERE attempt <> 1")).isZero();
		gate.open();
	}

	@Test
	void delayedJobsStartWhenDueWithoutAPollAndNeverEarly() {
		TestNode worker = this.cluster.worker(NO_POLLING);
		TestNode producer = this.cluster.producer();
		long distant = producer.enqueue(request("plain").delay(Duration.ofDays(1)));
		long later = producer.enqueue(request("plain").delay(Duration.ofMillis(900)));
		long sooner = worker.enqueue(request("plain").delay(Duration.ofMillis(300)));
		for (long id : List.of(sooner, later)) {
			Job job = worker.awaitState(id, JobState.SUCCEEDED);
			assertThat(job.finishedAt()).isAfter(job.runAt());
		}
		assertThat(worker.job(distant).state()).isEqualTo(JobState.SCHEDULED);
	}

	@Test
	void moreJobsThanOneBatchCanFallDueAtOnce() {
		TestNode node = this.cluster.worker(NO_POLLING);
		node.jobs().enqueueAll(Collections.nCopies(3_500, request("plain").delay(Duration.ofMillis(500))));
		await().until(() -> this.cluster.database().count("pgbroker.history") == 3_500);
	}

	@Test
	void jobWithALowIdThatCommitsLateStillRuns() throws Exception {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker(NO_POLLING);
		CompletableFuture<Long> late = CompletableFuture.supplyAsync(() -> node.transactions().execute((status) -> {
			long id = node.enqueue("plain");
			gate.passIgnoringInterrupts();
			return id;
		}));
		gate.awaitArrivals(1);
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		gate.open();
		node.awaitState(late.get(), JobState.SUCCEEDED);
	}

	@Test
	void pollingFindsJobsThatNobodyAnnounced() {
		this.cluster.worker("pgbroker.worker.poll-interval=50ms");
		this.cluster.database().jdbc().queryForList("""
				SELECT pgbroker.enqueue_all('{plain,other}', '{1,2}', '{0,0}', '{NULL,100ms}', NULL, NULL, NULL)""");
		await().until(() -> this.cluster.database().count("pgbroker.history") == 2);
	}

	@Test
	void unknownTypeWaitsUntouchedAndIsReported(CapturedOutput output) {
		long id = this.cluster.producer().enqueue("invented.later");
		TestNode old = this.cluster.worker();
		old.awaitState(old.enqueue("plain"), JobState.SUCCEEDED);
		await().untilAsserted(() -> assertThat(output).contains("no handler on any live node: [invented.later]"));
		assertThat(old.job(id).state()).isEqualTo(JobState.READY);
		assertThat(this.cluster.database().count("pgbroker.job WHERE token = 0 AND attempt = 0")).isOne();
	}

	@Test
	void contextDescribesTheJob() {
		List<Object> seen = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker()
			.script((job) -> seen.addAll(List.of(job.id(), job.type(), job.attempt(), job.key(), job.headers(),
					job.scheduledFor(), job.isCancelled())));
		Instant past = Instant.parse("2020-02-02T02:02:02Z");
		long id = node.enqueue(request("plain").key("k").header("a", "b").runAt(past));
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(seen).containsExactly(id, "plain", 1, "k", Map.of("a", "b"), past, false);
	}

}
