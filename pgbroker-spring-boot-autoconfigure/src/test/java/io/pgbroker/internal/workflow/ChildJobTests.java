package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import io.pgbroker.Job;
import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobFailedException;
import io.pgbroker.JobHandler;
import io.pgbroker.JobQuery;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobStep;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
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
import static org.awaitility.Awaitility.await;

class ChildJobTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final Gate gate = this.cluster.closeLater(new Gate());

	private final List<Object> seen = new CopyOnWriteArrayList<>();

	@Test
	void childrenRunSideBySideOnTheParentsOnlyWorkerAndGiveTheirResults() {
		TestNode node = start("pgbroker.queues.default.concurrency=1").script((job) -> {
			List<Long> children = IntStream.range(0, 5)
				.mapToObj((i) -> job.spawn("square", JobRequest.of("square", i)))
				.toList();
			this.seen
				.add(children.stream().map((child) -> job.join(child, new ParameterizedTypeReference<List<Long>>() {
				})).toList().toString());
		});
		long id = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).id();
		assertThat(this.seen).containsExactly("[[0], [1], [4], [9], [16]]");
		assertThat(this.database.count("pgbroker.history")).isEqualTo(6);
		assertThat(node.bean(JobAdmin.class).inspect(id).orElseThrow().steps()).extracting(JobStep::child)
			.containsExactly(2L, 3L, 4L, 5L, 6L);
	}

	@Test
	void childsFailureCanBeCaughtAndStandsWhenTheChildIsRetriedOrDeleted() {
		TestNode node = start().script((job) -> {
			try {
				job.call("square", JobRequest.of("square", -1), Void.class);
			}
			catch (JobFailedException ex) {
				this.seen.add(ex.getJob().state() + " " + ex.getJob().payload().text() + " "
						+ ex.getJob().errors().get(0).message());
			}
			job.awaitSignal("go", String.class, Duration.ofDays(1));
		});
		long id = node.enqueue("plain");
		await().until(() -> this.database.count("pgbroker.blocked WHERE reason = 'SIGNAL'") == 1);
		assertThat(node.bean(JobAdmin.class).apply(JobAction.DELETE, JobQuery.ALL.type("square"))).isOne();
		node.jobs().signal(id, "go", "");
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("FAILED -1 negative", "FAILED -1 negative");
	}

	@Test
	void failureThatIsNotCaughtFailsTheParentAtOnceAndARetryFromThatStepCallsAgain() {
		AtomicInteger number = new AtomicInteger(-1);
		TestNode node = start().script((job) -> job.call("square", JobRequest.of("square", number.get()), Void.class));
		Job failed = node.awaitState(node.enqueue("plain"), JobState.FAILED);
		assertThat(failed.errors()).singleElement()
			.satisfies((error) -> assertThat(error.type()).isEqualTo(JobFailedException.class.getName()));
		number.set(2);
		node.bean(JobAdmin.class).retryFrom(failed.id(), 1);
		node.awaitState(failed.id(), JobState.SUCCEEDED);
		assertThat(node.job(2).state()).isEqualTo(JobState.CANCELLED);
	}

	@Test
	void resultOutlastsTheChildsHistory() {
		TestNode node = start().script((job) -> {
			long child = job.spawn("square", JobRequest.of("square", 3));
			job.awaitSignal("go", String.class, Duration.ofDays(1));
			this.seen.add(job.join(child, long[].class)[0]);
		});
		long id = node.enqueue("plain");
		await().until(() -> this.database.count("pgbroker.step WHERE kind = 'CHILD' AND state = 'SUCCEEDED'") == 1);
		this.database.jdbc().execute("DELETE FROM pgbroker.history; DELETE FROM pgbroker.result");
		node.jobs().signal(id, "go", "");
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly(9L);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void cancellingOrDeletingAParentCancelsItsUnfinishedDescendants(boolean delete) {
		TestNode node = start().script((job) -> {
			switch (job.type()) {
				case "plain" -> {
					job.call("done", JobRequest.of("square", 1), Void.class);
					job.spawn("later", request("atomic").delay(Duration.ofDays(1)));
					job.call("middle", request("other"), Void.class);
				}
				case "other" -> job.call("running", request("atomic"), Void.class);
				default -> this.gate.pass();
			}
		});
		long id = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		if (delete) {
			node.bean(JobAdmin.class).apply(JobAction.DELETE, JobQuery.ALL.type("plain"));
		}
		else {
			node.jobs().cancel(id);
		}
		await().until(() -> this.database.count("pgbroker.job") == 0);
		assertThat(node.jdbc().queryForList("SELECT state FROM pgbroker.jobs WHERE id > 1 ORDER BY id", String.class))
			.containsExactly("SUCCEEDED", "CANCELLED", "CANCELLED", "CANCELLED");
		this.gate.awaitInterrupts(1);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void parentHearsOfAChildThatIsCancelledOrDeleted(boolean delete) {
		TestNode node = start().script((job) -> job.call("never", request("unhandled"), Void.class));
		long id = node.awaitState(node.enqueue("plain"), JobState.BLOCKED).id();
		JobAdmin admin = node.bean(JobAdmin.class);
		assertThat(admin.inspect(id).orElseThrow().waitReason().description())
			.isEqualTo("It waits for its child, job 2 (ready).");
		admin.apply(delete ? JobAction.DELETE : JobAction.CANCEL, JobQuery.ALL.type("unhandled"));
		assertThat(node.awaitState(id, JobState.FAILED).errors().get(0).message()).endsWith("ended CANCELLED");
	}

	@ParameterizedTest
	@ValueSource(strings = { "same ordered key", "no child of this one", "Remove the key" })
	void childThatCannotWorkFailsItsParentAtOnce(String problem) {
		TestNode node = start("pgbroker.handlers.plain.ordered=true").script((job) -> {
			if (job.id() == 1) {
				job.join(switch (problem) {
					case "same ordered key" -> job.spawn("twin", request("plain"));
					case "Remove the key" -> job.spawn("unique", request("other").uniqueKey("u"));
					default -> 99;
				}, Void.class);
			}
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains(problem));
	}

	private TestNode start(String... properties) {
		return this.cluster.node(ScriptedHandlers.class, Squares.class).with(NO_POLLING).with(properties).start();
	}

	static class Squares {

		@JobHandler(value = "square", maxAttempts = 1)
		List<Integer> square(Integer number) {
			if (number < 0) {
				throw new IllegalArgumentException("negative");
			}
			return List.of(number * number);
		}

	}

}
