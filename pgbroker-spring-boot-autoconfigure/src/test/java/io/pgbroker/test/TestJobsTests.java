package io.pgbroker.test;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.JobType;
import io.pgbroker.ScheduledJob;
import io.pgbroker.SnoozeException;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

@SpringBootTest(classes = { TestCluster.Application.class, TestJobsTests.Reminders.class, Workflow.Handler.class },
		webEnvironment = SpringBootTest.WebEnvironment.NONE)
@AutoConfigureTestJobs
@DirtiesContext
class TestJobsTests {

	private static TestDatabase database;

	@Autowired
	private TestJobs queue;

	@Autowired
	private JobTemplate jobs;

	@Autowired
	private Reminders reminders;

	@DynamicPropertySource
	static void useADatabaseOfItsOwn(DynamicPropertyRegistry properties) {
		database = TestDatabase.installed();
		properties.add("spring.datasource.url", database::url);
	}

	@AfterAll
	static void dropTheDatabase() {
		database.close();
	}

	@BeforeEach
	void startsAfresh() {
		assertThat(this.queue.all()).isEmpty();
		assertThat(this.queue.now()).isCloseTo(Instant.now(), within(1, ChronoUnit.MINUTES));
		this.reminders.calls.clear();
	}

	@Test
	void nothingRunsUntilDrainedAndThenOnThisThreadInOrderOfPriorityAndDependency() {
		long first = this.jobs.enqueue(new Remind("first", 0)).id();
		this.jobs.enqueueAll(List.of(JobRequest.of(new Remind("child", 0)).dependsOn(first).priority(9),
				JobRequest.of(new Remind("urgent", 0)).priority(5)));
		assertThat(Thread.getAllStackTraces().keySet())
			.noneMatch((thread) -> thread.getName().equals("pgbroker-reminders-1"));
		assertThat(this.queue).hasEnqueued(new Remind("first", 0)).hasJobIn(JobState.READY, new Remind("urgent", 0));
		assertThat(this.queue.drain()).isEqualTo(3);
		String here = " on " + Thread.currentThread().getName();
		assertThat(this.reminders.calls).containsExactly("urgent" + here, "first" + here, "child" + here);
		assertThat(database.count("pgbroker.history")).as("in the application's schema").isZero();
	}

	@Test
	@ExtendWith(OutputCaptureExtension.class)
	void resettingTheClockBetweenTestsLogsNoWarning(@Autowired ManualQueue manual, CapturedOutput output) {
		this.queue.skip(Duration.ofDays(1));
		Instant skipped = this.queue.now();
		manual.reset();
		assertThat(this.queue.now()).isBefore(skipped);
		assertThat(output.getAll()).doesNotContain("stepped back");
	}

	@Test
	void timeMovesThroughDelaysRetriesAndCron() {
		Remind flaky = new Remind("flaky", 2);
		this.jobs.enqueue(JobRequest.of(flaky).delay(Duration.ofHours(1)));
		this.queue.advance(Duration.ofMinutes(59));
		assertThat(this.queue).job(flaky).extracting(Job::attempt).isEqualTo(0);
		this.queue.advance(Duration.ofMinutes(2));
		assertThat(this.queue).hasJobIn(JobState.SCHEDULED, flaky).job(flaky).extracting(Job::attempt).isEqualTo(1);
		this.queue.advance(Duration.ofDays(3).minusMinutes(61));
		assertThat(this.queue).hasJobIn(JobState.SUCCEEDED, flaky).ofType("nightly").hasSize(3);
		this.queue.skip(Duration.ofDays(5));
		assertThat(this.queue.drain()).as("missed firings fire once").isOne();
	}

	@Test
	void timeMovesThroughSleepsTimeOutsAndChildrenToTheVeryEnd() {
		Trial trial = new Trial("ann");
		this.jobs.enqueue(trial);
		this.queue.advance(Duration.ofHours(23));
		assertThat(this.queue).hasJobIn(JobState.SCHEDULED, trial);
		this.queue.advance(Duration.ofDays(3));
		assertThat(this.queue).hasJobIn(JobState.BLOCKED, trial).hasNotEnqueued(Remind.class);
		this.queue.advance(Duration.ofHours(1));
		assertThat(this.queue).hasJobIn(JobState.SUCCEEDED, trial).hasEnqueued(new Remind("ann has no plan", 0));
	}

