package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobKey;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobType;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.dao.DataAccessException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

class JobTemplateTests {

	@AutoClose
	private static final TestCluster cluster = new TestCluster();

	private static TestNode node;

	@BeforeAll
	static void start() {
		node = cluster.worker("pgbroker.queues.default.concurrency=1", "pgbroker.handlers.plain.max-attempts=1");
	}

	@BeforeEach
	void resetHandlers() {
		node.script((job) -> {
		});
	}

	@Test
	void jobIsFoundAsItWasEnqueued() {
		EnqueuedJob enqueued = node.jobs().enqueue(new Order(42));
		Job job = node.job(enqueued.id());
		assertThat(enqueued.created()).isTrue();
		assertThat(job)
			.extracting("id", "type", "state", "attempt", "priority", "key", "headers", "runAt", "finishedAt", "errors",
					"tenant")
			.containsExactly(enqueued.id(), "order", JobState.READY, 0, 0, "42", Map.of(), job.enqueuedAt(), null,
					List.of(), null);
		assertThat(job.payload().text()).isEqualTo("{\"id\":42}");
	}

	@ParameterizedTest
	@ValueSource(strings = { "PT1H", "PT25H0.000001S", "P365000D" })
	void delayIsKeptExactly(Duration delay) {
		Job job = node.job(node.enqueue(TestNode.request("plain").delay(delay)));
		assertThat(job.state()).isEqualTo(JobState.SCHEDULED);
		assertThat(job.runAt()).isEqualTo(job.enqueuedAt().plus(delay));
	}

	@ParameterizedTest
	@ValueSource(strings = { "PT-1H", "PT0S", "PT0.000000001S", "PT0.1S" })
	void delayedJobRunsNoSoonerThanAsked(Duration delay) {
		Job job = node.awaitState(node.enqueue(TestNode.request("plain").delay(delay)), JobState.SUCCEEDED);
		assertThat(job.finishedAt()).isAfterOrEqualTo(job.enqueuedAt().plus(delay));
	}

	@ParameterizedTest
	@ValueSource(strings = { "2999-03-04T05:06:07.123456Z", "9999-12-31T23:59:59Z" })
	void runAtIsKeptExactlyAndReplacesADelay(Instant runAt) {
		Job job = node.job(node.enqueue(TestNode.request("plain").delay(Duration.ofHours(1)).runAt(runAt)));
		assertThat(job.state()).isEqualTo(JobState.SCHEDULED);
		assertThat(job.runAt()).isEqualTo(runAt);
	}

	@ParameterizedTest
	@ValueSource(strings = { "2001-02-03T04:05:06Z", "0001-01-01T00:00:00Z" })
	void runAtInThePastRunsNowAndIsToldToTheHandler(Instant runAt) {
		assertThat(run(TestNode.request("plain").runAt(runAt)).scheduledFor()).isEqualTo(runAt);
	}

	@Test
	void higherPriorityRunsFirstAndThenTheOldest() {
		List<String> order = new CopyOnWriteArrayList<>();
		node.script((job) -> order.add(job.key()));
		JobRequest plain = TestNode.request("plain");
		node.container().stop();
		node.jobs()
			.enqueueAll(List.of(plain.key("last").priority(Integer.MIN_VALUE), plain.key("older"), plain.key("newer"),
					plain.key("first").priority(Integer.MAX_VALUE), plain.key("second").priority(1)));
		node.container().start();
		await().untilAsserted(() -> assertThat(order).containsExactly("first", "second", "older", "newer", "last"));
	}

	@ParameterizedTest
	@ValueSource(strings = { "", "NULL", " {\"a\\b\",'c'}\n", "Zoë 😀" })
	void keyAndHeadersReachTheHandlerUnchanged(String text) {
		JobContext context = run(TestNode.request("plain").key(text).header("z", text).header(text, "a"));
		assertThat(context.key()).isEqualTo(text);
		assertThat(context.headers()).containsExactly(entry("z", text), entry(text, "a"));
		assertThat(node.job(context.id()).headers()).isEqualTo(context.headers());
	}

	@Test
	void keyComesFromTheRequestOrElseFromThePayload() {
		assertThat(keyOf(JobRequest.of(new Order(1)).key("given"))).isEqualTo("given");
		assertThat(keyOf(JobRequest.of("keyed", new Customer("ada")))).isEqualTo("ada");
		assertThat(keyOf(JobRequest.of("keyed", new Customer(null)))).isNull();
		assertThat(keyOf(JobRequest.of("keyed", new Seat(3, "c")))).isEqualTo("3c");
	}

	@Test
	void jobIsStoredAlikeAloneAndAmongOthers() {
		JobRequest request = TestNode.request("unhandled").priority(3).key("k").header("h", "v").tenant("acme");
		List<JobRequest> requests = List.of(request, request.delay(Duration.ofHours(1)),
				request.runAt(Instant.parse("2001-02-03T04:05:06Z")),
				request.runAt(Instant.parse("2999-03-04T05:06:07Z")));
		List<EnqueuedJob> together = node.jobs().enqueueAll(requests);
		for (int i = 0; i < requests.size(); i++) {
			assertThat(stored(node.enqueue(requests.get(i)))).isEqualTo(stored(together.get(i).id()));
		}
	}

	/**
	 * Without the id, and with the times that follow from the clock as distances.
	 */
	private static String stored(long id) {
		return node.jdbc()
			.queryForObject(
					"""
							SELECT concat_ws(' ', pgbroker.state_of(id), to_jsonb(job) - '{id,enqueued_at,scheduled_for,run_at}'::text[],
							                 CASE WHEN run_at - enqueued_at < '1 day' THEN (run_at - enqueued_at)::text ELSE run_at::text END,
							                 CASE WHEN scheduled_for < run_at THEN scheduled_for END)
							FROM pgbroker.job WHERE id = ?""",
					String.class, id);
	}

