package io.pgbroker.internal.maintenance;

import java.sql.Connection;
import java.time.Instant;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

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
	void readerThatHoldsEveryPartitionDelaysOnlyThePruning() throws Exception {
		TestNode node = this.cluster.worker("pgbroker.retention=1s");
		long first;
		try (Connection dump = this.database.dataSource().getConnection()) {
			dump.setAutoCommit(false);
			dump.createStatement().execute("LOCK pgbroker.history, pgbroker.job IN ACCESS SHARE MODE");
			first = node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).id();
			await().until(() -> {
				node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
				return this.database.count("pgbroker.history_partition WHERE opened_at IS NULL") == 0;
			});
			node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
			assertThat(node.jobs().find(first)).isPresent();
		}
		await().until(() -> node.jobs().find(first).isEmpty());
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