	@Test
	void oneAdvanceByTheSumOfItsWaitsEndsAWorkflow() {
		Trial trial = new Trial("ann");
		this.jobs.enqueue(trial);
		this.queue.advance(Duration.ofDays(4));
		assertThat(this.queue).hasJobIn(JobState.SUCCEEDED, trial);
	}

	@Test
	void signalReachesTheJobWithThatPayloadBeforeOrDuringItsWait() {
		this.jobs.enqueueAll(List.of(JobRequest.of(new Trial("ann")), JobRequest.of(new Trial("bob")).tenant("acme")));
		this.queue.signal(new Trial("ann"), "upgraded", "gold");
		this.queue.advance(Duration.ofDays(2));
		assertThat(this.queue).hasJobIn(JobState.BLOCKED, new Trial("bob"));
		this.queue.signal(new Trial("bob"), "upgraded", "silver");
		this.queue.drain();
		assertThat(this.queue.payloads(Remind.class)).extracting(Remind::whom)
			.containsExactly("ann has gold", "bob has silver");
		assertThatIllegalStateException().isThrownBy(() -> this.queue.signal(new Trial("ann"), "upgraded", "again"))
			.withMessageContaining("one live job with the payload Trial[whom=ann], and there are 0");
	}

	@Test
	@Transactional
	void transactionalTestSeesItsJobsButCannotRunThem() {
		this.jobs.enqueue(new Remind("uncommitted", 0));
		assertThat(this.queue.payloads(Remind.class)).containsExactly(new Remind("uncommitted", 0));
		assertThatIllegalStateException().isThrownBy(this.queue::drain).withMessageContaining("Remove @Transactional");
	}

	@Test
	void assertionsFailWithWhatWasEnqueued() {
		this.jobs.enqueue(new Remind("a", 0));
		assertThatThrownBy(() -> assertThat(this.queue).hasEnqueued(new Remind("b", 0)))
			.hasMessageContaining("Remind[whom=a");
		assertThatThrownBy(() -> assertThat(this.queue).hasNotEnqueued(Remind.class))
			.isInstanceOf(AssertionError.class);
		assertThatThrownBy(() -> assertThat(this.queue).hasJobIn(JobState.FAILED, new Remind("a", 0)))
			.hasMessageContaining("READY");
	}

	@Test
	void drainOrThrowStopsAtTheFirstFailureOnceItIsRecorded() {
		Remind flaky = new Remind("flaky", 1);
		this.jobs.enqueueAll(List.of(JobRequest.of(flaky).priority(1), JobRequest.of(new Remind("next", 0))));
		assertThatIllegalStateException().isThrownBy(this.queue::drainOrThrow).withMessage("Not yet");
		assertThat(this.queue).hasJobIn(JobState.SCHEDULED, flaky).hasJobIn(JobState.READY, new Remind("next", 0));
		assertThat(this.queue.drainOrThrow()).isOne();
		this.jobs.enqueue(new Remind("quiet", 1));
		assertThat(this.queue.drain()).isOne();
	}

	@Test
	void advanceOrThrowLeavesTheClockAtTheFailure() {
		Instant start = this.queue.now();
		this.jobs.enqueue(new Trial("ann"));
		this.jobs.enqueue(JobRequest.of(new Remind("flaky", 1)).delay(Duration.ofHours(1)));
		assertThatIllegalStateException().isThrownBy(() -> this.queue.advanceOrThrow(Duration.ofDays(9)))
			.withMessage("Not yet");
		this.queue.advanceOrThrow(Duration.ofHours(1));
		assertThat(this.queue.now()).isCloseTo(start.plus(Duration.ofHours(2)), within(1, ChronoUnit.MINUTES));
	}

