package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Map;
import java.util.stream.Stream;

import io.pgbroker.InvalidScheduleException;
import io.pgbroker.Job;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedule.State;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class JobSchedulesTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestNode node = this.cluster.producer("pgbroker.cron.zone=asia/tokyo");

	private final JobSchedules schedules = this.node.bean(JobSchedules.class);

	@Test
	void scheduleIsStoredWithItsZoneAndNextFiring() {
		assertThat(this.schedules.create(cron(" 0  30 2 29 feb * ").zone(" america/new york"))).isTrue();
		assertThat(this.schedules.create(cron("@daily"))).isFalse();
		JobSchedule schedule = schedule();
		assertThat(schedule.cron()).isEqualTo("0 30 2 29 FEB *");
		assertThat(schedule.zone()).isEqualTo("America/New_York");
		assertThat(schedule.state()).isEqualTo(State.ACTIVE);
		assertThat(schedule.declared()).isFalse();
		assertThat(schedule.nextFiring().atZone(ZoneId.of(schedule.zone())).toLocalTime())
			.isEqualTo(LocalTime.of(2, 30));

		this.cluster.worker();
		await().until(() -> this.node.jdbc().queryForObject("SELECT next_at FROM pgbroker.schedule", Instant.class),
				schedule.nextFiring()::equals);
		assertThat(this.cluster.database().count("pgbroker.firing")).isZero();
	}

	@Test
	void configuredZoneIsTheDefault() {
		this.schedules.create(cron("@daily"));
		assertThat(schedule().zone()).isEqualTo("Asia/Tokyo");
	}

	@Test
	void changesGoWithTheCallersTransaction() {
		this.node.transactions().executeWithoutResult((status) -> {
			this.schedules.create(cron("@daily"));
			assertThat(this.schedules.trigger("report")).isPresent();
			assertThat(this.schedules.list()).hasSize(1);
			assertThat(this.cluster.database().count("pgbroker.schedule")).isZero();
			status.setRollbackOnly();
		});
		assertThat(this.schedules.list()).isEmpty();
		assertThat(this.cluster.database().count("pgbroker.job")).isZero();
	}

	@Test
	void replaceKeepsTheNextFiringUnlessTheTimingChanges() {
		this.cluster.worker();
		this.schedules.replace(ScheduleRequest.fixedRate("report", Duration.ofDays(1), request("plain")));
		await().until(() -> schedule().lastFiring() != null);
		Instant next = schedule().nextFiring();
		this.schedules.replace(ScheduleRequest.fixedRate("report", Duration.ofDays(1), JobRequest.of("other", 7)));
		assertThat(schedule().nextFiring()).isEqualTo(next);
		assertThat(schedule().payload().text()).isEqualTo("7");

		this.schedules.replace(cron("* * * * * *"));
		await().until(() -> this.cluster.database().count("pgbroker.history") >= 2);
	}

	@Test
	void firingThatWasOwedWhenTheTimingChangedStillHappens() {
		this.schedules.create(cron("0 0 9 29 2 *"));
		this.node.jdbc().update("UPDATE pgbroker.schedule SET planned = true, next_at = now() - interval '5 minutes'");
		Instant owed = schedule().nextFiring();
		this.schedules.replace(cron("0 0 8 29 2 *"));
		this.cluster.worker();
		await().until(() -> schedule().lastFiring(), owed::equals);
		assertThat(schedule().nextFiring().atZone(ZoneId.of("Asia/Tokyo")).getHour()).isEqualTo(8);
	}

	@Test
	void pauseSurvivesAReplacementAndIsNotMadeUpFor() {
		this.schedules.create(cron("@yearly"));
		assertThat(this.schedules.pause("report")).isTrue();
		this.schedules.replace(cron("0 0 0 29 2 *"));
		this.node.jdbc().update("UPDATE pgbroker.schedule SET next_at = now() - interval '9 years'");
		this.cluster.worker();
		assertThat(schedule().state()).isEqualTo(State.PAUSED);
		assertThat(schedule().nextFiring()).isNull();

		assertThat(this.schedules.resume("report")).isTrue();
		await().until(() -> this.cluster.database().count("pgbroker.schedule WHERE next_at > now()") == 1);
		assertThat(schedule().missed()).isZero();
		assertThat(schedule().lastFiring()).isNull();
	}

	@Test
	void triggerFiresNowWithTheSchedulesJob() {
		this.schedules.create(ScheduleRequest.cron("report", "0 0 0 29 2 *",
				JobRequest.of("plain", Map.of("text", "a\0\"b")).key("k").priority(3).header("h", "'é\"")));
		this.schedules.pause("report");
		long id = this.schedules.trigger("report").orElseThrow().id();
		Job job = this.cluster.worker().awaitState(id, JobState.SUCCEEDED);
		assertThat(job.payload().text()).isEqualTo("{\"text\":\"a\\u0000\\\"b\"}");
		assertThat(job.key()).isEqualTo("k");
		assertThat(job.priority()).isEqualTo(3);
		assertThat(job.headers()).containsExactly(Map.entry("h", "'é\""));
	}

	@Test
	void listsInPagesAndDeletes() {
		Stream.of("c", "a", "b")
			.forEach((name) -> this.schedules.create(ScheduleRequest.cron(name, "@daily", request("plain"))));
		assertThat(this.schedules.list("", 2)).extracting(JobSchedule::name).containsExactly("a", "b");
		assertThat(this.schedules.list("b", 2)).extracting(JobSchedule::name).containsExactly("c");
		assertThat(this.schedules.delete(" b ")).isTrue();
		assertThat(this.schedules.find("b")).isEmpty();
		assertThat(this.schedules.delete("b") || this.schedules.pause("b") || this.schedules.resume("b")).isFalse();
		assertThat(this.schedules.trigger("b")).isEmpty();
	}

	@Test
	void previewsWithoutStoring() {
		assertThat(this.schedules.preview("30 2 * * *", ZoneId.of("Europe/Zurich"),
				Instant.parse("2025-03-29T01:30:00Z"), 2))
			.containsExactly(Instant.parse("2025-03-30T01:00:00Z"), Instant.parse("2025-03-31T00:30:00Z"));
		assertThatExceptionOfType(InvalidScheduleException.class)
			.isThrownBy(() -> this.schedules.preview("@daily", ZoneId.of("UTC"), Instant.EPOCH, 10_001))
			.withMessageContaining("count is 10001");
	}

	@Test
	void badInputIsRefusedByScheduleAndFieldAndLeavesTheTransactionUsable() {
		this.node.transactions().executeWithoutResult((status) -> {
			assertRefused(cron("0 0 0 30 2 *"), "day-of-month field '30'");
			assertRefused(cron("0 0 31 4,6 *"), "never fire");
			assertRefused(cron("0 0 0 * * * 2030"), "seventh field");
			assertRefused(cron("daily"), "1 field");
			assertRefused(cron("@reboot"), "none of @yearly");
			assertRefused(cron("0 60 * * * *"), "minute field '60'");
			assertRefused(cron("0 24 * * *"), "hour field '24'");
			assertRefused(cron("0 30 9 1,L-28 * *"), "L-27 is the earliest");
			assertRefused(cron("0 0 L * *"), "day-of-month field 'L'");
			assertRefused(cron("0 0 * * 8"), "day-of-week field '8'");
			assertRefused(cron("0 0 * 13 *"), "month field '13'");
			assertRefused(cron("*/0 * * * *"), "minute field '*/0'");
			assertRefused(cron("@daily").zone("Mars/Olympus"), "zone 'Mars/Olympus' is unknown");
			assertRefused(cron("@daily").zone("IST"), "abbreviation");
			assertRefused(cron("@daily").catchUpLimit(1_001), "catchUpLimit");
			assertRefused(cron("@daily").jitter(Duration.ofSeconds(-1)), "jitter");
			assertRefused(ScheduleRequest.fixedRate("report", Duration.ofMillis(1), request("plain")), "fixedRate");
			assertRefused(ScheduleRequest.cron("report", "@daily", "untyped"), "no type name");
			assertRefused(ScheduleRequest.cron("report", "@daily", request("plain").delay(Duration.ofDays(1))),
					"delay");
			assertRefused(ScheduleRequest.cron("report", "@daily", JobRequest.of("plain", "x".repeat(70_000))),
					"payload");
			this.schedules.create(cron("@daily"));
		});
		assertThat(this.schedules.list()).hasSize(1);
	}

	private void assertRefused(ScheduleRequest request, String reason) {
		assertThatExceptionOfType(InvalidScheduleException.class).isThrownBy(() -> this.schedules.create(request))
			.withMessageContainingAll("Schedule 'report'", reason);
	}

	private static ScheduleRequest cron(String cron) {
		return ScheduleRequest.cron("report", cron, request("plain"));
	}

	private JobSchedule schedule() {
		return this.schedules.find("report").orElseThrow();
	}

}
