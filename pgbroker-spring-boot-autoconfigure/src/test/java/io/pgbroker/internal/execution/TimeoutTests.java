package io.pgbroker.internal.execution;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobState;
import io.pgbroker.JobTimeoutException;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class TimeoutTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void handlerIsInterruptedAndTheErrorShowsWhereItWas() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = worker("plain").script((job) -> gate.pass());
		JobError error = node.awaitState(node.enqueue("plain"), JobState.FAILED).errors().get(0);
		assertThat(error.type()).isEqualTo(JobTimeoutException.class.getName());
		assertThat(error.stackTrace()).contains("Gate.pass");
		assertThat(gate.interrupts()).isOne();
	}

	@Test
	void handlerThatSwallowsTheInterruptCannotCommit() {
		TestNode node = worker("atomic");
		node.script((job) -> {
			node.writeEffect(job.id(), "late");
			while (!job.isCancelled()) {
				Thread.onSpinWait();
			}
		});
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).errors().get(0).type())
			.isEqualTo(JobTimeoutException.class.getName());
		assertThat(this.cluster.database().count("effect")).isZero();
	}

	@ParameterizedTest
	@ValueSource(strings = { "atomic", "plain" })
	void blockedSqlIsCancelledEvenIfItHoldsTheWholePool(String type) {
		TestNode node = worker(type, "spring.datasource.hikari.maximum-pool-size=1");
		node.script((job) -> node.transactions().execute((status) -> node.jdbc().queryForList("SELECT pg_sleep(600)")));
		assertThat(node.awaitState(node.enqueue(type), JobState.FAILED).errors().get(0).type())
			.isEqualTo(JobTimeoutException.class.getName());
		await().until(() -> this.cluster.database()
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") == 0);
	}

	@Test
	void handlerThatIgnoresInterruptsLosesItsJobAndItsLocksButKeepsItsWorker() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = worker("atomic", "pgbroker.queues.default.concurrency=1");
		node.script((job) -> {
			node.jdbc().execute("LOCK effect");
			gate.passIgnoringInterrupts();
		});
		long stubborn = node.enqueue("atomic");
		gate.awaitArrivals(1);
		node.script((job) -> {
		});
		long next = node.enqueue("plain");

		Job failed = node.awaitState(stubborn, JobState.FAILED);
		assertThat(this.cluster.database().count("effect")).isZero();
		assertThat(node.job(next).state()).isEqualTo(JobState.READY);
		gate.open();
		node.awaitState(next, JobState.SUCCEEDED);
		assertThat(node.job(stubborn)).isEqualTo(failed);
	}

	private TestNode worker(String type, String... properties) {
		return this.cluster.node(ScriptedHandlers.class)
			.with("pgbroker.handlers." + type + ".timeout=1s", "pgbroker.handlers." + type + ".max-attempts=1")
			.with(properties)
			.start();
	}

}
