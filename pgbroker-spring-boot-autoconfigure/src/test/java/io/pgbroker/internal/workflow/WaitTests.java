package io.pgbroker.internal.workflow;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobStep;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.core.ParameterizedTypeReference;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

class WaitTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	private final List<Object> seen = new CopyOnWriteArrayList<>();

	private static final Duration MONTH = Duration.ofDays(30);

	@Test
	void sleepersHoldNoWorkerOrPermitAndGoOnWhereTheyStopped() {
		TestNode node = this.cluster
			.worker(NO_POLLING, "pgbroker.queues.default.concurrency=1", "pgbroker.handlers.plain.max-concurrency=1")
			.script((job) -> {
				job.step("before", () -> this.seen.add("before"));
				job.sleep("nap", (job.id() <= 5) ? MONTH : Duration.ofMillis(200));
				job.sleepUntil("past", Instant.MIN);
				job.step("after", () -> this.seen.add("after"));
			});
		node.jobs().enqueueAll(Collections.nCopies(6, request("plain")));
		Job woken = node.awaitState(6, JobState.SUCCEEDED);
		assertThat(woken.finishedAt()).isAfter(woken.enqueuedAt().plusMillis(200));
		assertThat(this.seen).containsExactly("before", "before", "before", "before", "before", "before", "after");
		assertThat(node.job(1).state()).isEqualTo(JobState.SCHEDULED);
		assertThat(node.job(1).runAt()).isAfter(node.job(1).enqueuedAt().plus(MONTH));
		assertThat(steps(node, 6)).extracting(JobStep::number, JobStep::kind, JobStep::name, JobStep::state)
			.containsExactly(tuple(1, JobStep.Kind.STEP, "before", JobStep.State.SUCCEEDED),
					tuple(2, JobStep.Kind.SLEEP, "nap", JobStep.State.SUCCEEDED),
					tuple(3, JobStep.Kind.SLEEP, "past", JobStep.State.SUCCEEDED),
					tuple(4, JobStep.Kind.STEP, "after", JobStep.State.SUCCEEDED));
		assertThat(steps(node, 6))
			.allSatisfy((step) -> assertThat(step.finishedAt()).isAfterOrEqualTo(step.startedAt()));
	}

	@Test
	void attemptsStartAgainAfterEachWait() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=2").script((job) -> {
			for (int i = 0; i < 3; i++) {
				job.step("flaky", () -> assertThat(job.attempt()).isEqualTo(2));
				job.sleep("nap", Duration.ofMillis(50));
			}
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).errors()).hasSize(3);
	}

	@Test
	void handlerThatCatchesTheSuspensionCanNeitherRecordNorComplete() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			for (Runnable call : List.<Runnable>of(() -> job.sleep("nap", MONTH),
					() -> job.step("next", () -> this.seen.add("ran")), () -> job.spawn("child", request("other")),
					() -> job.completeInTransaction(() -> node.writeEffect(job.id(), "")))) {
				swallow(call);
			}
		});
		long id = node.awaitState(node.enqueue("plain"), JobState.SCHEDULED).id();
		assertThat(steps(node, id)).extracting(JobStep::kind).containsExactly(JobStep.Kind.SLEEP);
		assertThat(this.seen).isEmpty();
		assertThat(this.database.count("effect")).isZero();
	}

	@Test
	void stepWhoseFailureWasCaughtBeforeAWaitFailsTheSameWayInEveryLaterRun() {
		AtomicInteger charges = new AtomicInteger();
		TestNode node = this.cluster.worker().script((job) -> {
			try {
				job.transactionalStep("charge", Void.class, () -> {
					throw new IOException("declined " + charges.incrementAndGet());
				});
			}
			catch (IOException ex) {
				this.seen.add(ex.getMessage());
				job.sleep("nap", Duration.ofMillis(100));
				throw ex;
			}
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors()).hasSize(1);
		assertThat(this.seen).containsExactly("declined 1", "declined 1");
	}

	@Test
	void loopThatSleepsBetweenTriesMakesEachTryOnce() {
		AtomicInteger tries = new AtomicInteger();
		TestNode node = this.cluster.worker().script((job) -> {
			while (this.seen.isEmpty()) {
				try {
					this.seen.add(job.step("try", int.class, () -> 1 / (tries.incrementAndGet() / 4)));
				}
				catch (ArithmeticException ex) {
					job.sleep("between", Duration.ofMillis(50));
				}
			}
		});
		long id = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).id();
		assertThat(tries).hasValue(4);
		assertThat(steps(node, id)).filteredOn((step) -> step.kind() == JobStep.Kind.STEP)
			.extracting(JobStep::state)
			.containsExactly(JobStep.State.FAILED, JobStep.State.FAILED, JobStep.State.FAILED, JobStep.State.SUCCEEDED);
	}

	@Test
	void waitThatTheDatabaseRefusesCannotBeTakenForAFailureToMakeUpFor() {
		TestNode node = this.cluster.worker().script((job) -> {
			this.gate.pass();
			swallow(() -> job.sleep("nap", Duration.ZERO));
			this.seen.add(catchThrowable(() -> job.step("refund", () -> {
			})) == null);
		});
		long id = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		OpenTransaction<Boolean> cancel = this.cluster
			.closeLater(new OpenTransaction<>(node, () -> node.jobs().cancel(id)));
		this.gate.open();
		await().until(() -> this.seen.size() == 1);
		cancel.rollBack();
		assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
		assertThat(this.seen).containsExactly(false, true);
	}

	@Test
	void transactionalHandlerThatCatchesARefusedWaitCommitsNothing() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			node.writeEffect(job.id(), "");
			swallow(() -> job.sleep("nap", MONTH));
		});
		node.awaitState(node.enqueue("atomic"), JobState.FAILED);
		assertThat(this.database.count("effect")).isZero();
	}

	@Test
	void resultThatNoLongerDecodesIsNotTakenForAFailureOfItsStep() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=2").script((job) -> {
			if (job.attempt() == 1) {
				job.step("charge", String.class, () -> "paid");
				throw new IllegalStateException();
			}
			swallow(() -> job.step("charge", Duration.class, () -> MONTH));
		});
		node.awaitState(node.enqueue("plain"), JobState.FAILED);
	}

	@Test
	void waitInsideAStepFailsTheJobEvenIfThatIsCaught() {
		TestNode node = this.cluster.worker()
			.script((job) -> swallow(() -> job.step("ask", () -> job.sleep("nap", MONTH))));
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors().get(0).message())
			.contains("Put it after the step");
	}

	private static void swallow(Runnable call) {
		try {
			call.run();
		}
		catch (Throwable ex) {
			// As a careless handler does.
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "atomic", "plain", "other" })
	void waitInATransactionOrOnAnotherThreadFailsTheJobAtOnceWithTheRemedy(String type) {
		TestNode node = this.cluster.worker().script((job) -> {
			Runnable wait = () -> job.sleep("nap", MONTH);
			switch (type) {
				case "atomic" -> wait.run();
				case "plain" -> job.transactionalStep("write", wait);
				default -> CompletableFuture.runAsync(wait).join();
			}
		});
		assertThat(node.awaitState(node.enqueue(type), JobState.FAILED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains("The sleep 'nap'",
					type.equals("other") ? "spawn child jobs" : "Remove @Transactional"));
	}

	@Test
	void signalsAreReadOldestFirstWhetherTheyComeBeforeOrDuringTheWait() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> {
			this.gate.pass();
			List<Object> values = new ArrayList<>();
			for (int i = 0; i < 3; i++) {
				values.add(job.awaitSignal("plan", new ParameterizedTypeReference<List<Long>>() {
				}, MONTH).orElseThrow());
			}
			this.seen.addAll(values);
		});
		long id = node.enqueue("plain");
		node.jobs().signal(id, "plan", List.of(1));
		node.jobs().signal(id, "unrelated", "x");
		node.jobs().signal(id, " plan ", List.of(2));
		this.gate.open();
		node.awaitState(id, JobState.BLOCKED);
		assertThat(node.bean(JobAdmin.class).inspect(id).orElseThrow().waitReason().description())
			.contains("signal 'plan'");

		assertThat(node.jobs().signal(id, "plan", List.of(3))).isTrue();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(List.of(1L), List.of(2L), List.of(3L));
		assertThat(node.jobs().signal(id, "plan", List.of(4))).isFalse();
		assertThat(node.bean(JobAdmin.class).inspect(id).orElseThrow().signals())
			.extracting((signal) -> signal.readAt() != null)
			.containsExactly(true, false, true, true);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void signalWhoseTransactionIsOpenWhileTheJobParksCountsOnceItCommits(boolean commits) {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> {
			this.gate.pass();
			this.seen.add(job.awaitSignal("go", String.class, MONTH).orElseThrow());
		});
		long id = node.enqueue("plain");
		OpenTransaction<Boolean> sender = this.cluster
			.closeLater(new OpenTransaction<>(node, () -> node.jobs().signal(id, "go", "first")));
		this.gate.open();
		node.awaitState(id, JobState.BLOCKED);
		if (commits) {
			sender.commit();
		}
		else {
			sender.rollBack();
			node.jobs().signal(id, "go", "second");
		}
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(commits ? "first" : "second");
	}

	@Test
	void signalsThatRaceWithParkingAreEachReadOnce() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> {
			int sum = 0;
			for (int i = 0; i < 20; i++) {
				sum += job.awaitSignal("add", Integer.class, MONTH).orElseThrow();
			}
			this.seen.add(sum);
		});
		node.jobs().enqueueAll(Collections.nCopies(10, request("plain")));
		IntStream.range(0, 200).forEach((i) -> node.jobs().signal(i % 10 + 1, "add", 1 << (i / 10)));
		await().until(() -> this.database.count("pgbroker.history") == 10);
		assertThat(this.seen).hasSize(10).containsOnly((1 << 20) - 1);
	}

	@Test
	void timeOutStandsWhenTheSignalComesLate() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> {
			this.seen.add(job.awaitSignal("late", String.class, Duration.ofMillis(200)));
			job.awaitSignal("go on", String.class, MONTH);
		});
		long id = node.enqueue("plain");
		await().until(() -> this.seen.size() == 1);
		node.jobs().signal(id, "late", "too late");
		node.awaitState(id, JobState.BLOCKED);
		node.jobs().signal(id, "go on", "now");
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(Optional.empty(), Optional.empty());
		assertThat(steps(node, id)).extracting(JobStep::state)
			.containsExactly(JobStep.State.TIMED_OUT, JobStep.State.SUCCEEDED);
	}

	@Test
	void waitTakesTheOldestOfSeveralNamesAndARepeatedKeyOnlyOnce() {
		TestNode producer = this.cluster.producer();
		long id = producer.enqueue("plain");
		assertThat(producer.jobs().signal(id, "rejected", 1, "request 1")).isTrue();
		assertThat(producer.jobs().signal(id, "rejected", 2, "request 1")).isTrue();
		producer.jobs().signal(id, "approved", 3, "request 2");
		TestNode node = this.cluster.worker("pgbroker.worker.auto-startup=false").script((job) -> {
			for (int i = 0; i < 3; i++) {
				this.seen.add(job.awaitAnySignal("decision", List.of("approved", "rejected"), Duration.ZERO)
					.map((signal) -> signal.name() + signal.value(int.class))
					.orElse("none"));
			}
		});
		node.container().start();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("rejected1", "approved3", "none");
	}

	@Test
	void badSignalIsRefusedAndTheTransactionGoesOn() {
		TestNode node = this.cluster.producer();
		long id = node.enqueue("plain");
		node.transactions().executeWithoutResult((status) -> {
			IntStream.range(0, 1_000).forEach((i) -> node.jobs().signal(id, "many", i));
			Map.<String, Runnable>of("1,000", () -> node.jobs().signal(id, "many", 0), "name must not be blank",
					() -> node.jobs().signal(id, " ", 0), "must not be null",
					() -> node.jobs().signal(id, "many", null), "NUL", () -> node.jobs().signal(id, "many", 0, "\0"),
					"key of the signal 'many' must not be blank", () -> node.jobs().signal(id, "many", 0, ""))
				.forEach((problem, call) -> assertThatExceptionOfType(InvalidJobException.class).isThrownBy(call::run)
					.withMessageContaining(problem));
		});
		assertThat(this.database.count("pgbroker.signal")).isEqualTo(1_000);
	}

	@Test
	void waiterKeepsItsTurnOnAnOrderedKeyUntilItEnds() {
		TestNode node = this.cluster.worker(NO_POLLING, "pgbroker.handlers.plain.ordered=true").script((job) -> {
			if (job.id() == 1) {
				job.awaitSignal("go", String.class, MONTH);
			}
			this.seen.add(job.id());
		});
		node.jobs().enqueueAll(Collections.nCopies(2, request("plain").key("k")));
		await().until(() -> this.database.count("pgbroker.blocked") == 1);
		node.awaitState(node.enqueue(request("plain").key("another")), JobState.SUCCEEDED);
		node.jobs().signal(1, "go", "");
		node.awaitState(2, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(3L, 1L, 2L);
	}

	@Test
	void newRequestNeitherMergesIntoASleeperNorSupersedesIt() {
		TestNode node = this.cluster.worker().script((job) -> {
			job.step("first", () -> this.seen.add(job.id()));
			job.sleep("nap", MONTH);
		});
		JobRequest unique = request("plain").uniqueKey("u");
		long first = node.awaitState(node.enqueue(unique), JobState.SCHEDULED).id();
		long second = node.awaitState(node.enqueue(unique), JobState.SCHEDULED).id();
		assertThat(this.seen).containsExactly(first, second);
		assertThat(node.job(first).state()).isEqualTo(JobState.SCHEDULED);
		assertThat(steps(node, first)).hasSize(2);
	}

	@Test
	void deployCanAddRemoveAndReorderStepsUnderAWaitingJob() {
		TestNode before = this.cluster.worker().script((job) -> {
			List.of("a", "removed", "b").forEach((name) -> job.step(name, String.class, () -> "old " + name));
			job.awaitSignal("approved", String.class, MONTH);
		});
		long id = before.awaitState(before.enqueue("plain"), JobState.BLOCKED).id();
		before.close();
		TestNode after = this.cluster.worker().script((job) -> {
			List.of("b", "added", "a")
				.forEach((name) -> this.seen.add(job.transactionalStep(name, String.class, () -> "new " + name)));
			job.step("approved", () -> this.seen.add("a step of the signal's name"));
			this.seen.add(job.awaitSignal("approved", String.class, MONTH).orElseThrow());
		});
		after.jobs().signal(id, "approved", "yes");
		after.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("old b", "new added", "old a", "a step of the signal's name", "yes");
	}

	@Test
	void operatorRetriesFromAStepWhoseSignalsAreReadAgain() {
		AtomicInteger calls = new AtomicInteger();
		TestNode node = this.cluster.worker(NO_POLLING, "pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			int kept = job.step("kept", int.class, calls::incrementAndGet);
			int quote = job.step("quote", int.class, () -> job.step("inner", int.class, calls::incrementAndGet));
			this.seen.add(kept + " " + quote + " " + job.awaitSignal("ok", String.class, MONTH).orElseThrow());
			assertThat(quote).isEqualTo(3);
		});
		JobAdmin admin = node.bean(JobAdmin.class);
		long id = node.awaitState(node.enqueue("plain"), JobState.BLOCKED).id();
		assertThat(admin.retryFrom(id, 2)).as("a job that has not failed").isFalse();
		node.jobs().signal(id, "ok", "yes");
		node.awaitState(id, JobState.FAILED);
		assertThat(admin.retryFrom(id, 9)).isFalse();
		assertThat(admin.retryFrom(id, 2)).isTrue();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("1 2 yes", "1 3 yes");
	}

	private static List<JobStep> steps(TestNode node, long id) {
		return node.bean(JobAdmin.class).inspect(id).orElseThrow().steps();
	}

}
