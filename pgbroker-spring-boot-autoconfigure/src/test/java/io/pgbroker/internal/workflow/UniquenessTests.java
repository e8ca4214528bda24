package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class UniquenessTests {

	private static final Duration HOUR = Duration.ofHours(1);

	private static final JobRequest UNIQUE = request("plain").uniqueKey("k");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestNode producer = this.cluster.producer();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void waitingJobKeepsItsPayloadAndTakesTheEarlierStart() {
		List<EnqueuedJob> jobs = this.producer.jobs()
			.enqueueAll(List.of(JobRequest.of("plain", 1).uniqueKey("k").delay(HOUR), request("plain"),
					JobRequest.of("plain", 2).uniqueKey("k").delay(HOUR.multipliedBy(2)),
					request("other").uniqueKey("k")));
		assertThat(jobs).containsExactly(new EnqueuedJob(1, true), new EnqueuedJob(2, true), new EnqueuedJob(1, false),
				new EnqueuedJob(3, true));
		Job job = this.producer.job(1);
		assertThat(job.runAt()).isEqualTo(job.enqueuedAt().plus(HOUR));

		this.cluster.worker("pgbroker.worker.poll-interval=1h");
		assertThat(this.producer.jobs().enqueue(UNIQUE.priority(-9)).created()).isFalse();
		assertThat(this.producer.awaitState(1, JobState.SUCCEEDED).payload().text()).isEqualTo("1");
	}

	@Test
	void requestWhileTheTwinRunsMakesANewJobWhichTakesOverIfTheOldOneRetries() {
		this.cluster.worker().script((job) -> {
			this.gate.pass();
			assertThat(job.id()).isGreaterThan(1);
		});
		long first = this.producer.enqueue(UNIQUE);
		long child = this.producer.enqueue(request("other").dependsOn(first));
		this.gate.awaitArrivals(1);
		EnqueuedJob second = this.producer.jobs().enqueue(UNIQUE.delay(HOUR));
		assertThat(second.created()).isTrue();
		this.gate.open();
		assertThat(this.producer.awaitState(first, JobState.CANCELLED).errors()).hasSize(1);
		assertThat(this.producer.awaitState(child, JobState.SUCCEEDED).finishedAt())
			.isAfter(this.producer.job(second.id()).finishedAt());
	}

	@ParameterizedTest
	@ValueSource(strings = { "committed", "commits later", "rolls back later" })
	void jobWithAnUnreadSignalDoesNotGiveWayToItsTwin(String sender) {
		TestNode worker = this.cluster.worker("pgbroker.handlers.plain.backoff=1h").script((job) -> {
			this.gate.pass();
			assertThat(job.attempt()).isEqualTo(2);
		});
		long first = this.producer.enqueue(UNIQUE);
		this.gate.awaitArrivals(1);
		this.producer.enqueue(UNIQUE.delay(HOUR.multipliedBy(2)));
		OpenTransaction<Boolean> signal = this.cluster
			.closeLater(new OpenTransaction<>(this.producer, () -> this.producer.jobs().signal(first, "go", "now")));
		if (sender.equals("committed")) {
			assertThat(signal.commit()).isTrue();
		}
		this.gate.open();
		await().until(() -> worker.job(first).state() != JobState.RUNNING);
		if (sender.equals("commits later")) {
			assertThat(signal.commit()).isTrue();
		}
		else if (sender.equals("rolls back later")) {
			signal.rollBack();
		}
		await().until(() -> this.database.count("pgbroker.key_note") == 0);
		assertThat(worker.job(first).state())
			.isEqualTo(sender.equals("rolls back later") ? JobState.CANCELLED : JobState.SCHEDULED);
	}

	@Test
	void openRetryThatReplacesAJobHoldsUpOnlyThatJobsSignals() {
		TestNode worker = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			throw new IllegalStateException("Always");
		});
		long replaced = this.producer.enqueue(UNIQUE);
		// These two jobs share the lock that a signal tries first.
		this.database.jdbc().queryForObject("SELECT setval('pgbroker.job_id', ?)", Long.class, replaced + 1_023);
		JobRequest otherKey = request("plain").uniqueKey("other");
		long other = this.producer.enqueue(otherKey);
		assertThat(other).isEqualTo(replaced + 1_024);
		worker.awaitState(replaced, JobState.FAILED);
		worker.awaitState(other, JobState.FAILED);
		worker.close();
		this.producer.jobs().enqueueAll(List.of(UNIQUE, otherKey));

		OpenTransaction<Boolean> retry = this.cluster
			.closeLater(new OpenTransaction<>(this.producer, () -> this.producer.jobs().retry(replaced)));
		OpenTransaction<Boolean> signal = this.cluster.closeLater(new OpenTransaction<>(this.producer, () -> {
			this.producer.jdbc().execute("SET LOCAL lock_timeout = '1s'");
			return this.producer.jobs().signal(other, "go", "now");
		}));
		CompletableFuture<Boolean> tooLate = CompletableFuture
			.supplyAsync(() -> this.producer.jobs().signal(replaced, "go", "now"), (task) -> new Thread(task).start());
		await().until(() -> this.database
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == 1);
		assertThat(retry.commit()).isTrue();
		assertThat(tooLate.join()).isFalse();
		assertThat(this.producer.job(replaced).state()).isEqualTo(JobState.CANCELLED);

		assertThat(this.producer.jobs().retry(other)).isTrue();
		assertThat(signal.commit()).isTrue();
		assertThat(this.producer.job(other).state()).isIn(JobState.READY, JobState.SCHEDULED);
	}

	@Test
	void newerOfTwoRunningTwinsWinsWhenBothGoBack() {
		TestNode worker = this.cluster.worker("pgbroker.worker.shutdown-timeout=0").script((job) -> this.gate.pass());
		long older = this.producer.enqueue(UNIQUE);
		this.gate.awaitArrivals(1);
		long newer = this.producer.enqueue(UNIQUE);
		this.gate.awaitArrivals(2);
		worker.close();
		assertThat(List.of(this.producer.job(older).state(), this.producer.job(newer).state()))
			.containsExactly(JobState.CANCELLED, JobState.READY);
	}

	@ParameterizedTest
	@ValueSource(strings = { "{1,2}", "{2,1}" })
	void twinsThatGoBackInOneCallLeaveOneJob(String ids) {
		for (int i = 0; i < 3; i++) {
			this.producer.enqueue(UNIQUE);
			this.database.jdbc()
				.execute("SELECT pgbroker.claim(gen_random_uuid(), 1, '{plain}', '{-1}', '{-infinity}', '{0}', '{1}')");
		}
		this.producer.jobs().cancel(3);
		this.database.jdbc()
			.execute("SELECT pgbroker.requeue('" + ids
					+ "', '{0,0}', '{HANDED_BACK,HANDED_BACK}', NULL, NULL, NULL, NULL, false)");
		assertThat(this.producer.job(1).state()).isEqualTo(JobState.CANCELLED);
		assertThat(this.producer.job(2).state()).isEqualTo(JobState.READY);
	}

	@Test
	void cancellingAJobAndEnqueueingItsKeyAgainDoesNotDeadlockWithAMerge() {
		long old = this.producer.enqueue(UNIQUE);
		CompletableFuture<Long> merge = this.producer.transactions().execute((status) -> {
			this.producer.jobs().cancel(old);
			CompletableFuture<Long> other = CompletableFuture.supplyAsync(() -> this.producer.enqueue(UNIQUE));
			await().until(() -> this.database
				.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 1);
			this.producer.enqueue(UNIQUE);
			return other;
		});
		assertThat(merge.join()).isEqualTo(old + 1);
	}

	@Test
	void jobThatWaitsToRetryIsMergedWithAndDoesItsStepsAgain() {
		this.gate.open();
		TestNode worker = this.cluster.worker("pgbroker.handlers.plain.backoff=1h").script((job) -> {
			job.step("load", this.gate::passIgnoringInterrupts);
			assertThat(job.attempt()).isEqualTo(2);
		});
		long id = worker.awaitState(worker.enqueue(UNIQUE), JobState.SCHEDULED).id();
		assertThat(worker.jobs().enqueue(UNIQUE)).isEqualTo(new EnqueuedJob(id, false));
		worker.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.gate.arrivals()).isEqualTo(2);
	}

	@Test
	void mergedJobWaitsForTheMergingTransactionWhileOthersMove() {
		long id = this.producer.enqueue(UNIQUE);
		OpenTransaction<Long> merge = this.cluster
			.closeLater(new OpenTransaction<>(this.producer, () -> this.producer.enqueue(UNIQUE)));
		TestNode worker = this.cluster.worker("pgbroker.worker.poll-interval=1h");
		worker.awaitState(worker.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(worker.job(id).state()).isEqualTo(JobState.READY);
		assertThat(merge.commit()).isEqualTo(id);
		worker.awaitState(id, JobState.SUCCEEDED);
	}

	@Test
	void secondOfTwoTransactionsMakesTheJobIfTheFirstRollsBack() {
		OpenTransaction<Long> first = this.cluster
			.closeLater(new OpenTransaction<>(this.producer, () -> this.producer.enqueue(UNIQUE)));
		CompletableFuture<EnqueuedJob> second = CompletableFuture
			.supplyAsync(() -> this.producer.jobs().enqueue(UNIQUE));
		await().until(() -> this.database
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 1);
		first.rollBack();
		assertThat(second.join().created()).isTrue();
		assertThat(this.database.count("pgbroker.job")).isOne();
	}

	@Test
	void bulkCallsWithKeysInOppositeOrderDoNotDeadlock() {
		List<JobRequest> up = IntStream.range(0, 1_000).mapToObj((i) -> request("plain").uniqueKey("k" + i)).toList();
		List<JobRequest> down = new ArrayList<>(up);
		Collections.reverse(down);
		for (int round = 0; round < 2; round++) {
			CompletableFuture<?> other = CompletableFuture.runAsync(() -> this.producer.jobs().enqueueAll(down));
			this.producer.jobs().enqueueAll(up);
			other.join();
		}
		assertThat(this.database.count("pgbroker.job")).isEqualTo(1_000);
	}

	@Test
	void conflictAtAStricterIsolationLevelIsRetryable() {
		TransactionTemplate strict = new TransactionTemplate(this.producer.transactions().getTransactionManager());
		strict.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
		assertThatExceptionOfType(ConcurrencyFailureException.class)
			.isThrownBy(() -> strict.executeWithoutResult((status) -> {
				this.producer.jobs().find(1);
				CompletableFuture.runAsync(() -> this.producer.enqueue(UNIQUE)).join();
				this.producer.enqueue(UNIQUE);
			}));
	}

	@Test
	void debounceTakesTheLatestPayloadAndMovesTheStartUpToItsMaximum() {
		Duration maxWait = HOUR.plusSeconds(1);
		long id = this.producer.enqueue(JobRequest.of("plain", 1).debounce("k", Duration.ofMinutes(1), maxWait));
		assertThat(this.producer.enqueue(JobRequest.of("plain", 2).debounce("k", Duration.ofMinutes(30), maxWait)))
			.isEqualTo(id);
		Job job = this.producer.job(id);
		assertThat(Duration.between(job.enqueuedAt(), job.runAt())).isBetween(Duration.ofMinutes(30),
				Duration.ofMinutes(31));

		this.producer.enqueue(JobRequest.of("plain", 3).debounce("k", maxWait, maxWait));
		assertThat(this.producer.job(id).runAt()).isEqualTo(job.enqueuedAt().plus(maxWait));
		assertThat(this.producer.job(id).payload().text()).isEqualTo("3");
	}

	@Test
	void idempotencyKeyOutlastsItsJobUntilItsPeriodEnds() {
		JobRequest once = request("plain").idempotencyKey("k", HOUR);
		long id = this.cluster.worker().awaitState(this.producer.enqueue(once), JobState.SUCCEEDED).id();
		assertThat(this.producer.jobs().enqueue(once)).isEqualTo(new EnqueuedJob(id, false));
		assertThat(this.producer.jobs().enqueue(UNIQUE).created()).isTrue();
		this.database.jdbc().update("UPDATE pgbroker.job_key SET until = until - interval '1 hour'");
		assertThat(this.producer.jobs().enqueue(once).created()).isTrue();
	}

	@Test
	void widestKeysWorkWithTheWidestTypeAndTenant() {
		Random random = new Random(1);
		// Random, so that PostgreSQL cannot compress it.
		IntFunction<String> wide = (length) -> new String(random.ints(length, 0x20000, 0x2A000).toArray(), 0, length);
		JobRequest job = request(wide.apply(128)).tenant(wide.apply(128));
		String stem = wide.apply(511);
		List<JobRequest> requests = List.of(job.uniqueKey(stem + wide.apply(1)), job.uniqueKey(stem + wide.apply(1)),
				job.debounce(wide.apply(512), HOUR, HOUR), job.idempotencyKey(wide.apply(512), HOUR));
		assertThat(requests.stream().map(this.producer::enqueue)).containsExactly(1L, 2L, 3L, 4L);
		assertThat(this.producer.jobs().enqueueAll(requests)).extracting(EnqueuedJob::id)
			.containsExactly(1L, 2L, 3L, 4L);

		this.database.jdbc().update("DELETE FROM pgbroker.ready WHERE id = 1");
		long twin = this.producer.enqueue(requests.get(0));
		this.database.jdbc()
			.execute("SELECT pgbroker.requeue('{1}', '{0}', '{HANDED_BACK}', NULL, NULL, NULL, NULL, false)");
		assertThat(this.producer.job(1).state()).isEqualTo(JobState.CANCELLED);
		assertThat(this.producer.jobs().cancel(twin)).isTrue();
	}

	@Test
	void keyWithParentsOrAGroupIsRefusedButTheyCanShareACall() {
		for (JobRequest request : List.of(UNIQUE.dependsOn(1), UNIQUE.afterEndOf(1), UNIQUE.group(1))) {
			assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> this.producer.enqueue(request))
				.withMessageContaining("a merge would drop");
		}
		long parent = this.producer.enqueue("plain");
		assertThat(this.producer.jobs().enqueueAll(List.of(UNIQUE, request("plain").dependsOn(parent), UNIQUE)))
			.extracting(EnqueuedJob::id)
			.containsExactly(2L, 3L, 2L);
	}

}
