package io.pgbroker.chaos;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/**
 * pgbroker behind PgBouncer in transaction mode. It needs PgBouncer installed, so its
 * name keeps it out of {@code mvn verify}: run it with {@code -Dtest=PgBouncerChecks}.
 */
class PgBouncerChecks {

	private static final int SERVER_CONNECTIONS = 3;

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	private static final String EXCLUSIVE = "pgbroker.queues.default.exclusive=true";

	/**
	 * Settings that a statement made and that are not as a new session has them, channels
	 * that are listened to, and advisory locks. PgBouncer itself sets those that it
	 * passes on from each client's start-up.
	 */
	private static final String SESSION_STATE = """
			SELECT name || '=' || setting FROM pg_settings
			WHERE source = 'session' AND setting <> reset_val AND name NOT IN ('DateStyle', 'TimeZone', 'client_encoding')
			  AND (name, setting) <> ('application_name', 'PostgreSQL JDBC Driver')
			UNION ALL SELECT 'LISTEN ' || pg_listening_channels()
			UNION ALL SELECT 'advisory lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()""";

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private PgBouncer pooler;

	private String pooled;

	private String direct;

	@BeforeEach
	void startPgBouncer() throws IOException {
		String url = this.cluster.database().url();
		this.pooler = this.cluster.closeLater(new PgBouncer(Rig.emptyDirectory("pgbouncer"), SERVER_CONNECTIONS));
		this.pooler.start(url);
		this.pooled = "spring.datasource.url=" + this.pooler.url();
		this.direct = "pgbroker.direct-url=" + url;
	}

	@Test
	void migrationAndJobsWorkOnPollingAloneAndLeaveNoSessionState() throws SQLException {
		TestNode worker = this.cluster.worker(this.pooled);
		TestNode producer = this.cluster.producer(this.pooled);
		for (String type : List.of("plain", "atomic")) {
			worker.awaitState(producer.enqueue(type), JobState.SUCCEEDED);
			worker.awaitState(producer.enqueue(TestNode.request(type).delay(Duration.ofMillis(200))),
					JobState.SUCCEEDED);
		}
		assertThat(sessionState()).isEmpty();
	}

	@Test
	void sessionStateWouldBeSeen() throws SQLException {
		new JdbcTemplate(new DriverManagerDataSource(this.pooler.url()))
			.execute("SET jit = off; LISTEN left_over; SELECT pg_advisory_lock(7)");
		assertThat(sessionState()).containsExactlyInAnyOrder("jit=off", "LISTEN left_over", "advisory lock 7");
	}

	@Test
	void directUrlBringsNotificationsBack() throws SQLException {
		TestNode worker = this.cluster.worker(this.pooled, this.direct, NO_POLLING);
		TestNode producer = this.cluster.producer(this.pooled);
		// The poll at start-up might find the first.
		for (int i = 0; i < 3; i++) {
			worker.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
		}
		assertThat(sessionState()).isEmpty();
	}

	@Test
	void exclusiveQueueIsRefusedWithoutADirectUrl() {
		assertThatException().isThrownBy(() -> this.cluster.worker(this.pooled, EXCLUSIVE))
			.havingRootCause()
			.isInstanceOf(InvalidSetupException.class)
			.withMessageContainingAll("default", "exclusive", "pgbroker.direct-url");
		TestNode worker = this.cluster.worker(this.pooled, this.direct, EXCLUSIVE);
		worker.awaitState(worker.enqueue("plain"), JobState.SUCCEEDED);
	}

	/**
	 * Look at every server connection, by keeping a transaction open on each.
	 */
	private List<String> sessionState() throws SQLException {
		List<String> state = new ArrayList<>();
		List<Connection> held = new ArrayList<>();
		try {
			while (held.size() < SERVER_CONNECTIONS) {
				Connection connection = DriverManager.getConnection(this.pooler.url());
				held.add(connection);
				connection.setAutoCommit(false);
				state.addAll(new JdbcTemplate(new SingleConnectionDataSource(connection, true))
					.queryForList(SESSION_STATE, String.class));
			}
			for (Connection connection : held) {
				connection.rollback();
			}
		}
		finally {
			held.forEach(JdbcUtils::closeConnection);
		}
		return state;
	}

}
