package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.internal.jdbc.Database;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class VacuumerTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void busyNodeVacuumsTheLiveTablesThatAreMostlyDead() {
		TestDatabase database = this.cluster.database();
		AtomicLong outcomes = new AtomicLong();
		Vacuumer vacuumer = new Vacuumer(new Database(database.dataSource(), "pgbroker", false), outcomes::get);
		// So that autovacuum does not get there first.
		database.jdbc().execute("""
				ALTER TABLE pgbroker.recheck SET (autovacuum_vacuum_threshold = 1000000,
				    autovacuum_vacuum_insert_threshold = -1, autovacuum_analyze_threshold = 1000000);
				ALTER TABLE pgbroker.receipt SET (autovacuum_enabled = off);
				INSERT INTO pgbroker.recheck SELECT now(), generate_series(1, 101000);
				INSERT INTO pgbroker.receipt SELECT generate_series(1, 101000), now(), '';
				DELETE FROM pgbroker.recheck;
				DELETE FROM pgbroker.receipt""");
		await().until(() -> database.count("pg_stat_user_tables WHERE n_dead_tup > 100000") == 2);
		String vacuumed = "SELECT relname FROM pg_stat_user_tables WHERE vacuum_count > 0";

		vacuumer.stepNow();
		assertThat(database.jdbc().queryForList(vacuumed, String.class)).as("while the node is idle").isEmpty();

		outcomes.set(10_000);
		vacuumer.stepNow();
		await().untilAsserted(
				() -> assertThat(database.jdbc().queryForList(vacuumed, String.class)).containsExactly("recheck"));
	}

	@Test
	void nodeWaitsForTheIntervalUnlessVeryManyJobsHaveEnded() {
		TestDatabase database = this.cluster.database();
		AtomicLong outcomes = new AtomicLong(10_000);
		Vacuumer vacuumer = new Vacuumer(new Database(database.dataSource(), "pgbroker", false), outcomes::get);
		database.jdbc().execute("""
				ALTER TABLE pgbroker.recheck SET (autovacuum_enabled = off, autovacuum_vacuum_threshold = 1000000,
				    autovacuum_vacuum_insert_threshold = -1, autovacuum_analyze_threshold = 1000000);
				INSERT INTO pgbroker.recheck SELECT now(), generate_series(1, 101000);
				DELETE FROM pgbroker.recheck""");
		await().until(() -> database.count("pg_stat_user_tables WHERE n_dead_tup > 100000") == 1);
		vacuumer.stepNow();
		database.jdbc().execute("ALTER TABLE pgbroker.recheck RESET (autovacuum_enabled)");

		outcomes.addAndGet(10_000);
		assertThat(vacuumer.step()).isEqualTo(Duration.ofMillis(100));
		assertThat(database.count("pg_stat_user_tables WHERE vacuum_count > 0")).isZero();

		outcomes.addAndGet(400_000);
		vacuumer.stepNow();

		await().until(() -> database.count("pg_stat_user_tables WHERE vacuum_count > 0") == 1);
	}

	@Test
	void leasesAreVacuumedOnceManyJobsHaveEndedThoughTheyAreFew() {
		TestDatabase database = this.cluster.database();
		Vacuumer vacuumer = new Vacuumer(new Database(database.dataSource(), "pgbroker", false), () -> 10_000);
		database.jdbc().execute("""
				ALTER TABLE pgbroker.job SET (autovacuum_enabled = off);
				INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, type)
				SELECT generate_series(1, 101000), now(), now(), now(), 0, 'ended';
				INSERT INTO pgbroker.lease
				SELECT gen_random_uuid(), 1, array_agg(id), array_agg(token) FROM pgbroker.job GROUP BY id / 1000;
				DELETE FROM pgbroker.job;
				DELETE FROM pgbroker.lease""");
		await().until(() -> database.count("pg_stat_user_tables WHERE n_dead_tup > 100000") == 1);

		vacuumer.stepNow();

		await().untilAsserted(() -> assertThat(database.jdbc()
			.queryForList("SELECT relname FROM pg_stat_user_tables WHERE vacuum_count > 0", String.class))
			.containsExactly("lease"));
	}

}
