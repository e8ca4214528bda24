package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobLimits;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobType;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * A type that is renamed keeps one order, one set of limits and its idempotency keys
 * across its names.
 */
class RenamedTypeTests {

	private static final List<Integer> started = new CopyOnWriteArrayList<>();

	private static volatile ScriptedHandlers.Script script;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@BeforeEach
	void reset() {
		started.clear();
		script = (job) -> {
		};
	}

	@Test
	void jobsOfOneKeyRunInOrderUnderEitherName() {
		TestNode producer = this.cluster.producer();
		AtomicInteger running = new AtomicInteger();
		script = (job) -> {
			assertThat(running.incrementAndGet()).isOne();
			running.decrementAndGet();
		};
		IntStream.range(0, 20).forEach((i) -> enqueue(producer, (i % 3 == 0) ? "new" : "old", i));
		// With a second type in the queue, claims look ahead before they take.
		TestNode node = this.cluster.node(After.class, ScriptedHandlers.class)
			.with("pgbroker.handlers.new.ordered=true")
			.start();
		node.enqueue("plain");
		long last = 0;
		for (int i = 20; i < 40; i++) {
			last = enqueue(node, (i % 2 == 0) ? "new" : "old", i);
		}
		assertThat(node.awaitState(last, JobState.SUCCEEDED).type()).isEqualTo("old");
		assertThat(started).isEqualTo(IntStream.range(0, 40).boxed().toList());
	}

	@Test
	void idempotencyKeyCountsUnderEitherName() {
		TestNode before = this.cluster.node(Before.class).start();
		long january = before.enqueue(once("old", "January"));
		TestNode after = this.cluster.node(After.class).start();

		assertThat(after.enqueue(once("new", "January"))).isEqualTo(january);
		assertThat(after.enqueue(once("new", "January").afterEndOf(january))).isEqualTo(january);
		assertThat(after.jdbc()
			.queryForObject(
					"SELECT pgbroker.enqueue('new', idempotency_key => 'January', idempotency_period => '1 day')",
					Long.class))
			.isEqualTo(january);

		long february = after.enqueue(once("new", "February"));
		assertThat(february).isNotEqualTo(january);
		assertThat(before.enqueue(once("old", "February"))).isEqualTo(february);
		assertThat(after.enqueue(once("other", "January"))).isNotEqualTo(january);
	}

	@Test
	void idempotencyKeyKeepsBothNamesOnceTheWorkersWithTheAliasHaveStopped() {
		TestNode producer = this.cluster.producer();
		TestNode after = this.cluster.node(After.class).start();
		long january = producer.enqueue(once("old", "January"));
		long february = producer.enqueue(once("new", "February").afterEndOf(january));
		after.close();
		await().until(() -> this.cluster.database().count("pgbroker.node WHERE aliases <> '{}'") == 0);

		assertThat(producer.enqueue(once("new", "January"))).isEqualTo(january);
		assertThat(producer.enqueue(once("old", "February"))).isEqualTo(february);
	}

	@Test
	void releasesThatEnqueueTheSameKeysAtOnceMakeEachJobOnce() {
		TestNode before = this.cluster.node(Before.class).start();
		TestNode after = this.cluster.node(After.class).start();
		for (int round = 0; round < 10; round++) {
			List<String> keys = IntStream.range(round * 500, round * 500 + 500).mapToObj(Integer::toString).toList();
			var underOld = CompletableFuture
				.supplyAsync(() -> before.jobs().enqueueAll(keys.stream().map((key) -> once("old", key)).toList()));
			var underNew = after.jobs().enqueueAll(keys.stream().map((key) -> once("new", key)).toList());
			assertThat(underOld.join().stream().map(EnqueuedJob::id))
				.containsExactlyElementsOf(underNew.stream().map(EnqueuedJob::id).toList());
		}
	}

	private static JobRequest once(String type, String key) {
		return JobRequest.of(type, Map.of("number", 1)).idempotencyKey(key, Duration.ofDays(1));
	}

