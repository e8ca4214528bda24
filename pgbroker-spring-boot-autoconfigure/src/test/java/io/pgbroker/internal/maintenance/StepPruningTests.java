package io.pgbroker.internal.maintenance;

import io.pgbroker.fixture.TestDatabase;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;

class StepPruningTests {

	@AutoClose
	private final TestDatabase database = TestDatabase.installed();

	private final JdbcTemplate jdbc = this.database.jdbc();

	@Test
	void stepsAndSignalsGoWithTheirJobsHistoryAndTheRestAreNotRead() {
		this.jdbc.execute(
				"""
						SELECT pgbroker.enqueue('a') FROM generate_series(1, 4);
						INSERT INTO pgbroker.step (job_id, name) SELECT id, generate_series(1, 30) FROM pgbroker.job WHERE id IN (2, 4);
						INSERT INTO pgbroker.step (job_id, name) SELECT 1, generate_series(1, 3000);
						SELECT pgbroker.signal('go', id => id) FROM pgbroker.job;
						SELECT pgbroker.cancel(2), pgbroker.cancel(3);
						SELECT pgbroker.prune_history('0', 100);
						SELECT pgbroker.cancel(4);
						SELECT pgbroker.enqueue('a') FROM generate_series(1, 1000);
						INSERT INTO pgbroker.step (job_id, name) SELECT id, 'new' FROM pgbroker.job WHERE id > 4;
						DELETE FROM pgbroker.recheck;
						SELECT pgbroker.prune_orphans(0, 10000)""");
		assertThat(rowsReadBySweep()).isZero();
		assertThat(this.database.count("pgbroker.step")).isEqualTo(4_060);

		this.jdbc.execute("SELECT pgbroker.prune_history('0', 100)");
		assertThat(rowsReadBySweep()).isBetween(30L, 200L);
		assertThat(this.database.count("pgbroker.step")).isEqualTo(4_030);
		assertThat(this.database.count("pgbroker.step WHERE job_id = 2")).isZero();
		assertThat(this.jdbc.queryForList("SELECT job_id FROM pgbroker.signal", Long.class))
			.containsExactlyInAnyOrder(1L, 4L);
		assertThat(rowsReadBySweep()).isZero();
	}

	private long rowsReadBySweep() {
		return new TransactionTemplate(new JdbcTransactionManager(this.jdbc.getDataSource())).execute((status) -> {
			while (this.jdbc.queryForObject("SELECT pgbroker.prune_steps(7)", Boolean.class)) {
				// Until the sweep is over.
			}
			return this.jdbc.queryForObject("SELECT pg_stat_get_xact_tuples_returned('pgbroker.step_pkey'::regclass)"
					+ " + pg_stat_get_xact_tuples_returned('pgbroker.step'::regclass)", Long.class);
		});
	}

}
