package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobDetails.Progress;
import io.pgbroker.JobQuery;
import io.pgbroker.JobState;
import io.pgbroker.JobStep;
import io.pgbroker.JobTenants;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class RescheduleTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	private static final Instant LATER = Instant.parse("2100-01-01T00:00:00Z");

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@Test
	void sleepEndsAtTheNewTime() {
		TestNode node = this.cluster.worker(NO_POLLING).script((job) -> job.sleep("nap", Duration.ofHours(1)));
		long id = node.enqueue("plain");
		node.awaitState(id, JobState.SCHEDULED);
		assertThat(node.jobs().reschedule(id, LATER)).isTrue();
		assertThat(node.bean(JobAdmin.class).inspect(id).orElseThrow().steps()).extracting(JobStep::until)
			.containsExactly(LATER);
		assertThat(node.jobs().reschedule(id, Instant.now().plusMillis(100))).isTrue();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(node.jobs().reschedule(id, LATER)).isFalse();
	}

	@Test
	void jobsThatWaitForAParentOrAKeyMoveAndARunningOneDoesNot() {
		TestNode node = this.cluster.worker(NO_POLLING, "pgbroker.handlers.plain.max-concurrency-per-key=1")
			.script((job) -> this.gate.pass());
		long running = node.enqueue(request("plain").key("k"));
		this.gate.awaitArrivals(1);
		long behind = node.enqueue(request("plain").key("k"));
		long child = node.enqueue(request("plain").key("k").dependsOn(running));
		node.awaitState(behind, JobState.BLOCKED);
		assertThat(node.jobs().withKey("plain", "k").reschedule(LATER)).isEqualTo(2);
		assertThat(node.job(child).state()).isEqualTo(JobState.BLOCKED);
		this.gate.open();
		for (long id : List.of(child, behind)) {
			assertThat(node.awaitState(id, JobState.SCHEDULED).runAt()).isEqualTo(LATER);
			assertThat(node.jobs().reschedule(id, Instant.EPOCH)).isTrue();
			node.awaitState(id, JobState.SUCCEEDED);
		}
	}

	@Test
	void jobsThatHaveFailedOrWaitForASignalOrAChildDoNotMove() {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.max-attempts=1").script((job) -> {
			switch (job.key()) {
				case "signal" -> job.awaitSignal("go", String.class, Duration.ofDays(2));
				case "child" -> job.call("child", request("unhandled"), String.class);
				default -> throw new IllegalStateException("Fails");
			}
		});
		for (String key : List.of("signal", "child", "fail")) {
			long id = node.enqueue(request("plain").key(key));
			node.awaitState(id, key.equals("fail") ? JobState.FAILED : JobState.BLOCKED);
			assertThat(node.jobs().reschedule(id, LATER)).isFalse();
			assertThat(node.bean(JobAdmin.class).runNow(id)).isFalse();
		}
	}

	@Test
	void dueJobKeepsItsPlaceWhenAskedToRunNow() {
		TestNode node = this.cluster.producer();
		long id = node.enqueue("plain");
		Instant place = node.job(id).runAt();
		assertThat(node.jobs().reschedule(id, Instant.EPOCH)).isTrue();
		assertThat(node.job(id).runAt()).isEqualTo(place);
	}

	@Test
	void runNowStartsScheduledSleepingAndBackingOffJobs() {
		TestNode node = this.cluster.worker(NO_POLLING, "pgbroker.handlers.plain.backoff=1h").script((job) -> {
			if ("sleep".equals(job.key())) {
				job.sleepUntil("nap", LATER);
			}
			if ("retry".equals(job.key()) && job.attempt() == 1) {
				throw new IllegalStateException("Fails once");
			}
		});
		JobAdmin admin = node.bean(JobAdmin.class);
		List<Long> ids = List.of(node.enqueue(request("plain").key("sleep")),
				node.enqueue(request("plain").key("retry")), node.enqueue(request("plain").runAt(LATER)));
		long other = node.enqueue(request("other").runAt(LATER));
		ids.forEach((id) -> node.awaitState(id, JobState.SCHEDULED));
		assertThat(admin.apply(JobAction.RUN_NOW, JobQuery.ALL.type("plain"))).isEqualTo(3);
		ids.forEach((id) -> node.awaitState(id, JobState.SUCCEEDED));
		assertThat(node.job(other).state()).isEqualTo(JobState.SCHEDULED);
		assertThat(admin.runNow(other)).isTrue();
		node.awaitState(other, JobState.SUCCEEDED);
	}

	@Test
	void progressIsReadableWhileTheJobRunsAndNotByAnotherTenant() {
		TestNode node = this.cluster.worker().script((job) -> {
			job.progress(3, 10, "rows");
			this.gate.pass();
		});
		long id = node.enqueue("plain");
		await().untilAsserted(() -> assertThat(node.jobs().progress(id)).contains(new Progress(3, 10, "rows")));
		assertThat(node.bean(JobTenants.class).callAs("acme", () -> node.jobs().progress(id))).isEmpty();
		this.gate.open();
		node.awaitState(id, JobState.SUCCEEDED);
		assertThat(node.jobs().progress(id)).isEmpty();
	}

}
