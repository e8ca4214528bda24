package io.pgbroker.internal.cluster;

import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.FaultyProxy;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.StringUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

@ExtendWith(OutputCaptureExtension.class)
class ConnectionFaultTests {

	private static final String SHORT_LEASE = "pgbroker.worker.lease=3s";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final FaultyProxy proxy = this.cluster.closeLater(new FaultyProxy(this.database.url()));

	private final String throughProxy = "spring.datasource.url=" + this.proxy.url();

	private final Gate gate = this.cluster.closeLater(new Gate());

	@ParameterizedTest
	@CsvSource({ "plain, .claim(, 1", "plain, .succeed(, 1", "plain, .requeue(, 2", "atomic, .claim(, 1" })
	void lostReplySticksNothingAndRepeatsNothing(String type, String statement, int attempts) {
		AtomicInteger calls = new AtomicInteger();
		TestNode node = this.cluster.worker(this.throughProxy, SHORT_LEASE)
			.script((job) -> assertThat(calls.incrementAndGet()).isEqualTo(attempts));
		this.proxy.loseReplyTo(statement);
		Job job = node.awaitState(node.enqueue(type), JobState.SUCCEEDED);
		await().until(() -> this.database.count("pgbroker.lease") == 0);
		assertThat(this.proxy.hasLostTheReply()).isTrue();
		assertThat(job.attempt()).isEqualTo(attempts);
		assertThat(calls).hasValue(attempts);
	}

	@Test
	void lostReplyToAHandlersCommitDoesNotRepeatItsWrites() {
		TestNode node = this.cluster.worker(this.throughProxy, SHORT_LEASE);
		node.script((job) -> {
			node.writeEffect(job.id(), "once");
			// The commit is sent along with it.
			this.proxy.loseReplyTo(".write_receipt(");
		});
		node.enqueue("atomic");
		await().until(() -> this.database.count("pgbroker.history") == 1 && this.database.count("pgbroker.lease") == 0);
		assertThat(this.proxy.hasLostTheReply()).isTrue();
		assertThat(this.database.count("effect")).isOne();
	}

	@Test
	void completionThatTheDatabaseForgetsIsRunAgain() {
		// As a failover to an asynchronous standby can: acknowledged, and then not there.
		this.database.jdbc().execute("""
				CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN
				    INSERT INTO pgbroker.job SELECT OLD.* WHERE OLD.token = 0;
				    DELETE FROM pgbroker.history WHERE id = OLD.id AND OLD.token = 0;
				    RETURN NULL;
				END $$;
				CREATE TRIGGER forget AFTER DELETE ON pgbroker.job FOR EACH ROW EXECUTE FUNCTION forget()""");
		this.gate.open();
		TestNode node = this.cluster.worker(SHORT_LEASE).script((job) -> this.gate.pass());
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(this.gate.arrivals()).isEqualTo(2);
	}

	@Test
	void heartbeatsGoOnWhileHandlersHoldTheWholePool() {
		TestNode busy = this.cluster
			.worker(SHORT_LEASE, "spring.datasource.hikari.maximum-pool-size=2",
					"pgbroker.queues.default.concurrency=2")
			.script((job) -> this.gate.pass());
		busy.jobs().enqueueAll(Collections.nCopies(2, TestNode.request("atomic")));
		this.gate.awaitArrivals(2);
		this.cluster.worker(SHORT_LEASE).awaitRescueAfter(Duration.ofSeconds(3));
		this.database.awaitHeartbeats(2);
		assertThat(this.database.count("pgbroker.job WHERE token = 0")).isEqualTo(2);
		this.gate.open();
		await().until(() -> this.database.count("pgbroker.history") == 2);
		assertThat(this.gate.interrupts()).isZero();
	}

	@Test
	void cutOffNodeStopsItsHandlersAndItsOpenTransactionDoesNotBlockTheRerun() {
		TestNode cutOff = this.cluster.worker(this.throughProxy, SHORT_LEASE);
		cutOff.script((job) -> {
			cutOff.jdbc().execute("LOCK effect");
			cutOff.writeEffect(job.id(), "stale");
			this.gate.pass();
		});
		long id = cutOff.enqueue("atomic");
		this.gate.awaitArrivals(1);
		TestNode other = this.cluster.worker(SHORT_LEASE);
		other.script((job) -> other.writeEffect(job.id(), "rerun"));

		this.proxy.refuse(true);
		this.proxy.silence();
		assertThat(other.awaitState(id, JobState.SUCCEEDED).attempt()).isOne();
		assertThat(this.gate.interrupts()).isOne();

		this.proxy.refuse(false);
		this.proxy.cut();
		other.close();
		cutOff.script((job) -> {
		});
		this.cluster.producer().enqueue("plain");
		await().until(() -> this.database.count("pgbroker.history") == 2);
		assertThat(this.database.jdbc().queryForList("SELECT note FROM effect", String.class)).containsExactly("rerun");
	}

