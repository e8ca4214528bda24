package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.time.Instant;

import io.pgbroker.JobSchedules;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestFaults;
import io.pgbroker.fixture.TestHealth;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.jdbc.Database;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * The database's clock steps back an hour.
 */
class ClockStepTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final TestFaults faults = new TestFaults(this.database);

	@Test
	@ExtendWith(OutputCaptureExtension.class)
	void fixedRateGoesOnAndTheStepIsLogged(CapturedOutput output) {
		TestNode node = this.cluster.worker("pgbroker.worker.lease=3s");
		node.bean(JobSchedules.class)
			.create(ScheduleRequest.fixedRate("often", Duration.ofMillis(100), request("plain")));
		await().until(() -> this.database.count("pgbroker.history") > 0);
		this.faults.stepClockBackAnHour();
		await().until(() -> this.database.count("pgbroker.history WHERE run_at < pgbroker.now()") >= 3);
		assertThat(new HealthStore(node.bean(Database.class)).cronLag()).isLessThan(Duration.ofMinutes(1));
		assertThat(output.getAll()).contains("clock has stepped back");
	}

	@Test
	void fixedDelayGoesOnAndALaterStartStays() {
		TestNode node = this.cluster.worker("pgbroker.worker.lease=3s");
		JobSchedules schedules = node.bean(JobSchedules.class);
		Instant start = Instant.parse("2100-01-01T00:00:00Z");
		schedules.create(ScheduleRequest.fixedRate("later", Duration.ofMillis(100), request("other")).startAt(start));
		schedules.create(ScheduleRequest.fixedDelay("often", Duration.ofMillis(100), request("plain")));
		await().until(() -> this.database.count("pgbroker.history") > 0);
		this.faults.stepClockBackAnHour();
		await().until(() -> this.database.count("pgbroker.history WHERE run_at < pgbroker.now()") >= 3);
		assertThat(schedules.find("later").orElseThrow().nextFiring()).isEqualTo(start);
	}

	@Test
	void cronWaitsRatherThanFireTwiceAndHealthSaysSo() {
		TestNode node = this.cluster.worker("pgbroker.cron.zone=UTC");
		JobSchedules schedules = node.bean(JobSchedules.class);
		schedules.create(ScheduleRequest.cron("tick", "* * * * * *", request("plain")));
		await().until(() -> this.database.count("pgbroker.history") > 0);
		this.database.jdbc().execute("""
				INSERT INTO pgbroker.firing
				SELECT date_trunc('second', now()) - generate_series(0, 3700) * interval '1 second', 0, 'tick'
				ON CONFLICT DO NOTHING""");
		this.faults.stepClockBackAnHour();
		assertThat(TestHealth.causes(node)).contains("clock has stepped back").doesNotContain("overdue");
		assertThat(new HealthStore(node.bean(Database.class)).cronLag()).isGreaterThan(Duration.ofMinutes(55));
		// That has it count from the earlier time.
		schedules.pause("tick");
		schedules.resume("tick");
		await().until(() -> this.database.count("pgbroker.schedule WHERE last_at < pgbroker.now()") == 1);
		assertThat(this.database.count("pgbroker.jobs WHERE enqueued_at < pgbroker.now()")).isZero();
	}

	@Test
	void definitionThatIsDeployedAfterTheStepIsTheNewer() {
		String declare = "SELECT pgbroker.declare_schedules(ARRAY[jsonb_build_object('name', 'a', 'cron', ?)])";
		this.database.jdbc().queryForObject(declare, Long.class, "@daily");
		this.faults.stepClockBackAnHour();
		long newer = this.database.jdbc().queryForObject(declare, Long.class, "@hourly");
		assertThat(this.database.jdbc()
			.queryForObject("SELECT id FROM pgbroker.schedule_declaration ORDER BY first_seen DESC LIMIT 1",
					Long.class))
			.isEqualTo(newer);
	}

	@Test
	void nodeThatDiedJustBeforeIsFoundDead() {
		this.cluster.worker("pgbroker.worker.lease=1s");
		renew("dead", "2 seconds");
		this.faults.stepClockBackAnHour();
		await().until(() -> this.database.count("pgbroker.node WHERE name = 'dead'") == 0);
		assertThat(this.database.count("pgbroker.node")).isOne();
	}

	@Test
	void nodeThatHasNotRenewedSinceTakesNoLiveOneForDead() {
		renew("judge", "30 seconds");
		this.database.jdbc().update("UPDATE pgbroker.node SET steady_since = now() - interval '1 day'");
		this.faults.stepClockBackAnHour();
		renew("live", "30 seconds");
		this.database.jdbc().update("UPDATE pgbroker.node SET renewed_at = now() WHERE name = 'judge'");
		assertThat(this.database.count("pgbroker.remove_dead_nodes(md5('judge')::uuid, '5 seconds')")).isZero();
	}

	@Test
	void dependenciesCountsAndPruningGoOn() {
		TestNode node = this.cluster.worker("pgbroker.retention=1s");
		long parent = node.enqueue("unhandled");
		long child = node.enqueue(request("unhandled").dependsOn(parent));
		try (OpenTransaction<Boolean> cancelling = new OpenTransaction<>(node, () -> node.jobs().cancel(parent))) {
			this.database.jdbc().execute("SELECT pgbroker.take_census()");
			this.faults.stepClockBackAnHour();
			cancelling.commit();
		}
		await().until(() -> node.jobs().find(child).isEmpty());
		this.database.jdbc().execute("SELECT pgbroker.take_census()");
		assertThat(this.database.count("pgbroker.installation WHERE census_at <= pgbroker.now()")).isOne();
	}

	private void renew(String name, String lease) {
		this.database.jdbc()
			.queryForObject(
					"SELECT pgbroker.renew(md5(?)::uuid, true, ?, ?::interval, '{}', '{}', '{}', '{}', '{}', '[]', 2)",
					Boolean.class, name, name, lease);
	}

}