	@Test
	void enqueueAllReturnsItsJobsInOrderAcrossStatements() {
		List<Object> jobs = IntStream.range(0, 10_001)
			.<Object>mapToObj(
					(i) -> (i % 2 == 0) ? new Order(i) : JobRequest.of(new Order(i)).delay(Duration.ofDays(1)))
			.toList();
		List<Long> ids = node.jobs().enqueueAll(jobs).stream().map(EnqueuedJob::id).toList();
		assertThat(ids).hasSameSizeAs(jobs)
			.isEqualTo(node.jdbc()
				.queryForList("SELECT id FROM pgbroker.job WHERE id >= ? ORDER BY key::int", Long.class, ids.get(0)));
		assertThat(node.jobs().enqueueAll(List.of())).isEmpty();
	}

	@ParameterizedTest
	@CsvSource({ "5001, 1", "10, 1000000" })
	void enqueueAllStoresNothingIfALaterStatementFails(int count, int size) {
		List<JobRequest> jobs = new ArrayList<>(Collections.nCopies(count, JobRequest.of("bulk", "x".repeat(size))));
		jobs.add(TestNode.request("poison"));
		node.jdbc().execute("ALTER TABLE pgbroker.job ADD CONSTRAINT no_poison CHECK (type <> 'poison')");
		try {
			assertThatExceptionOfType(DataAccessException.class).isThrownBy(() -> node.jobs().enqueueAll(jobs))
				.withMessageContaining("no_poison");
		}
		finally {
			node.jdbc().execute("ALTER TABLE pgbroker.job DROP CONSTRAINT no_poison");
		}
		assertThat(cluster.database().count("pgbroker.job WHERE type = 'bulk'")).isZero();
	}

	@Test
	void enqueueAllOfSeveralStatementsRollsBackWithTheCaller() {
		node.transactions().executeWithoutResult((status) -> {
			node.jobs().enqueueAll(Collections.nCopies(5_001, TestNode.request("bulk")));
			status.setRollbackOnly();
		});
		assertThat(cluster.database().count("pgbroker.job WHERE type = 'bulk'")).isZero();
	}

	@Test
	void unknownJobIsNotFoundCancelledOrRetried() {
		assertThat(node.jobs().find(-1)).isEmpty();
		assertThat(node.jobs().cancel(-1)).isFalse();
		assertThat(node.jobs().retry(-1)).isFalse();
	}

	@Test
	void transactionFindsAndCancelsItsOwnJob() {
		long cancelled = node.transactions().execute((status) -> {
			long id = node.enqueue("plain");
			assertThat(node.job(id).state()).isEqualTo(JobState.READY);
			assertThat(node.jobs().cancel(id)).isTrue();
			return id;
		});
		assertThat(node.job(cancelled).state()).isEqualTo(JobState.CANCELLED);
	}

	@Test
	void waitingAndFailedJobsAreCancelledOnce() {
		for (long id : List.of(failedJob(), node.enqueue("unhandled"),
				node.enqueue(TestNode.request("plain").delay(Duration.ofHours(1))))) {
			assertThat(node.jobs().cancel(id)).isTrue();
			assertThat(node.job(id).state()).isEqualTo(JobState.CANCELLED);
			assertThat(node.job(id).finishedAt()).isNotNull();
			assertThat(node.jobs().cancel(id)).isFalse();
			assertThat(node.jobs().retry(id)).isFalse();
		}
	}

	@Test
	void succeededJobIsNotCancelledAndAWaitingOneIsNotRetried() {
		assertThat(node.jobs().cancel(run(TestNode.request("plain")).id())).isFalse();
		assertThat(node.jobs().retry(node.enqueue("unhandled"))).isFalse();
	}

	@Test
	void cancelAndRetryRollBackAndCommitWithTheCaller() {
		long failed = failedJob();
		long waiting = node.enqueue("unhandled");
		Runnable changes = () -> {
			assertThat(node.jobs().retry(failed)).isTrue();
			assertThat(node.jobs().cancel(waiting)).isTrue();
		};
		node.transactions().executeWithoutResult((status) -> {
			changes.run();
			status.setRollbackOnly();
		});
		assertThat(node.job(failed).state()).isEqualTo(JobState.FAILED);
		assertThat(node.job(waiting).state()).isEqualTo(JobState.READY);

		node.transactions().executeWithoutResult((status) -> changes.run());
		node.awaitState(failed, JobState.SUCCEEDED);
		assertThat(node.job(waiting).state()).isEqualTo(JobState.CANCELLED);
	}

	private long failedJob() {
		node.script((job) -> {
			throw new IllegalStateException("broken");
		});
		long id = node.awaitState(node.enqueue("plain"), JobState.FAILED).id();
		resetHandlers();
		return id;
	}

	private static JobContext run(JobRequest request) {
		AtomicReference<JobContext> context = new AtomicReference<>();
		node.script(context::set).awaitState(node.enqueue(request), JobState.SUCCEEDED);
		return context.get();
	}

	private static String keyOf(JobRequest request) {
		return node.job(node.enqueue(request)).key();
	}

	@JobType("order")
	record Order(@JobKey long id) {
	}

	record Seat(int row, String letter) {

		@JobKey
		String place() {
			return this.row + this.letter;
		}

	}

	static class Customer {

		@JobKey
		private final String name;

		Customer(String name) {
			this.name = name;
		}

		public String getName() {
			return this.name;
		}

	}

}