	@Test
	void nodeWhoseSessionEndsLosesItsJobsLongBeforeItsLease() {
		TestNode gone = this.cluster.worker(this.throughProxy, "pgbroker.worker.lease=1h")
			.script((job) -> this.gate.pass());
		long id = gone.enqueue("plain");
		this.gate.awaitArrivals(1);
		this.proxy.refuse(true);
		this.proxy.cut();
		this.cluster.worker().awaitState(id, JobState.SUCCEEDED);

		this.proxy.refuse(false);
		this.gate.awaitInterrupts(1);
	}

	@Test
	void nodeThatReconnectsKeepsItsJobs() {
		TestNode node = this.cluster.worker().script((job) -> this.gate.pass());
		long id = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		TestNode other = this.cluster.worker();
		this.database.jdbc().queryForList("""
				SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE datname = current_database() AND application_name LIKE 'pgbroker node %'""");
		// The time that a node without a session has to reconnect.
		other.awaitRescueAfter(Duration.ofSeconds(5));
		assertThat(node.job(id).state()).isEqualTo(JobState.RUNNING);
		assertThat(this.database.count("pgbroker.job WHERE token > 0")).as("rescued").isZero();
		assertThat(this.gate.interrupts()).isZero();
		this.gate.open();
	}

	@Test
	void silentListeningSocketIsNoticedAndReplaced() {
		TestNode worker = this.cluster.worker("pgbroker.direct-url=" + this.proxy.url(), SHORT_LEASE,
				"pgbroker.worker.poll-interval=1h");
		TestNode producer = this.cluster.producer();
		worker.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
		this.proxy.silence();
		worker.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
		worker.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
		await().until(() -> this.database.count(
				"pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pgbroker node %'") == 1);
	}

	@Test
	void linkThatGoesSilentInTheMiddleOfANotificationDoesNotBlockTheHeartbeat() {
		this.cluster.worker("pgbroker.direct-url=" + this.proxy.url(), "pgbroker.worker.lease=6s");
		String connectedAt = "SELECT connected_at::text FROM pgbroker.node";
		String before = this.database.jdbc().queryForObject(connectedAt, String.class);
		// Just after a heartbeat, so that the node is waiting for notifications.
		String renewedAt = "SELECT renewed_at::text FROM pgbroker.node";
		String renewed = this.database.jdbc().queryForObject(renewedAt, String.class);
		await().until(() -> !this.database.jdbc().queryForObject(renewedAt, String.class).equals(renewed));
		this.proxy.silenceInTheMiddleOf("never arrives");
		this.database.jdbc().execute("NOTIFY pgbroker_pgbroker, 'the rest never arrives'");
		await().until(this.proxy::hasStalled);
		await().until(() -> !this.database.jdbc().queryForObject(connectedAt, String.class).equals(before));
	}

	@Test
	void outageLongerThanTheLeaseIsQuietAndNobodyIsDeclaredDead(CapturedOutput output) {
		TestNode early = this.cluster.worker(this.throughProxy, SHORT_LEASE).script((job) -> this.gate.pass());
		long id = early.enqueue("plain");
		this.gate.awaitArrivals(1);
		this.cluster.worker(this.throughProxy, SHORT_LEASE);
		this.proxy.refuse(true);
		this.proxy.cut();
		this.gate.awaitInterrupts(1);
		await().until(() -> this.database.count("pgbroker.node WHERE renewed_at < now() - interval '6s'") == 2);

		this.gate.open();
		this.proxy.refuse(false);
		assertThat(this.cluster.producer().awaitState(id, JobState.SUCCEEDED).attempt()).isOne();
		assertThat(output).doesNotContain("is gone");
		assertThat(StringUtils.countOccurrencesOf(output.getAll(), "pgbroker-node failed")).isEqualTo(2);
	}

	@Test
	void recoversFromAReadOnlySpellWithoutARestart() {
		TestNode node = this.cluster.worker(this.throughProxy, SHORT_LEASE).script((job) -> this.gate.pass());
		long id = node.enqueue("plain");
		this.gate.awaitArrivals(1);
		TestDatabase.server()
			.execute("ALTER DATABASE " + this.database.name() + " SET default_transaction_read_only = on");
		this.proxy.cut();
		this.gate.open();
		await().until(() -> this.database.count("pgbroker.node WHERE renewed_at < now() - interval '4s'") == 1);
		assertThat(this.database.count("pgbroker.job")).isOne();

		// The sessions that the pool opened meanwhile stay read-only.
		TestDatabase.server()
			.execute("ALTER DATABASE " + this.database.name() + " RESET default_transaction_read_only");
		TestNode producer = this.cluster.producer();
		assertThat(producer.awaitState(id, JobState.SUCCEEDED).attempt()).isOne();
		producer.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
	}

}
