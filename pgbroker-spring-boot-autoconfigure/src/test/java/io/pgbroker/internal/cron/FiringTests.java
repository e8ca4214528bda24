package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedules;
import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import io.pgbroker.RetryAfterException;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.StringUtils;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class FiringTests {

	private static final Duration OFTEN = Duration.ofMillis(100);

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestNode producer = this.cluster.producer("pgbroker.cron.zone=UTC");

	private final JobSchedules schedules = this.producer.bean(JobSchedules.class);

	private final Gate gate = this.cluster.closeLater(new Gate());

	private final List<Instant> firings = new CopyOnWriteArrayList<>();

	@Test
	void eachSecondFiresOnceAcrossThreeNodesWithoutAPoll() {
		for (int i = 0; i < 3; i++) {
			this.cluster.worker("pgbroker.worker.poll-interval=1h")
				.script((job) -> this.firings.add(job.scheduledFor()));
		}
		this.schedules.create(ScheduleRequest.cron("tick", "* * * * * *", request("atomic"))
			.misfire(MisfirePolicy.CATCH_UP)
			.overlap(OverlapPolicy.ALLOW));
		await().until(() -> this.firings.size() >= 4);
		this.schedules.pause("tick");
		await().until(() -> this.database.count("pgbroker.job") == 0);
		Instant first = Collections.min(this.firings).truncatedTo(ChronoUnit.SECONDS);
		assertThat(this.firings).containsExactlyInAnyOrderElementsOf(
				IntStream.range(0, this.firings.size()).mapToObj(first::plusSeconds).toList());
		assertThat(this.database
			.count("pgbroker.firing WHERE at > (SELECT enqueued_at FROM pgbroker.history WHERE id = job_id)"))
			.as("fired early")
			.isZero();
	}

	@Test
	void retriesKeepTheNominalInstant() {
		this.cluster.worker().script((job) -> {
			this.firings.add(job.scheduledFor());
			assertThat(job.attempt()).isEqualTo(3);
		});
		this.schedules.create(ScheduleRequest.fixedRate("daily", Duration.ofDays(1), request("plain")));
		await().until(() -> this.firings.size() == 3);
		JobSchedule schedule = schedule("daily");
		assertThat(this.firings).containsOnly(schedule.lastFiring());
		assertThat(schedule.nextFiring()).isEqualTo(schedule.lastFiring().plus(Duration.ofDays(1)));
	}

	@Test
	void instantThatHasFiredNeverFiresAgain() {
		this.cluster.worker().script((job) -> this.firings.add(job.scheduledFor()));
		this.schedules.create(ScheduleRequest.fixedRate("daily", Duration.ofDays(1), request("plain")));
		await().until(() -> this.database.count("pgbroker.history") == 1);
		this.database.jdbc().update("UPDATE pgbroker.schedule SET next_at = last_at");
		await().until(() -> this.database.count("pgbroker.schedule WHERE next_at > now()") == 1);
		assertThat(this.database.count("pgbroker.job") + this.database.count("pgbroker.history")).isOne();
	}

	/**
	 * Ten hourly firings are due, of which the last is as late as given.
	 */
	@ParameterizedTest
	@CsvSource({ "FIRE_ONCE, 30, 9, 9", "SKIP, 30, '', 10", "SKIP, 0, 9, 9", "CATCH_UP, 30, 7 8 9, 7",
			"CATCH_UP, 0, 6 7 8 9, 6" })
	void misfirePolicyDecidesAfterDowntime(MisfirePolicy policy, int minutesLate, String hoursFired, int missed) {
		this.schedules.create(ScheduleRequest.fixedRate("hourly", Duration.ofHours(1), request("plain"))
			.misfire(policy)
			.catchUpLimit(3));
		this.database.jdbc()
			.update("UPDATE pgbroker.schedule SET next_at = now() - make_interval(hours => 9, mins => ?)", minutesLate);
		Instant first = schedule("hourly").nextFiring();
		this.cluster.worker("pgbroker.worker.auto-startup=false")
			.script((job) -> this.firings.add(job.scheduledFor()))
			.container()
			.start();
		await().until(() -> schedule("hourly").missed() > 0 && this.database.count("pgbroker.job") == 0);
		assertThat(this.firings.stream().sorted().map((firing) -> "" + Duration.between(first, firing).toHours()))
			.containsExactly(StringUtils.tokenizeToStringArray(hoursFired, " "));
		assertThat(schedule("hourly").missed()).isEqualTo(missed);
		assertThat(schedule("hourly").nextFiring()).isEqualTo(first.plus(Duration.ofHours(10)));
	}

	@Test
	void longDowntimeIsCountedExactly() {
		this.schedules.create(ScheduleRequest.fixedRate("hourly", Duration.ofHours(1), request("plain"))
			.misfire(MisfirePolicy.CATCH_UP));
		this.database.jdbc().update("UPDATE pgbroker.schedule SET next_at = now() - interval '35000.5 hours'");
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.history") == 100);
		assertThat(schedule("hourly").missed()).isEqualTo(34_901);
	}

	@ParameterizedTest
	@CsvSource({ "plain", "unhandled" })
	void firingIsSkippedAndCountedWhileTheLastRunsOrHasYetToStart(String type) {
		this.cluster.worker().script((job) -> this.gate.pass());
		this.schedules.create(ScheduleRequest.fixedRate("often", OFTEN, request(type)));
		await().until(() -> schedule("often").overlapped() >= 3);
		assertThat(this.database.count("pgbroker.firing")).isOne();
		this.gate.open();
		this.producer.jobs().cancel(1);
		await().until(() -> this.database.count("pgbroker.firing") > 1);
	}

	@Test
	void overlapCanBeAllowed() {
		this.cluster.worker().script((job) -> this.gate.pass());
		this.schedules.create(ScheduleRequest.fixedRate("often", OFTEN, request("plain")).overlap(OverlapPolicy.ALLOW));
		this.gate.awaitArrivals(3);
		assertThat(schedule("often").overlapped()).isZero();
		this.gate.open();
	}

	@Test
	void firingThatWaitsToRetryOrHasFailedSuppressesNothing() {
		this.cluster.worker("pgbroker.handlers.other.max-attempts=1").script((job) -> {
			throw new RetryAfterException(Duration.ofHours(1));
		});
		this.schedules.create(ScheduleRequest.fixedRate("retrying", OFTEN, request("plain")));
		this.schedules.create(ScheduleRequest.fixedRate("failing", OFTEN, request("other")));
		await()
			.until(() -> this.database.count("pgbroker.scheduled") >= 3 && this.database.count("pgbroker.failed") >= 3);
	}

	@Test
	void catchingUpIsNotOverlap() {
		this.schedules.create(ScheduleRequest.fixedRate("hourly", Duration.ofHours(1), request("unhandled"))
			.misfire(MisfirePolicy.CATCH_UP));
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.job") == 1);
		this.database.jdbc().update("UPDATE pgbroker.schedule SET next_at = now() - interval '4.5 hours'");
		await().until(() -> this.database.count("pgbroker.job") == 6);
		assertThat(schedule("hourly").overlapped()).isZero();
	}

	@Test
	void jitterDelaysTheJobButNotItsNominalInstant() {
		for (int i = 0; i < 20; i++) {
			this.schedules.create(ScheduleRequest.fixedRate("s" + i, Duration.ofDays(1), request("unhandled"))
				.jitter(Duration.ofHours(1)));
		}
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.job") == 20);
		assertThat(this.database.count("""
				(SELECT DISTINCT run_at FROM pgbroker.job JOIN pgbroker.firing ON job_id = id
				 WHERE scheduled_for = at AND run_at BETWEEN enqueued_at AND enqueued_at + interval '1h') spread"""))
			.isEqualTo(20);
	}

	@Test
	void thousandsDueAtOnceEachFireOnceWithTheirOwnPayload() {
		this.producer.transactions()
			.executeWithoutResult((status) -> IntStream.range(0, 2_500)
				.forEach((i) -> this.schedules.create(ScheduleRequest.fixedRate("" + i, Duration.ofDays(1),
						JobRequest.of("plain", i).priority(i % 3)))));
		this.cluster.worker();
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.history") == 2_500);
		assertThat(this.database
			.count("pgbroker.firing JOIN pgbroker.history ON id = job_id AND convert_from(payload, 'UTF8') = schedule"))
			.isEqualTo(2_500);
	}

	@Test
	void badRowIsReportedOnceAndStopsNoOtherSchedule(CapturedOutput output) {
		this.database.jdbc().update("""
				INSERT INTO pgbroker.schedule (name, cron, zone, type)
				VALUES ('bad zone', '* * * * * *', 'Mars/Olympus', 'plain'), ('bad cron', '0 0 30 2 *', 'UTC', 'plain'),
				       ('good', '* * * * * *', 'UTC', 'plain')""");
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.history") >= 2);
		assertThat(output.getAll())
			.containsOnlyOnce("Schedule 'bad zone' cannot fire: its zone 'Mars/Olympus' is unknown")
			.containsOnlyOnce("Schedule 'bad cron' cannot fire: its cron has a bad day-of-month");
		assertThat(schedule("bad zone").state()).isEqualTo(JobSchedule.State.INVALID);
		assertThat(schedule("bad zone").problem()).contains("Mars/Olympus");
	}

	@Test
	void scheduleThatAnOpenTransactionHasLockedHoldsUpNoOther() throws Exception {
		this.schedules.create(ScheduleRequest.fixedRate("locked", Duration.ofDays(1), request("other")));
		this.schedules.create(ScheduleRequest.fixedRate("often", OFTEN, request("plain")));
		CompletableFuture<Void> open = CompletableFuture
			.runAsync(() -> this.producer.transactions().executeWithoutResult((status) -> {
				this.schedules.delete("locked");
				this.gate.passIgnoringInterrupts();
				status.setRollbackOnly();
			}));
		this.gate.awaitArrivals(1);
		this.cluster.worker("pgbroker.worker.poll-interval=1h");
		await().until(() -> this.database.count("pgbroker.history WHERE type = 'plain'") >= 3);
		this.schedules.delete("often");
		this.gate.open();
		open.get();
		await().until(() -> this.database.count("pgbroker.history WHERE type = 'other'") == 1);
	}

	@Test
	void oldFiringsArePrunedUnlessTheirJobIsLive() {
		this.producer.enqueue("unhandled");
		this.database.jdbc().update("""
				INSERT INTO pgbroker.firing SELECT now() - interval '8 days', n, n FROM generate_series(1, 15000) n
				UNION ALL SELECT now() - interval '6 days', 0, 0""");
		this.cluster.worker();
		await().until(() -> this.database.count("pgbroker.firing") == 2);
		assertThat(this.database.count("pgbroker.firing WHERE job_id IN (0, 1)")).isEqualTo(2);
	}

	private JobSchedule schedule(String name) {
		return this.schedules.find(name).orElseThrow();
	}

}
