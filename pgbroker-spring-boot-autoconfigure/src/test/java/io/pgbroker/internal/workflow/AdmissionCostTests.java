package io.pgbroker.internal.workflow;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

import io.pgbroker.JobRequest;
import io.pgbroker.RetryAfterException;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Counts the index entries that one claim of a limited type reads, dead ones included.
 */
class AdmissionCostTests {

	private static final String PLAIN = "pgbroker.handlers.plain.";

	private static final int KEYS = 2_000;

	private static final int FEW_ENTRIES = KEYS / 4;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	@Test
	void keysThatAreAtTheirRateCostNothing() throws SQLException {
		TestNode node = this.cluster.worker(PLAIN + "rate-limit-per-key=1/day");
		node.jobs().enqueueAll(jobs(2 * KEYS, KEYS));
		await().until(() -> this.database.count("pgbroker.history") == KEYS);
		assertThat(entriesReadToClaim(node, "healthy")).isLessThan(FEW_ENTRIES);
	}

	@ParameterizedTest
	@ValueSource(ints = { 1, 2 })
	void orderedKeysThatHaveFailedOrWaitToRetryCostNothing(int attempts) throws SQLException {
		TestNode node = this.cluster
			.worker(PLAIN + "ordered=true", PLAIN + "max-attempts=" + attempts, "logging.level.io.pgbroker=off")
			.script((job) -> {
				throw new RetryAfterException(Duration.ofHours(1));
			});
		node.jobs().enqueueAll(jobs(2 * KEYS, KEYS));
		await().until(() -> this.database.count("pgbroker.job WHERE attempt = 1") == KEYS);
		assertThat(entriesReadToClaim(node, "healthy")).isLessThan(FEW_ENTRIES);
	}

	@ParameterizedTest
	@CsvSource({ "ordered=true, 100", "max-concurrency=100, 1" })
	void jobsThatRanUnderAnOldSnapshotCostNothing(String limit, int keys) throws SQLException {
		TestNode node = this.cluster.worker(PLAIN + limit);
		Connection old = this.cluster.closeLater(this.database.dataSource().getConnection());
		old.createStatement().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
		node.jobs().enqueueAll(jobs(KEYS, keys));
		await().until(() -> this.database.count("pgbroker.history") == KEYS);
		assertThat(entriesReadToClaim(node, "k0")).isLessThan(FEW_ENTRIES);
	}

	private static List<JobRequest> jobs(int count, int keys) {
		return IntStream.range(0, count).mapToObj((i) -> request("plain").key("k" + i % keys)).toList();
	}

	private long entriesReadToClaim(TestNode node, String key) throws SQLException {
		node.container().stop();
		this.database.jdbc().execute("SELECT pgbroker.refresh_limits('{plain}', '{\"\"}')");
		long id = node.enqueue(request("plain").key(key));
		try (Connection connection = this.database.dataSource().getConnection()) {
			connection.setAutoCommit(false);
			JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
			jdbc.execute(
					"SELECT pgbroker.claim(gen_random_uuid(), -1, '{plain}', '{-1}', '{-infinity}', '{0}', '{10}')");
			long entries = jdbc.queryForObject("""
					SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
					WHERE relnamespace = 'pgbroker'::regnamespace""", Long.class);
			assertThat(jdbc.queryForList("SELECT unnest(job_ids) FROM pgbroker.lease WHERE number = -1", Long.class))
				.containsExactly(id);
			return entries;
		}
	}

}
