package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.JobAdmin;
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

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * What happens to jobs while open transactions hold their unique keys.
 */
class HeldKeyTests {

	private static final Duration HOUR = Duration.ofHours(1);

	private static final JobRequest UNIQUE = request("plain").uniqueKey("k");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestNode producer = this.cluster.producer();

	private final Gate gate = this.cluster.closeLater(new Gate());

	private OpenTransaction<Long> holder;

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void dueJobStartsThoughOneTransactionAfterAnotherHoldsItsKey(boolean debounced) {
		JobRequest request = debounced ? request("plain").debounce("k", Duration.ofMillis(1), Duration.ofMillis(1))
				: UNIQUE;
		TestNode worker = busyWorker();
		long first = this.producer.enqueue(request);
		this.holder = open(request);
		long second = await().until(() -> handOver(request), (id) -> id != first);
		for (int i = 0; i < 3; i++) {
			worker.awaitSteps(Resolver.class);
			assertThat(handOver(request)).as("the job of a request while two wait").isEqualTo(second);
		}

		this.gate.open();
		worker.awaitState(first, JobState.SUCCEEDED);
		assertThat(worker.job(second).state()).isEqualTo(JobState.READY);
		assertThat(this.holder.commit()).isEqualTo(second);
		worker.awaitState(second, JobState.SUCCEEDED);
		await().until(() -> this.database.count("pgbroker.key_note") + this.database.count("pgbroker.recheck") == 0);
	}

	@Test
	void requestsMakeOneJobWhileNoWorkerRuns() {
		this.holder = open(UNIQUE);
		for (int i = 0; i < 4; i++) {
			assertThat(handOver(UNIQUE)).isOne();
		}
		assertThat(this.database.count("pgbroker.recheck")).isZero();
	}

	@Test
	void requestsMakeOneJobWhileItsQueueIsPaused() {
		TestNode worker = this.cluster.worker();
		worker.bean(JobAdmin.class).pauseQueue("default");
		this.holder = open(UNIQUE);
		Set<Long> jobs = new HashSet<>();
		for (int i = 0; i < 5; i++) {
			jobs.add(handOver(UNIQUE));
			worker.awaitSteps(Resolver.class);
		}
		assertThat(jobs).hasSize(1);
	}

	@Test
	void requestsThatLeaveGapsMakeOneJobWhileTheWorkerIsBusy() {
		TestNode worker = busyWorker();
		long first = this.producer.enqueue(UNIQUE);
		for (int i = 0; i < 4; i++) {
			assertThat(this.producer.enqueue(UNIQUE)).isEqualTo(first);
			worker.awaitSteps(Resolver.class);
		}
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void jobThatThrowsWhileItsKeyIsHeldFreesItsPermitAndMeetsItsTwinLater(boolean commits) {
		TestNode worker = this.cluster
			.worker("pgbroker.handlers.plain.max-concurrency=1", "pgbroker.handlers.plain.backoff=1h")
			.script((job) -> {
				this.gate.pass();
				assertThat(job.id()).isGreaterThan(1);
			});
		long thrower = this.producer.enqueue(UNIQUE);
		this.gate.awaitArrivals(1);
		long child = this.producer.enqueue(request("other").dependsOn(thrower));
		OpenTransaction<Long> twin = open(UNIQUE);
		long unrelated = this.producer.enqueue("plain");
		this.gate.open();
		worker.awaitState(unrelated, JobState.SUCCEEDED);
		assertThat(worker.job(thrower).state()).isEqualTo(JobState.SCHEDULED);

		if (commits) {
			twin.commit();
			worker.awaitState(thrower, JobState.CANCELLED);
			worker.awaitState(child, JobState.SUCCEEDED);
		}
		else {
			twin.rollBack();
			await().until(() -> this.database.count("pgbroker.key_note") == 0);
			assertThat(this.producer.enqueue(UNIQUE.delay(HOUR))).isEqualTo(thrower);
		}
	}

	@Test
	void twinThatHasSucceededWinsWhileTheKeyIsHeld() {
		TestNode worker = this.cluster.worker().script((job) -> {
			if (job.id() == 1) {
				this.gate.pass();
				throw new IllegalStateException();
			}
		});
		long older = this.producer.enqueue(UNIQUE);
		this.gate.awaitArrivals(1);
		worker.awaitState(this.producer.enqueue(UNIQUE), JobState.SUCCEEDED);
		open(UNIQUE);
		this.gate.open();
		assertThat(worker.awaitState(older, JobState.CANCELLED).errors()).hasSize(1);
	}

	@Test
	void requestThatLosesItsTwinToAClaimDoesNotKeepItFromEnding() {
		long twin = this.producer.enqueue(UNIQUE);
		OpenTransaction<?> claim = this.cluster.closeLater(
				new OpenTransaction<>(this.producer, () -> this.producer.jdbc().update("DELETE FROM pgbroker.ready")));
		CompletableFuture<?> request = openBehindALock(UNIQUE);
		claim.commit();
		request.join();
		assertThat(this.database.jdbc()
			.queryForObject("SELECT recorded FROM pgbroker.succeed(ARRAY[?], '{0}')", Integer.class, twin)).isOne();
	}

	private TestNode busyWorker() {
		TestNode worker = this.cluster.worker("pgbroker.queues.default.concurrency=1")
			.script((job) -> this.gate.pass());
		worker.enqueue("other");
		this.gate.awaitArrivals(1);
		return worker;
	}

	/**
	 * Commit the holder while the next one waits for the key, and return its job.
	 */
	private long handOver(JobRequest request) {
		CompletableFuture<OpenTransaction<Long>> next = openBehindALock(request);
		long id = this.holder.commit();
		this.holder = next.join();
		return id;
	}

	private CompletableFuture<OpenTransaction<Long>> openBehindALock(JobRequest request) {
		CompletableFuture<OpenTransaction<Long>> opened = CompletableFuture.supplyAsync(() -> open(request));
		await().until(() -> this.database
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'") == 1);
		return opened;
	}

	private OpenTransaction<Long> open(JobRequest request) {
		return this.cluster.closeLater(new OpenTransaction<>(this.producer, () -> this.producer.enqueue(request)));
	}

}
