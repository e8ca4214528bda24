package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobState;
import io.pgbroker.RetryAfterException;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.core.ParameterizedTypeReference;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class TransactionalStepTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	private final List<Object> seen = new CopyOnWriteArrayList<>();

	@Test
	void writesJobsAndRecordCommitTogetherOrNotAtAll() {
		TestNode node = this.cluster.worker(NO_POLLING);
		node.script((job) -> {
			if (job.type().equals("plain")) {
				this.seen.add(job.transactionalStep("write", Integer.class, () -> {
					node.writeEffect(job.id(), "attempt " + job.attempt());
					node.enqueue("other");
					if (job.attempt() == 1) {
						throw new Exception("checked");
					}
					return job.attempt();
				}));
				assertThat(job.attempt()).isEqualTo(3);
			}
		});
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(2, 2);
		assertThat(node.jdbc().queryForList("SELECT note FROM effect", String.class)).containsExactly("attempt 2");
		assertThat(this.database.count("pgbroker.jobs WHERE type = 'other'")).isOne();
		assertThat(this.database.count("effect, pgbroker.step WHERE effect.xmin = step.xmin")).isOne();
	}

	@Test
	void shutdownInTheMiddleOfAnImportWritesNoChunkTwice() {
		TestNode first = this.cluster.worker("pgbroker.worker.shutdown-timeout=10ms");
		first.script((job) -> importChunks(first, job, 5));
		long id = first.enqueue("plain");
		this.gate.awaitArrivals(1);
		first.container().stop();
		TestNode second = this.cluster.worker("pgbroker.worker.auto-startup=false");
		second.script((job) -> importChunks(second, job, -1)).container().start();
		second.awaitState(id, JobState.SUCCEEDED);
		assertThat(second.jdbc().queryForList("SELECT note::integer FROM effect ORDER BY 1", Integer.class))
			.containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
	}

	private void importChunks(TestNode node, JobContext job, int stopIn) throws InterruptedException {
		for (int i = 0; i < 10; i++) {
			int chunk = i;
			job.transactionalStep("chunk", Void.class, () -> {
				node.writeEffect(job.id(), "" + chunk);
				if (chunk == stopIn) {
					this.gate.pass();
				}
				return null;
			});
		}
	}

	@Test
	void requestWithItsUniqueKeyDoesNotHaveAFinishedStepDoneAgain() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			job.transactionalStep("write", () -> node.writeEffect(job.id(), ""));
			throw new RetryAfterException(Duration.ofDays(1));
		});
		long first = node.awaitState(node.enqueue(request("plain").uniqueKey("u")), JobState.SCHEDULED).id();
		node.awaitState(node.enqueue(request("plain").uniqueKey("u")), JobState.SCHEDULED);
		assertThat(node.jdbc().queryForList("SELECT job_id FROM effect ORDER BY 1", Long.class)).containsExactly(first,
				first + 1);
	}

	@Test
	void stepOfACancelledJobRollsBack() {
		TestNode node = this.cluster.worker();
		node.script((job) -> job.transactionalStep("write", () -> {
			node.writeEffect(job.id(), "late");
			this.gate.passIgnoringInterrupts();
		}));
		long id = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		assertThat(node.jobs().cancel(id)).isTrue();
		this.gate.open();
		await().until(() -> this.database.leasedJobs() == 0);
		assertThat(this.database.count("effect") + this.database.count("pgbroker.step")).isZero();
	}

	@Test
	void stepThatIsMarkedForRollbackIsNotTakenForDone() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1")
			.script((job) -> job.transactionalStep("write",
					() -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly()));
		Job job = node.awaitState(node.enqueue("plain"), JobState.FAILED);
		assertThat(job.errors().get(0).type()).isEqualTo(UnexpectedRollbackException.class.getName());
		assertThat(this.database.count("pgbroker.step")).isZero();
	}

	@Test
	void plainStepThatHasDoneItsWorkIsRecordedThroughAnInterrupt() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.timeout=200ms").script((job) -> {
			job.step("slow", () -> {
				this.seen.add("slow");
				while (!Thread.currentThread().isInterrupted()) {
					Thread.onSpinWait();
				}
			});
			job.step("next", () -> this.seen.add("next in attempt " + job.attempt()));
		});
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("slow", "next in attempt 2");
	}

	@Test
	void valuesCanBeGenericAndLargerThanOneRead() {
		TestNode node = this.cluster.worker().script((job) -> {
			for (int i = 0; i < 6; i++) {
				String text = String.valueOf(i).repeat(1_000_000);
				assertThat(job.step("large", String.class, () -> text).equals(text)).isTrue();
			}
			this.seen.add(job.transactionalStep("list", new ParameterizedTypeReference<List<Duration>>() {
			}, () -> List.of(Duration.ofDays(job.attempt()))));
			assertThat(job.attempt()).isEqualTo(2);
		});
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(List.of(Duration.ofDays(1)), List.of(Duration.ofDays(1)));
	}

	@Test
	void stepsOfManyWorkersShareCommitsAndEachGetsItsOwn() {
		TestNode node = this.cluster.worker().script((job) -> {
			for (int i = 0; i < 5; i++) {
				long value = job.id() * 10 + i;
				assertThat(job.step("count", Long.class, () -> (job.attempt() == 1) ? value : -1)).isEqualTo(value);
			}
			assertThat(job.id() % 20 != 0 || job.attempt() == 2).isTrue();
		});
		node.jobs().enqueueAll(Collections.nCopies(400, request("plain")));
		await().until(() -> this.database.count("pgbroker.history") == 400);
		assertThat(this.database.count("pgbroker.step")).isEqualTo(2_000);
		assertThat(this.database.count("(SELECT DISTINCT xmin::text FROM pgbroker.step) commits")).isLessThan(2_000);
	}

	@Test
	void jobWithMoreThanTenThousandStepsFailsAtOnce() {
		TestNode node = this.cluster.worker().script((job) -> {
			if (job.attempt() == 1) {
				this.database.jdbc()
					.update("INSERT INTO pgbroker.step (job_id, name, occurrence) SELECT ?, 'item', generate_series(1, 9999)",
							job.id());
				throw new IllegalStateException();
			}
			IntStream.rangeClosed(1, 10_001).forEach((i) -> job.step("item", () -> this.seen.add(i)));
		});
		Job job = node.awaitState(node.enqueue("plain"), JobState.FAILED);
		assertThat(this.seen).containsExactly(10_000);
		assertThat(job.errors()).hasSize(2)
			.last()
			.extracting((error) -> error.message())
			.asString()
			.contains("10000 steps");
	}

}
