package io.pgbroker.internal.cluster;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicReference;

import javax.sql.DataSource;

import io.pgbroker.JobState;
import io.pgbroker.fixture.FaultyProxy;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestFaults;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.jdbc.PgDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Very short jobs do not name their transactions, which others can end all the same.
 */
class UnnamedTransactionTests {

	private static final String SHORT_LEASE = "pgbroker.worker.lease=3s";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final FaultyProxy proxy = this.cluster.closeLater(new FaultyProxy(this.database.url()));

	private final Gate gate = new Gate();

	@Test
	void frozenNodesTransactionIsEndedAndDoesNotBlockTheRerun() {
		HeldRun run = holdAnUnnamedRun(this.cluster.worker("spring.datasource.url=" + this.proxy.url(), SHORT_LEASE));
		this.proxy.refuse(true);
		this.proxy.silence();
		TestNode other = this.cluster.worker(SHORT_LEASE);
		await().until(() -> !exists(run.pid()));
		assertThat(other.awaitState(run.jobId(), JobState.SUCCEEDED).attempt()).isOne();
		assertThat(this.database.count("effect")).isZero();
	}

	@Test
	void nodeEndsTheServerSideOfAConnectionThatItLost() {
		HeldRun run = holdAnUnnamedRun(this.cluster.worker("spring.datasource.url=" + this.proxy.url(),
				"pgbroker.direct-url=" + this.database.url(), SHORT_LEASE));
		this.proxy.silence();
		PgDriver.abort(run.connection());
		this.gate.open();
		await().until(() -> !exists(run.pid()));
		assertThat(this.database.count("effect")).isZero();
	}

	@Test
	void transactionFromBeforeTheUnnamedOnesIsNotEnded() throws SQLException {
		this.cluster.worker();
		Connection older = begin();
		this.database.jdbc().update("UPDATE pgbroker.node_session SET unnamed_since = clock_timestamp()");
		Connection handlers = begin();
		int pid = PgDriver.backendPid(handlers);
		endUnnamedTransactions("0", "0", older, handlers);
		await().until(() -> !exists(pid));
		assertThat(older.isValid(0)).isTrue();
	}

	@Test
	void transactionThatHasJustBegunIsNotEnded() {
		this.cluster.worker();
		this.database.jdbc().update("UPDATE pgbroker.node_session SET unnamed_since = clock_timestamp()");
		// On a busy machine a transaction may no longer be young, and another is tried.
		await().until(() -> {
			Connection young = begin();
			endUnnamedTransactions("1 hour", "0", young);
			return young.isValid(0);
		});
	}

	@Test
	void backendFromBeforeTheClockSteppedBackIsEnded() throws SQLException {
		this.cluster.worker();
		this.database.jdbc().update("UPDATE pgbroker.node_session SET unnamed_since = clock_timestamp()");
		Connection handlers = begin();
		int pid = PgDriver.backendPid(handlers);
		new TestFaults(this.database).stepClockBackAnHour();
		endUnnamedTransactions("0", "61 minutes", handlers);
		await().until(() -> !exists(pid));
	}

	@Test
	void laterBackendWithARecordedProcessIdIsNotEnded() throws SQLException {
		this.cluster.worker();
		this.database.jdbc().update("UPDATE pgbroker.node_session SET unnamed_since = now() - interval '1 day'");
		Connection stranger = begin();
		endUnnamedTransactions("0", "1 day", stranger);
		assertThat(stranger.isValid(0)).isTrue();
	}

	/**
	 * Run short jobs until one has no name, and hold that one with a write made.
	 */
	private HeldRun holdAnUnnamedRun(TestNode node) {
		this.cluster.closeLater(() -> {
			this.gate.open();
			this.proxy.refuse(false);
			this.proxy.cut();
		});
		AtomicReference<HeldRun> held = new AtomicReference<>();
		node.script((job) -> {
			String name = node.jdbc().queryForObject("SHOW application_name", String.class);
			Connection physical = PgDriver.physical(DataSourceUtils.getConnection(node.bean(DataSource.class)));
			if (!name.startsWith("pgbroker job")
					&& held.compareAndSet(null, new HeldRun(job.id(), physical, PgDriver.backendPid(physical)))) {
				node.writeEffect(job.id(), "stale");
				this.gate.pass();
			}
		});
		await().until(() -> {
			if (this.database.count("pgbroker.job") == 0) {
				node.jobs().enqueueAll(Collections.nCopies(50, TestNode.request("atomic")));
			}
			return this.gate.arrivals() > 0;
		});
		return held.get();
	}

	private Connection begin() throws SQLException {
		Connection connection = this.cluster.closeLater(this.database.dataSource().getConnection());
		connection.setAutoCommit(false);
		new JdbcTemplate(new SingleConnectionDataSource(connection, true)).update("INSERT INTO effect VALUES (0)");
		return connection;
	}

	/**
	 * Treat the one node as dead, with these connections on its record.
	 */
	private void endUnnamedTransactions(String lease, String sinceHeartbeat, Connection... connections) {
		JdbcTemplate jdbc = this.database.jdbc();
		for (Connection connection : connections) {
			jdbc.update("UPDATE pgbroker.node_session SET backends = backends || ?::integer",
					PgDriver.backendPid(connection));
		}
		jdbc.queryForList("""
				SELECT pgbroker.end_unnamed_transactions(
				    jsonb_populate_record(n, jsonb_build_object('lease', ?::text, 'renewed_at', now() - ?::interval)))
				FROM pgbroker.node n""", lease, sinceHeartbeat);
	}

	private boolean exists(int pid) {
		return this.database.count("pg_stat_activity WHERE pid = ?", pid) > 0;
	}

	private record HeldRun(long jobId, Connection connection, int pid) {
	}

}