	@Test
	void deployAndRollbackKeepTheOrderOfAKeyThatIsUnderWay() {
		script = (job) -> this.gate.pass();
		TestNode before = this.cluster.node(Before.class).with("pgbroker.handlers.old.ordered=true").start();
		long first = enqueue(before, "old", 1);
		long second = enqueue(before, "old", 2);
		this.gate.awaitArrivals(1);
		TestNode after = this.cluster.node(After.class).with("pgbroker.handlers.new.ordered=true").start();
		long third = enqueue(after, "new", 3);
		after.awaitState(third, JobState.BLOCKED);
		await().untilAsserted(
				() -> assertThat(after.bean(JobAdmin.class).inspect(third).orElseThrow().waitReason().description())
					.contains("job " + first + " (running) comes first"));

		after.close();
		await().until(() -> this.cluster.database().count("pgbroker.type_limit WHERE renamed_to IS NOT NULL") == 0);
		this.gate.open();
		before.awaitState(second, JobState.SUCCEEDED);
		this.cluster.node(After.class)
			.with("pgbroker.handlers.new.ordered=true")
			.start()
			.awaitState(third, JobState.SUCCEEDED);
		assertThat(started).containsExactly(1, 2, 3);
	}

	@Test
	void concurrencyCountsTheJobsThatOldNodesStillRun() {
		script = (job) -> this.gate.pass();
		TestNode before = this.cluster.node(Before.class).with("pgbroker.handlers.old.max-concurrency=2").start();
		enqueue(before, "old", 1);
		this.gate.awaitArrivals(1);
		TestNode after = this.cluster.node(After.class).with("pgbroker.handlers.new.max-concurrency=2").start();
		List<Long> jobs = List.of(enqueue(after, "new", 2), enqueue(after, "old", 3), enqueue(after, "new", 4));
		after.awaitState(jobs.get(1), JobState.BLOCKED);
		after.awaitState(jobs.get(2), JobState.BLOCKED);
		this.gate.awaitArrivals(2);
		assertThat(started).containsExactly(1, 2);
		this.gate.open();
		jobs.forEach((id) -> after.awaitState(id, JobState.SUCCEEDED));
	}

	@Test
	void rateThatWasUsedAndSetUnderTheOldNameStillCounts() {
		TestNode before = this.cluster.node(Before.class).start();
		before.bean(JobAdmin.class)
			.setLimits("old", new JobLimits(0, 0, new JobLimits.Rate(2, Duration.ofHours(1)), null));
		before.awaitState(enqueue(before, "old", 1), JobState.SUCCEEDED);
		before.close();
		TestNode after = this.cluster.node(After.class).start();
		after.awaitState(enqueue(after, "new", 2), JobState.SUCCEEDED);
		long third = after.awaitState(enqueue(after, "old", 3), JobState.BLOCKED).id();
		assertThat(started).containsExactly(1, 2);

		after.bean(JobAdmin.class).resetLimits("new");
		after.awaitState(third, JobState.SUCCEEDED);
	}

	@Test
	void limitThatWasSetAtRunTimeSurvivesARollback() {
		TestNode before = this.cluster.node(Before.class).start();
		before.bean(JobAdmin.class).setLimits("old", JobLimits.NONE.maxConcurrency(1));
		before.close();
		this.cluster.node(After.class).start().close();
		this.cluster.node(Before.class).start();
		assertThat(this.cluster.database()
			.count("pgbroker.type_limit WHERE type = 'old' AND renamed_to IS NULL AND override ->> 'concurrency' = '1'"))
			.isOne();
	}

	private static long enqueue(TestNode node, String type, int number) {
		return node.enqueue(JobRequest.of(type, Map.of("number", number)).key("key"));
	}

	static class Before {

		@JobHandler(value = "old", maxAttempts = 1)
		void handle(Numbered job, JobContext context) throws Throwable {
			started.add(job.number());
			script.run(context);
		}

	}

	static class After {

		@JobHandler(maxAttempts = 1)
		void handle(Numbered job, JobContext context) throws Throwable {
			new Before().handle(job, context);
		}

	}

	@JobType(value = "new", aliases = "old")
	record Numbered(int number) {
	}

}
