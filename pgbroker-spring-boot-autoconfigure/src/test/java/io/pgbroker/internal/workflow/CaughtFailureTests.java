package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobContext;
import io.pgbroker.JobState;
import io.pgbroker.SnoozeException;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

class CaughtFailureTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final List<String> seen = new CopyOnWriteArrayList<>();

	@Test
	void failureThatWasMadeUpForFailsTheJobUntilAnOperatorRetriesFromAStep() {
		AtomicBoolean declines = new AtomicBoolean(true);
		TestNode node = this.cluster.worker().script((job) -> {
			job.step("book", () -> this.seen.add("book"));
			try {
				job.step("charge", () -> Assert.state(!declines.getAndSet(false), "declined"));
				this.seen.add("charged");
			}
			catch (IllegalStateException ex) {
				job.step("unbook", () -> this.seen.add("unbook"));
				throw ex;
			}
		});
		long id = node.enqueue("plain");
		assertThat(node.awaitState(id, JobState.FAILED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains("IllegalStateException: declined",
					"retryFrom(" + id + ", 2)"));
		assertThat(node.jobs().retry(id)).isTrue();
		assertThat(node.awaitState(id, JobState.FAILED).errors()).hasSize(2);
		assertThat(node.bean(JobAdmin.class).retryFrom(id, 1)).isTrue();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(this.seen).containsExactly("book", "unbook", "book", "charged");
	}

	@Test
	void failedUndoIsRetriedAtAnyDepth() {
		TestNode node = this.cluster.worker().script((job) -> {
			if (job.type().equals("plain")) {
				chargeOrUndo(job);
			}
			else {
				job.step("trip", () -> job.step("leg", () -> chargeOrUndo(job)));
			}
		});
		for (String type : List.of("plain", "other")) {
			this.seen.clear();
			Job job = node.awaitState(node.enqueue(type), JobState.FAILED);
			assertThat(this.seen).as(type).containsExactly("charge", "unbook 1", "unbook 2");
			assertThat(job.errors()).hasSize(2);
			assertThat(job.errors().get(1).message()).contains("Step 'charge' failed");
		}
	}

	@Test
	void failedUndoIsNotRetriedOnceAStepAroundItIsRecorded() {
		TestNode node = this.cluster.worker().script((job) -> {
			Runnable leg = () -> job.step("leg", () -> chargeOrUndo(job));
			job.step("trip", () -> this.seen.add(catchThrowable(leg::run).getMessage()));
			try {
				job.step("return trip", leg);
			}
			finally {
				job.step("note", () -> this.seen.add("note"));
			}
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains("Step 'return trip' failed"));
		assertThat(this.seen).containsExactly("charge", "unbook 1", "declined", "charge", "unbook 1", "note");
	}

	private void chargeOrUndo(JobContext job) {
		try {
			job.step("charge", () -> {
				this.seen.add("charge");
				throw new IllegalStateException("declined");
			});
		}
		catch (IllegalStateException ex) {
			try {
				job.step("unbook", () -> {
					this.seen.add("unbook " + job.attempt());
					Assert.isTrue(job.attempt() > 1, "busy");
				});
			}
			catch (IllegalArgumentException undo) {
				ex.addSuppressed(undo);
			}
			throw ex;
		}
	}

	@Test
	void snoozeThatCouldOnlyMeetTheRecordedFailureAgainFailsTheJob() {
		TestNode node = this.cluster.worker().script((job) -> {
			try {
				job.step("call", () -> Assert.state(false, "busy"));
			}
			catch (IllegalStateException ex) {
				job.step("note", () -> this.seen.add("note"));
				throw new SnoozeException(Duration.ofMillis(10));
			}
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.FAILED).errors()).singleElement()
			.satisfies((error) -> assertThat(error.message()).contains("snoozes after step 'call'", "retryFrom"));
		assertThat(this.seen).containsExactly("note");
	}

	@Test
	void itemsThatShareAStepsNameKeepTheirOwnOutcomes() {
		TestNode node = this.cluster.worker().script((job) -> {
			if (job.type().equals("plain")) {
				sendEach(job);
			}
			else {
				job.step("all", () -> sendEach(job));
			}
		});
		for (String type : List.of("plain", "other")) {
			this.seen.clear();
			node.awaitState(node.enqueue(type), JobState.SUCCEEDED);
			assertThat(this.seen).containsExactly("send A", "A bounced", "send B", "B got B", "send C", "C got C",
					"A bounced", "B got B", "C got C");
		}
	}

	private void sendEach(JobContext job) {
		for (String item : List.of("A", "B", "C")) {
			try {
				this.seen.add(item + " got " + job.transactionalStep("send", String.class, () -> {
					this.seen.add("send " + item);
					Assert.isTrue(!item.equals("A"), "bounced");
					return item;
				}));
			}
			catch (IllegalArgumentException ex) {
				this.seen.add(item + " " + ex.getMessage());
			}
		}
		Assert.state(job.attempt() > 1, "Once, for a retry");
	}

	@Test
	void failureOnAnotherThreadIsRecordedByTheHandlersNextStepButNotByASibling() {
		TestNode node = this.cluster.worker().script((job) -> {
			CompletableFuture<Void> charge = onANewThread(
					() -> job.step("charge", () -> Assert.state(job.attempt() > 1, "declined")));
			Throwable failure = catchThrowable(charge::join);
			if (job.type().equals("plain")) {
				onANewThread(() -> job.step("sibling", () -> this.seen.add("sibling"))).join();
			}
			else if (failure instanceof CompletionException) {
				job.step("undo", () -> this.seen.add("undo"));
			}
			charge.join();
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).errors()).hasSize(1);
		assertThat(node.awaitState(node.enqueue("other"), JobState.FAILED).errors()).hasSize(1);
		assertThat(this.seen).containsExactly("sibling", "undo");
	}

	private static CompletableFuture<Void> onANewThread(Runnable work) {
		return CompletableFuture.runAsync(work, (task) -> new Thread(task).start());
	}

	@Test
	void exceptionThatCannotBeRebuiltFailsOnlyARunThatHasToReplayIt() {
		TestNode node = this.cluster.worker().script((job) -> {
			try {
				job.step("charge", () -> {
					throw new CodedException(51);
				});
			}
			catch (RuntimeException ex) {
				job.step("note", () -> this.seen.add(job.type()));
			}
			Assert.state(job.type().equals("plain") || job.attempt() > 1, "Once, for a retry");
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).errors()).isEmpty();
		Job job = node.awaitState(node.enqueue("other"), JobState.FAILED);
		assertThat(job.errors()).hasSize(2);
		assertThat(job.errors().get(1).message()).contains("CodedException", "Code 51",
				"retryFrom(" + job.id() + ", 1)");
		assertThat(this.seen).containsExactly("plain", "other");
	}

	@Test
	void valueThatCannotBeDecodedIsNotQuoted() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1")
			.script((job) -> job.awaitSignal("pin", Integer.class, Duration.ofDays(1)));
		long id = node.enqueue("plain");
		node.jobs().signal(id, "pin", "secret");
		assertThat(node.awaitState(id, JobState.FAILED).errors().get(0).toString())
			.contains("'pin'", "java.lang.Integer")
			.doesNotContain("secret");
	}

	static class CodedException extends RuntimeException {

		CodedException(int code) {
			super("Code " + code);
		}

	}

}
