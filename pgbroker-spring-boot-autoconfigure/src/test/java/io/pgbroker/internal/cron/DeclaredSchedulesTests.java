package io.pgbroker.internal.cron;

import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;

import io.pgbroker.InvalidScheduleException;
import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobSchedule;
import io.pgbroker.JobSchedule.State;
import io.pgbroker.JobSchedules;
import io.pgbroker.MisfirePolicy;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.ScheduledJob;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.cluster.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class DeclaredSchedulesTests {

	private static final String OLD = "0 0 1 29 2 *";

	private static final String NEW = "0 0 2 29 2 *";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final JobSchedules schedules = this.cluster.producer().bean(JobSchedules.class);

	@Test
	void annotatedMethodGetsTheQueueRetriesAndTransactionOfAnyJob() {
		TestNode node = this.cluster.node(Sweeper.class).start();
		await().until(() -> this.database.count("pgbroker.history WHERE type = 'sweep' AND attempt = 2") == 1);
		assertThat(this.database.jdbc().queryForList("SELECT note FROM effect", String.class)).containsExactly("2");
		assertThat(node.bean(JobListenerContainerRegistry.class).getContainer("chores")).isPresent();
	}

	@Test
	void restartDoesNotResetAFixedRate() {
		TestNode first = this.cluster.node(Sweeper.class).start();
		await().until(() -> this.database.count("pgbroker.history") == 1);
		JobSchedule before = schedule("sweep");
		first.close();
		this.cluster.node(Sweeper.class).start();
		assertThat(schedule("sweep")).isEqualTo(before);
	}

	@Test
	void configurationDeclaresSchedulesForAnyTypeAndOverridesAnnotations() {
		this.cluster.node(Billing.class)
			.with("pgbroker.schedules.export.type=elsewhere", "pgbroker.schedules.export.fixed-rate=1 hour",
					"pgbroker.schedules.export.payload={\"days\": [1, 2], \"rate\": 0.10}",
					"pgbroker.schedules.export.priority=4", "pgbroker.schedules.Billing.zone=asia/tokyo",
					"pgbroker.schedules.Billing.misfire=catch-up")
			.start();
		assertThat(this.schedules.list()).extracting(JobSchedule::name).containsExactly("billing", "export");
		assertThat(schedule("export").payload().text()).isEqualTo("{\"days\":[1,2],\"rate\":0.10}");
		assertThat(schedule("billing").zone()).isEqualTo("Asia/Tokyo");
		assertThat(schedule("billing").misfire()).isEqualTo(MisfirePolicy.CATCH_UP);
		await().until(() -> this.database.count("pgbroker.job WHERE type = 'elsewhere' AND priority = 4") == 1);
	}

	@Test
	void dashDisables() {
		billing("-");
		assertThat(this.schedules.list()).isEmpty();
	}

	@Test
	void changedExpressionTakesEffectAndKeepsAPause() {
		billing(OLD).close();
		this.schedules.pause("billing");
		billing("* * * * * *");
		assertThat(schedule("billing").state()).isEqualTo(State.PAUSED);
		assertThat(this.database.count("pgbroker.firing")).isZero();
		this.schedules.resume("billing");
		await().until(() -> this.database.count("pgbroker.history") > 0);
	}

	@Test
	void oldNodeThatRestartsDuringADeployUndoesNothingAndARollbackTakesEffect() {
		TestNode old = billing(OLD);
		TestNode updated = billing(NEW);
		await().until(() -> schedule("billing").cron().equals(NEW));
		old.close();
		TestNode restarted = billing(OLD);
		assertThat(schedule("billing").cron()).isEqualTo(NEW);
		for (TestNode node : List.of(restarted, updated)) {
			node.awaitSteps(Node.class, Materialiser.class);
			assertThat(schedule("billing").cron()).isEqualTo(NEW);
		}
		updated.close();
		await().until(() -> schedule("billing").cron().equals(OLD));
	}

	@Test
	void scheduleStopsOnceNoLiveNodeDeclaresItAndIsNotRemovedByOthers() {
		TestNode declaring = billing("* * * * * *");
		this.cluster.worker("pgbroker.worker.poll-interval=50ms");
		await().until(() -> this.database.count("pgbroker.firing") > 0);
		declaring.close();
		assertThat(schedule("billing").state()).isEqualTo(State.UNDECLARED);
		await().until(() -> this.database.count("pgbroker.schedule WHERE dormant") == 1);
		long fired = this.database.count("pgbroker.firing");
		await().until(() -> this.database.count("pgbroker.schedule WHERE next_at < now() - interval '2s'") == 1);
		assertThat(this.database.count("pgbroker.firing")).isEqualTo(fired);

		// It was only downtime, so the misfire policy applies.
		billing("* * * * * *");
		await().until(() -> schedule("billing").missed() >= 2);
	}

	@Test
	void declaredScheduleCannotBeReplacedOrDeletedWhileANodeDeclaresIt() {
		TestNode declaring = billing(OLD);
		ScheduleRequest replacement = ScheduleRequest.cron("billing", NEW, TestNode.request("plain")).zone("UTC");
		assertThatExceptionOfType(InvalidScheduleException.class).isThrownBy(() -> this.schedules.replace(replacement))
			.withMessageContaining("declared by a live node");
		assertThatExceptionOfType(InvalidScheduleException.class).isThrownBy(() -> this.schedules.delete("billing"));
		declaring.close();
		assertThat(this.schedules.delete("billing")).isTrue();
	}

	@ParameterizedTest
	@CsvSource(delimiter = ';', value = { "billing.cron=0 0 0 30 2 *; Schedule 'billing'; day-of-month",
			"pgbroker.schedules.billing.zone=PST; Schedule 'billing'; abbreviation",
			"pgbroker.schedules.billing.jitter=30; Schedule 'billing'; jitter '30' has no unit",
			"pgbroker.schedules.billing.payload={x; Schedule 'billing'; payload is not JSON",
			"pgbroker.schedules.biling.cron=-; [biling]; Did you mean 'billing'?",
			"pgbroker.schedules.export.cron=@daily; Schedule 'export'; type is missing",
			"pgbroker.schedules.export.type=x; Schedule 'export'; exactly one of cron, fixedRate and fixedDelay",
			"pgbroker.schedules.billing.start-at=soon; Schedule 'billing'; startAt 'soon' is not a date",
			"pgbroker.cron.zone=Nowhere/Land; pgbroker.cron.zone; is unknown" })
	void badDeclarationStopsStartUp(String property, String schedule, String problem) {
		assertThatExceptionOfType(RuntimeException.class)
			.isThrownBy(() -> this.cluster.node(Billing.class).with(property).start())
			.withStackTraceContaining(InvalidSetupException.class.getName())
			.withStackTraceContaining(schedule)
			.withStackTraceContaining(problem);
	}

	@Test
	void openTransactionThatCreatesADeclaredNameHoldsUpNoOtherSchedule() throws Exception {
		this.schedules.create(ScheduleRequest.fixedRate("often", Duration.ofMillis(100), TestNode.request("billing")));
		try (Connection open = this.database.dataSource().getConnection()) {
			open.setAutoCommit(false);
			open.createStatement()
				.execute("INSERT INTO pgbroker.schedule (name, rate_millis, type) VALUES ('billing', 100, 'x')");
			billing(OLD);
			await().until(() -> this.database.count("pgbroker.history") >= 2);
		}
		await().until(() -> this.schedules.find("billing").isPresent());
	}

	@Test
	void scheduledMethodWithAPayloadIsRefused() {
		assertThatExceptionOfType(InvalidSetupException.class)
			.isThrownBy(() -> this.cluster.node(WantsPayload.class).start())
			.withMessageContainingAll("WantsPayload.run", "only a JobContext");
	}

	private TestNode billing(String cron) {
		return this.cluster.node(Billing.class)
			.with("billing.cron=" + cron, "pgbroker.worker.poll-interval=50ms")
			.start();
	}

	private JobSchedule schedule(String name) {
		return this.schedules.find(name).orElseThrow();
	}

	static class Billing {

		@ScheduledJob(name = "billing", cron = "${billing.cron:" + OLD + "}", zone = "Europe/Zurich")
		void bill() {
		}

	}

	static class Sweeper {

		@Autowired
		JdbcTemplate jdbc;

		@ScheduledJob(name = "sweep", fixedRate = "1d")
		@JobHandler(queue = "chores", backoff = "0")
		@Transactional
		public void sweep(JobContext job) {
			this.jdbc.update("INSERT INTO effect VALUES (?, ?)", job.id(), job.attempt());
			assertThat(job.attempt()).isEqualTo(2);
		}

	}

	static class WantsPayload {

		@ScheduledJob(name = "wants", cron = "@daily", zone = "UTC")
		void run(Map<String, String> payload) {
		}

	}

}