	@Test
	void snoozeIsNotThrownAndACheckedExceptionIsTheCause() {
		this.jobs.enqueue(JobRequest.of("upload", "later"));
		assertThat(this.queue.drainOrThrow()).isOne();
		this.jobs.enqueue(JobRequest.of("upload", "now"));
		assertThatThrownBy(this.queue::drainOrThrow).hasCauseInstanceOf(IOException.class);
	}

	@Test
	void batchIsThrownOnlyIfOneOfItsJobsFailsAlone() {
		this.jobs.enqueueAll(List.of(JobRequest.of("print", "a"), JobRequest.of("print", "b")));
		assertThat(this.queue.drainOrThrow()).isEqualTo(2);
		assertThat(this.reminders.calls).containsExactly("[a, b]", "[a]", "[b]");
		this.jobs.enqueueAll(List.of(JobRequest.of("print", "torn"), JobRequest.of("print", "c")));
		assertThatIllegalStateException().isThrownBy(this.queue::drainOrThrow).withMessage("Jammed on [torn]");
	}

	@ParameterizedTest
	@EnumSource
	void testJobContextRefusesWhatAWorkerDoes(Workflow workflow) {
		this.jobs.enqueue(JobRequest.of("workflow", workflow));
		this.queue.advance(Duration.ofMinutes(2));
		Job job = this.queue.all().get(0);
		TestJobContext context = new TestJobContext();
		Throwable thrown = catchThrowable(() -> {
			workflow.run(context);
			context.verifyScriptUsed();
		});
		if (workflow.refusal() == null) {
			assertThat(job.errors()).isEmpty();
			assertThat(job.state()).isEqualTo(JobState.SUCCEEDED);
			assertThat(thrown).isNull();
		}
		else {
			assertThat(job.state()).isEqualTo(JobState.FAILED);
			assertThat(job.errors().get(0).message()).contains(workflow.refusal());
			assertThat(thrown).isInstanceOf(AssertionError.class).hasMessageContaining(workflow.refusal());
		}
	}

	@Test
	void payloadThatCannotBeDecodedIsThrownToo() {
		this.jobs.enqueue(JobRequest.of("remind", Map.of("whom", "ann", "failures", "many")));
		assertThatIllegalStateException().isThrownBy(this.queue::drainOrThrow)
			.withMessageContaining("of type 'remind' failed with");
	}

	@Test
	void assertionOnAnOutboxThatIsOffIsRefused() {
		assertThatIllegalStateException().isThrownBy(() -> assertThat(this.queue).hasNotSent("orders"))
			.withMessageContaining("pgbroker.outbox.enabled=true");
	}

	@JobType("remind")
	record Remind(String whom, int failures) {
	}

	@JobType("trial")
	record Trial(String whom) {
	}

	static class Reminders {

		private final List<String> calls = new ArrayList<>();

		@JobHandler(queue = "reminders", backoff = "10m")
		public void remind(Remind job, JobContext context) {
			Assert.state(context.attempt() > job.failures(), "Not yet");
			this.calls.add(job.whom() + " on " + Thread.currentThread().getName());
		}

		@JobHandler(queue = "reminders")
		public void follow(Trial trial, JobContext context) {
			context.sleep("settle in", Duration.ofDays(1));
			String plan = context.awaitSignal("upgraded", String.class, Duration.ofDays(3)).orElse("no plan");
			context.call("remind", new Remind(trial.whom() + " has " + plan, 0), Void.class);
		}

		@JobHandler("upload")
		public void upload(String when) throws IOException {
			if (when.equals("later")) {
				throw new SnoozeException(Duration.ofHours(1));
			}
			throw new IOException("No route");
		}

		@JobHandler(value = "print", batchSize = 2)
		public void print(List<String> pages) {
			this.calls.add(pages.toString());
			Assert.state(pages.size() == 1 && !pages.contains("torn"), "Jammed on " + pages);
		}

		@ScheduledJob(name = "nightly", cron = "0 0 3 * * *", zone = "UTC")
		public void nightly() {
		}

	}

}
