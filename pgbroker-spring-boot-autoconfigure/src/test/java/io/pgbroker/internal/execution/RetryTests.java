package io.pgbroker.internal.execution;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.RetryAfterException;
import io.pgbroker.SnoozeException;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.handler.RetryPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class RetryTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void failedAttemptsAreRecordedAndRetriedWithoutWaitingForAPoll() {
		List<Instant> scheduledFor = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker("pgbroker.worker.poll-interval=1h").script((job) -> {
			scheduledFor.add(job.scheduledFor());
			if (job.attempt() < 3) {
				throw new IOException("attempt " + job.attempt(), new IllegalStateException("root"));
			}
		});
		Job job = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(job.attempt()).isEqualTo(3);
		assertThat(job.errors()).extracting(JobError::attempt).containsExactly(1, 2);
		assertThat(job.errors().get(1).type()).isEqualTo("java.io.IOException");
		assertThat(job.errors().get(1).message()).isEqualTo("attempt 2");
		assertThat(job.errors().get(1).stackTrace()).contains("RetryTests",
				"Caused by: java.lang.IllegalStateException: root");
		assertThat(job.errors().get(1).at()).isBetween(job.enqueuedAt(), job.finishedAt());
		assertThat(scheduledFor).hasSize(3).containsOnly(job.enqueuedAt());
	}

	@Test
	void jobOutOfAttemptsFailsWithItsPayloadAndCanBeRetried() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=2").script((job) -> {
			throw new AssertionError("broken");
		});
		long id = node.enqueue(JobRequest.of("plain", List.of(1, 2)));
		Job failed = node.awaitState(id, JobState.FAILED);
		assertThat(failed.attempt()).isEqualTo(2);
		assertThat(failed.payload().text()).isEqualTo("[1,2]");
		assertThat(failed.finishedAt()).isNotNull();

		node.script((job) -> assertThat(job.attempt()).isOne());
		assertThat(node.jobs().retry(id)).isTrue();
		assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).hasSize(2);
		assertThat(node.jobs().retry(id)).isFalse();
	}

	@Test
	void storedStackTraceEndsAtTheHandler() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			throw new IllegalStateException("outer", new IOException("inner"));
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors().get(0).stackTrace())
			.contains("ScriptedHandlers.plain", "Caused by: java.io.IOException: inner")
			.doesNotContain("JobInvoker", "reflect");
	}

	@Test
	void onlyTheLatestErrorsAreKept() {
		TestNode node = this.cluster
			.worker("pgbroker.handlers.plain.max-attempts=30", "pgbroker.handlers.plain.backoff=0")
			.script((job) -> {
				throw new IllegalStateException();
			});
		List<JobError> errors = node.awaitState(node.enqueue("plain"), JobState.FAILED).errors();
		assertThat(errors).hasSize(25);
		assertThat(errors.get(0).attempt()).isEqualTo(6);
		assertThat(errors.get(24).attempt()).isEqualTo(30);
	}

	@Test
	void noRetryForMatchesSubclassesAndCauses() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.no-retry-for=java.lang.IllegalArgumentException")
			.script((job) -> {
				throw new CompletionException(new NumberFormatException());
			});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).attempt()).isOne();
	}

	@Test
	void retryAfterChoosesTheWaitAndUsesAnAttempt() {
		TestNode node = this.cluster.worker().script((job) -> {
			throw new RetryAfterException(Duration.ofHours(3));
		});
		Job job = node.awaitState(node.enqueue("plain"), JobState.SCHEDULED);
		assertThat(job.attempt()).isOne();
		assertThat(job.runAt()).isEqualTo(job.errors().get(0).at().plus(Duration.ofHours(3)));
	}

	@Test
	void retryAfterRecordsItsCauseAlsoOnTheLastAttempt() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=2").script((job) -> {
			throw (job.attempt() == 1) ? new RetryAfterException(Duration.ZERO, new IOException("429"))
					: RetryAfterException.holdingKey(Duration.ZERO, new IOException("429"));
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors())
			.extracting((error) -> error.type() + " " + error.message())
			.containsExactly("java.io.IOException 429", "java.io.IOException 429");
	}

	@Test
	void timeOutsFollowATimetableThatIsGivenAsAList() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster
			.worker("pgbroker.handlers.plain.backoff[0]=0", "pgbroker.handlers.plain.backoff[1]=1 Day 2h",
					"pgbroker.handlers.plain.timeout=100ms")
			.script((job) -> gate.pass());
		long id = node.enqueue("plain");
		Job job = await().until(() -> node.job(id), (found) -> found.errors().size() == 2);
		assertThat(job.runAt()).isEqualTo(job.errors().get(1).at().plus(Duration.ofHours(26)));
	}

	@Test
	void suspectIsToldItsWaitFromTheTimetable() {
		TestNode producer = this.cluster.producer();
		long id = producer.enqueue("plain");
		producer.jdbc().update("UPDATE pgbroker.job SET rescues = 2, attempt = 1");
		Gate gate = this.cluster.closeLater(new Gate());
		this.cluster.worker("pgbroker.handlers.plain.backoff=1m, 5 minutes,1h", "pgbroker.worker.auto-startup=false")
			.script((job) -> gate.pass())
			.container()
			.start();
		await().until(() -> this.cluster.database().count("pgbroker.job WHERE id = ? AND crash_delay = '5m'", id) == 1);
	}

	@Test
	void timetableWithABadEntryStopsStartUp() {
		assertThatThrownBy(() -> this.cluster.worker("pgbroker.handlers.plain.backoff=1m, 5, 1h"))
			.hasStackTraceContaining("backoff '5' has no unit");
	}

	@Test
	void retryAfterOnTheLastAttemptFails() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			throw new RetryAfterException(Duration.ZERO);
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).attempt()).isOne();
	}

	@Test
	void absurdDelayIsStoredAsAVeryLongOne() {
		TestNode node = this.cluster.worker().script((job) -> {
			throw new RetryAfterException(Duration.ofSeconds(Long.MAX_VALUE));
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.SCHEDULED).runAt()).isAfter("3000-01-01T00:00:00Z");
	}

	@Test
	void snoozeUsesNoAttemptAndRecordsNoError() {
		AtomicInteger calls = new AtomicInteger();
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			if (calls.incrementAndGet() < 4) {
				throw new SnoozeException(Duration.ofMillis(10));
			}
		});
		Job job = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(calls).hasValue(4);
		assertThat(job.attempt()).isOne();
		assertThat(job.errors()).isEmpty();
	}

	@Test
	void errorTextThatCannotBeStoredAsItIsDoesNotHoldUpTheBatch() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			if (job.type().equals("plain")) {
				throw new IllegalStateException("nul\0 half\uD83D " + "\uD83D\uDE00".repeat(2_000_000));
			}
		});
		var jobs = node.jobs().enqueueAll(List.of(TestNode.request("plain"), TestNode.request("other")));
		JobError error = node.awaitState(jobs.get(0).id(), JobState.FAILED).errors().get(0);
		assertThat(error.message()).startsWith("nul\uFFFD half? ").hasSizeLessThanOrEqualTo(1_000);
		assertThat(error.stackTrace()).hasSizeLessThanOrEqualTo(8_000).contains("RetryTests");
		node.awaitState(jobs.get(1).id(), JobState.SUCCEEDED);
	}

	@Test
	void backoffDoublesWithJitterUpToItsMaximum() {
		RetryPolicy policy = new RetryPolicy(Integer.MAX_VALUE, List.of(Duration.ofSeconds(10)), Duration.ofHours(6),
				List.of(), null);
		assertThat(policy.delayAfter(1)).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(12));
		assertThat(policy.delayAfter(4)).isBetween(Duration.ofSeconds(64), Duration.ofSeconds(96));
		assertThat(policy.delayAfter(1_000_000)).isBetween(Duration.ofMinutes(288), Duration.ofHours(6));
		assertThat(Stream.generate(() -> policy.delayAfter(20)).limit(50).distinct()).hasSizeGreaterThan(1);
	}

}
