package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobLimits;
import io.pgbroker.JobState;
import io.pgbroker.RetryAfterException;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.execution.Completer;
import io.pgbroker.internal.maintenance.Rescuer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class LimitTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	private static final String PLAIN = "pgbroker.handlers.plain.";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@ParameterizedTest
	@CsvSource({ "plain, max-concurrency, 1", "atomic, max-concurrency, 3", "plain, max-concurrency-per-key, 1",
			"atomic, max-concurrency-per-key, 2" })
	void overlapInsideHandlersNeverPassesTheLimitOnThreeNodes(String type, String limit, int allowed) {
		Map<String, AtomicInteger> running = new ConcurrentHashMap<>();
		AtomicInteger most = new AtomicInteger();
		for (int i = 0; i < 3; i++) {
			this.cluster.worker(NO_POLLING, "pgbroker.handlers." + type + "." + limit + "=" + allowed).script((job) -> {
				AtomicInteger count = running.computeIfAbsent(limit.endsWith("key") ? "" + job.key() : "",
						(key) -> new AtomicInteger());
				most.accumulateAndGet(count.incrementAndGet(), Math::max);
				Thread.sleep(2);
				count.decrementAndGet();
				assertThat(job.id() % 10 != 0 || job.attempt() > 1).isTrue();
			});
		}
		this.cluster.producer()
			.jobs()
			.enqueueAll(IntStream.range(0, 200)
				.mapToObj((i) -> (i % 4 == 0) ? request(type) : request(type).key("k" + i % 4))
				.toList());
		await().until(() -> this.database.count("pgbroker.history") == 200);
		assertThat(most).hasValue(allowed);
	}

	@Test
	void nodeWithAPlaceForEachWorkerClaimsAheadAndTheLimitStillHolds() {
		AtomicInteger running = new AtomicInteger();
		AtomicInteger most = new AtomicInteger();
		for (int i = 0; i < 3; i++) {
			this.cluster.worker(PLAIN + "max-concurrency=6", "pgbroker.queues.default.concurrency=4").script((job) -> {
				most.accumulateAndGet(running.incrementAndGet(), Math::max);
				Thread.sleep(job.id() > 2_000 ? 20 : job.id() % 10 / 9);
				running.decrementAndGet();
			});
		}
		this.database.jdbc().execute("""
				CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
				$$ BEGIN INSERT INTO effect VALUES (cardinality(NEW.job_ids)); RETURN NULL; END $$;
				CREATE TRIGGER note AFTER INSERT ON pgbroker.lease FOR EACH ROW EXECUTE FUNCTION note()""");
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(2_200, request("plain")));
		await().until(() -> this.database.count("pgbroker.history") == 2_200);
		assertThat(most.get()).isBetween(4, 6);
		assertThat(this.database.count("effect WHERE job_id > 6")).as("claims larger than the limit").isPositive();
	}

	@Test
	void nodeTakesNoMorePlacesThanItsPoolLetsItUse() {
		List<TestNode> nodes = new ArrayList<>();
		for (int i = 0; i < 2; i++) {
			nodes.add(this.cluster
				.worker("pgbroker.handlers.atomic.max-concurrency=10", "spring.datasource.hikari.maximum-pool-size=10")
				.script((job) -> {
					if (job.id() > 200) {
						this.gate.pass();
					}
				}));
		}
		this.cluster.producer().jobs().enqueueAll(Collections.nCopies(1_000, request("atomic")));
		this.gate.awaitArrivals(10);
		nodes.forEach(TestNode::awaitClaim);
		// Jobs that were claimed ahead go back when no worker takes them.
		await().until(() -> this.database.count("pgbroker.running_job") == 10 || this.gate.arrivals() > 10);
		assertThat(this.gate.arrivals()).isEqualTo(10);
		assertThat(this.database.count("pgbroker.node WHERE widths[array_position(types, 'atomic')] = 5")).isEqualTo(2);
		this.gate.open();
	}

	@Test
	void backlogOnAFullKeyHoldsUpNoOtherKeyOrType() {
		TestNode node = this.cluster.worker(NO_POLLING, PLAIN + "max-concurrency-per-key=1").script((job) -> {
			if ("full".equals(job.key())) {
				this.gate.pass();
			}
		});
		long last = node.jobs().enqueueAll(Collections.nCopies(100_000, request("plain").key("full"))).get(99_999).id();
		node.awaitState(node.enqueue(request("plain").key("free")), JobState.SUCCEEDED);
		node.awaitState(node.enqueue("other"), JobState.SUCCEEDED);
		assertThat(this.gate.arrivals()).isOne();
		assertThat(node.job(last).state()).isEqualTo(JobState.BLOCKED);
		assertThat(node.jobs().cancel(last)).isTrue();
		assertThat(this.database.count("pgbroker.key_queue")).isEqualTo(99_998);
	}

	@ParameterizedTest
	@CsvSource({ "rate-limit, 10 per 500ms", "rate-limit-per-key, 10/0.5 S" })
	void noPeriodHasMoreStartsThanTheRate(String limit, String rate) {
		this.database.jdbc()
			.execute(
					"""
							CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
							$$ BEGIN INSERT INTO effect VALUES (date_part('epoch', clock_timestamp()) * 1000, NEW.key); RETURN NULL; END $$;
							CREATE TRIGGER note AFTER INSERT ON pgbroker.permit FOR EACH ROW EXECUTE FUNCTION note()""");
		this.cluster.worker(NO_POLLING, PLAIN + limit + "=" + rate);
		TestNode node = this.cluster.worker(NO_POLLING, PLAIN + limit + "=" + rate);
		node.jobs().enqueueAll(Collections.nCopies(35, request("plain").key("k")));
		await().until(() -> this.database.count("pgbroker.history") == 35);
		// The trigger reads the clock a little after the claim did.
		assertThat(this.database.jdbc().queryForObject("SELECT max(job_id) - min(job_id) FROM effect", Long.class))
			.isGreaterThan(1_250);
		assertThat(this.database.count("pgbroker.rate_usage WHERE used > 10")).isZero();
	}

	@Test
	void rateOfOneKeyLeavesOtherKeysAlone() {
		TestNode node = this.cluster.worker(NO_POLLING, PLAIN + "rate-limit-per-key=2/day");
		node.jobs().enqueueAll(IntStream.range(0, 50).mapToObj((i) -> request("plain").key("k" + i % 5)).toList());
		node.awaitState(node.enqueue(request("plain").key("late").priority(-1)), JobState.SUCCEEDED);
		awaitSuccesses(node, 11);
	}

	@Test
	void retryAfterCanHoldBackItsWholeKey() {
		TestNode node = this.cluster.worker().script((job) -> {
			if (job.id() == 1 && job.attempt() == 1) {
				throw RetryAfterException.holdingKey(Duration.ofSeconds(2));
			}
		});
		long refused = node.enqueue(request("plain").key("busy"));
		await().until(() -> node.job(refused).errors().size() == 1);
		Instant until = node.job(refused).runAt();
		long sameKey = node.enqueue(request("plain").key("busy"));
		node.awaitState(node.enqueue(request("plain").key("free")), JobState.SUCCEEDED);
		assertThat(node.awaitState(sameKey, JobState.SUCCEEDED).finishedAt()).isAfter(until);
		await().until(() -> this.database.count("pgbroker.type_limit") == 0);
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
	}

	@Test
	void limitsChangeAtRunTime() {
		TestNode node = this.cluster.worker(NO_POLLING, PLAIN + "max-concurrency-per-key=1")
			.script((job) -> this.gate.pass());
		JobAdmin admin = this.cluster.producer().bean(JobAdmin.class);
		node.jobs().enqueueAll(Collections.nCopies(8, request("plain")));
		awaitRunning(node, 1);
		admin.setLimits("plain", JobLimits.NONE.maxConcurrencyPerKey(3));
		awaitRunning(node, 3);
		admin.setLimits("plain", JobLimits.NONE.maxConcurrency(5));
		awaitRunning(node, 5);
		admin.resetLimits("plain");
		this.gate.open();
		await().until(() -> this.database.count("pgbroker.history") == 8);
	}

	@Test
	void firstLimitCountsTheJobsThatAreAlreadyRunning() {
		TestNode node = this.cluster.worker().script((job) -> this.gate.pass());
		node.jobs().enqueueAll(Collections.nCopies(2, request("plain")));
		awaitRunning(node, 2);
		node.bean(JobAdmin.class).setLimits("plain", JobLimits.NONE.maxConcurrency(3));
		node.jobs().enqueueAll(Collections.nCopies(5, request("plain")));
		awaitRunning(node, 3);
		this.gate.open();
	}

	@Test
	void removingALimitFromTheCodeReleasesWhatItHeld() {
		TestNode limited = this.cluster.worker(PLAIN + "rate-limit-per-key=1/day");
		limited.jobs().enqueueAll(Collections.nCopies(50, request("plain")));
		await().until(() -> this.database.count("pgbroker.history") == 1);
		TestNode unlimited = this.cluster.worker();
		unlimited.awaitSteps(Node.class, Rescuer.class);
		awaitSuccesses(unlimited, 1);
		limited.close();
		await().until(
				() -> this.database.count("pgbroker.history") == 50 && this.database.count("pgbroker.type_limit") == 0);
		assertThat(this.database.count("pgbroker.permit") + this.database.count("pgbroker.key_head")).isZero();
	}

	@Test
	void cancelledJobKeepsItsSlotUntilItsHandlerLeaves() {
		TestNode node = this.cluster.worker(PLAIN + "max-concurrency=1", "pgbroker.worker.poll-interval=50ms")
			.script((job) -> this.gate.passIgnoringInterrupts());
		long cancelled = node.enqueue("plain");
		long next = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		node.jobs().cancel(cancelled);
		this.gate.awaitInterrupts(1);
		node.awaitSteps(Completer.class, Rescuer.class);
		awaitRunning(node, 1);
		this.gate.open();
		node.awaitState(next, JobState.SUCCEEDED);
	}

	@Test
	void slotOfAJobThatDiesWithItsNodeOnItsLastAttemptIsFreed() {
		TestNode producer = this.cluster.producer();
		producer.bean(JobAdmin.class).setLimits("plain", JobLimits.NONE.maxConcurrencyPerKey(1));
		long dead = producer.enqueue("plain");
		long next = producer.enqueue("plain");
		this.database.jdbc().execute("""
				SELECT pgbroker.claim(gen_random_uuid(), 1, '{plain}', '{-1}', '{-infinity}', '{0}', '{9}');
				SELECT pgbroker.start_suspect(1, 0, NULL)""");
		this.cluster.worker().awaitState(next, JobState.SUCCEEDED);
		assertThat(producer.job(dead).state()).isEqualTo(JobState.FAILED);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void pauseHoldsAcrossNodesAndRestartsUntilResumed(boolean queue) {
		JobAdmin admin = this.cluster.producer().bean(JobAdmin.class);
		(queue ? (Runnable) () -> admin.pauseQueue(" Default") : (Runnable) () -> admin.pauseType("plain")).run();
		assertThat(queue ? admin.pausedQueues() : admin.pausedTypes()).containsExactly(queue ? "default" : "plain");
		TestNode node = this.cluster.worker(NO_POLLING,
				"pgbroker.handlers.other.queue=" + (queue ? "plain" : "default"));
		long paused = node.enqueue("plain");
		node.awaitState(node.enqueue("other"), JobState.SUCCEEDED);
		node.awaitClaim();
		assertThat(node.job(paused).state()).isEqualTo(JobState.READY);
		admin.resumeQueue("default");
		admin.resumeType("plain");
		node.awaitState(paused, JobState.SUCCEEDED);
	}

	@ParameterizedTest
	@CsvSource({ "rate-limit=10, is not a rate", "rate-limit=0/s, at least 1 permit",
			"rate-limit=5/month, is not a duration", "max-concurrency=-1, must not be negative",
			"on-failure=plain, own type", "batch-size=5, only a batch handler" })
	void badLimitStopsStartUp(String setting, String problem) {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> this.cluster.worker(PLAIN + setting))
			.withMessageContainingAll("ScriptedHandlers.plain", problem);
	}

	private void awaitRunning(TestNode node, int count) {
		this.gate.awaitArrivals(count);
		node.awaitClaim();
		assertThat(this.database.leasedJobs()).isEqualTo(count);
		assertThat(this.gate.arrivals()).isEqualTo(count);
	}

	private void awaitSuccesses(TestNode node, int count) {
		await().until(() -> this.database.count("pgbroker.history") >= count);
		node.awaitClaim();
		assertThat(this.database.count("pgbroker.jobs WHERE state IN ('RUNNING', 'SUCCEEDED')")).isEqualTo(count);
	}

}
