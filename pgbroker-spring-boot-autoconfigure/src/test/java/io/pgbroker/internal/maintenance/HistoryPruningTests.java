package io.pgbroker.internal.maintenance;

import java.sql.Connection;
import java.time.Instant;

import io.pgbroker.JobState;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestFaults;
import io.pgbroker.fixture.TestHealth;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class HistoryPruningTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	@Test
	void succeededAndCancelledJobsGoAfterTheRetentionAndFailedOnesStay() {
		TestNode node = this.cluster.worker("pgbroker.retention=2s", "pgbroker.handlers.other.max-attempts=1")
			.script((job) -> assertThat(job.type()).isEqualTo("plain"));
		long failed = node.awaitState(node.enqueue("other"), JobState.FAILED).id();
		long cancelled = node.enqueue("unhandled");
		node.jobs().cancel(cancelled);
		// Twice, which takes the ring round.
		for (int i = 0; i < 2; i++) {
			var job = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
			await().until(() -> node.jobs().find(job.id()).isEmpty());
			assertThat(node.jdbc().queryForObject("SELECT now()", Instant.class))
				.isAfter(job.finishedAt().plusSeconds(2));
		}
		assertThat(node.jobs().find(cancelled)).isEmpty();
		assertThat(node.job(failed).state()).isEqualTo(JobState.FAILED);
	}

	@Test
	void longestRetentionWinsAlsoWhileItsNodeRestartsAndEndsADayAfterNobodyAsksForIt() {
		TestNode keeper = this.cluster.worker("pgbroker.retention=90d");
		long id = keeper.awaitState(keeper.enqueue("plain"), JobState.SUCCEEDED).id();
		TestNode other = this.cluster.worker("pgbroker.retention=1s");
		this.database.jdbc().execute("""
				UPDATE pgbroker.history_partition
				SET opened_at = now() - CASE slot WHEN 0 THEN interval '30 days' ELSE interval '10 days' END,
				    closed_at = CASE slot WHEN 0 THEN now() - interval '10 days' END
				WHERE slot < 2""");
		awaitPruningBy("1 second");
		assertThat(other.jobs().find(id)).isPresent();

		keeper.close();
		String longAgo = "UPDATE pgbroker.retention_request SET asked_at = now() - ?::interval WHERE retention = '90 days'";
		this.database.jdbc().update(longAgo, "23 hours");
		awaitPruningBy("1 second");
		assertThat(other.jobs().find(id)).isPresent();

		this.database.jdbc().update(longAgo, "25 hours");
		await().until(() -> other.jobs().find(id).isEmpty());
	}

	/**
	 * Wait until the node with this retention has begun and finished a round of pruning.
	 */
	private void awaitPruningBy(String retention) {
		for (int i = 0; i < 3; i++) {
			String now = this.database.jdbc().queryForObject("SELECT now()::text", String.class);
			await().until(() -> this.database.count(
					"pgbroker.retention_request WHERE retention = ?::interval AND asked_at > ?::timestamptz", retention,
					now) == 1);
		}
	}

	@Test
	void timeInWhichNoNodeRanDoesNotAgeARetention() {
		String ask = "SELECT pgbroker.agree_on_retention(?::interval)::text";
		this.database.jdbc().queryForObject(ask, String.class, "90 days");
		this.database.jdbc().update("UPDATE pgbroker.retention_request SET asked_at = asked_at - interval '3 days'");
		assertThat(this.database.jdbc().queryForObject(ask, String.class, "1 day")).isEqualTo("90 days");
	}

	@Test
	void historyIsPrunedBesideTransactionsThatHaveReadItAndNeverMakesThemWait() throws Exception {
		TestNode node = this.cluster.worker("pgbroker.retention=1s");
		long first = node.awaitState(node.enqueue(request("plain").uniqueKey("k")), JobState.SUCCEEDED).id();
		long waiting = node.enqueue("unhandled");
		try (Connection dump = this.database.dataSource().getConnection();
				OpenTransaction<Boolean> caller = new OpenTransaction<>(node, () -> {
					node.enqueue(request("plain").uniqueKey("k"));
					node.jobs().find(first);
					node.enqueue(request("plain").dependsOn(waiting));
					return node.jobs().cancel(waiting);
				})) {
			dump.setAutoCommit(false);
			dump.createStatement().execute("LOCK pgbroker.history, pgbroker.job IN ACCESS SHARE MODE");
			// Twice, which takes the ring round.
			for (int i = 0; i < 2; i++) {
				long id = node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED).id();
				await().until(() -> {
					assertThat(this.database.count("""
							pg_locks JOIN pg_database d ON d.oid = database
							WHERE datname = current_database() AND locktype = 'relation' AND NOT granted
							  AND mode = 'AccessExclusiveLock'""")).isZero();
					return node.jobs().find(id).isEmpty();
				});
			}
			assertThat(node.jobs().find(first)).isEmpty();
			assertThat(caller.commit()).isTrue();
		}
	}

	@Test
	void parentStaysUntilAllItsChildrenHaveHeardAndTheDelayIsReported(CapturedOutput output) {
		TestNode producer = this.cluster.producer();
		long parent = producer.enqueue("plain");
		long child = producer.enqueue(request("unhandled").dependsOn(parent));
		TestFaults faults = new TestFaults(this.database);
		faults.refuse("UPDATE ON pgbroker.dependency", "true");
		TestNode node = this.cluster.worker("pgbroker.retention=2s");
		node.awaitState(parent, JobState.SUCCEEDED);
		await().until(() -> this.database.jdbc().update("""
				UPDATE pgbroker.history_partition SET closed_at = closed_at - interval '1 day'
				WHERE slot = (SELECT slot FROM pgbroker.history) AND closed_at IS NOT NULL""") == 1);
		await().untilAsserted(() -> assertThat(output).contains("History is not being pruned"));
		assertThat(TestHealth.causes(node)).contains("History is not being pruned");
		faults.mend();
		await().until(() -> node.jobs().find(parent).isEmpty());
		node.awaitState(child, JobState.READY);
	}

	@Test
	void roleThatOwnsNothingWorksAndPrunes() {
		String role = "runtime_" + this.database.name();
		TestDatabase.server().execute("CREATE ROLE " + role + " LOGIN PASSWORD 'runtime'");
		this.cluster.closeLater(() -> this.database.jdbc().execute("DROP OWNED BY " + role + "; DROP ROLE " + role));
		this.database.jdbc().execute("""
				GRANT USAGE ON SCHEMA pgbroker TO $role;
				GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgbroker TO $role;
				GRANT USAGE ON ALL SEQUENCES IN SCHEMA pgbroker TO $role;
				GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA pgbroker TO $role""".replace("$role", role));
		TestNode node = this.cluster.worker("pgbroker.retention=2s",
				"spring.datasource.url=" + this.database.url().replaceFirst("\\?.*", "?password=runtime&user=" + role));
		node.script((job) -> assertThat(job.attempt()).isEqualTo(2));
		long id = node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED).id();
		await().until(() -> node.jobs().find(id).isEmpty());
	}

}
