package io.pgbroker.internal.execution;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import javax.sql.DataSource;

import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

/**
 * The commit that is sent along with a receipt looks like any other to the application.
 */
class HandlerCommitTests {

	private static final String ONE_ATTEMPT = "pgbroker.handlers.atomic.max-attempts=1";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	private final List<String> events = new CopyOnWriteArrayList<>();

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void callbacksWriteInTheTransactionAndThenSeeItCommitted(boolean listenerIsAddedLast) {
		this.database.keepCompletions();
		TestCluster.Builder builder = this.cluster.node(ScriptedHandlers.class);
		Listener listener = new Listener();
		TestNode node = (listenerIsAddedLast ? builder : builder.withBean(listener)).start();
		listener.node = node;
		if (listenerIsAddedLast) {
			node.bean(JdbcTransactionManager.class).addListener(listener);
		}
		node.script((job) -> TransactionSynchronizationManager.registerSynchronization(new Callbacks(node)));
		node.enqueue("atomic");
		await().until(() -> this.events.contains("listener's afterCommit null"));
		assertThat(this.events).containsExactly("beforeCommit sees 0", "beforeCompletion sees 0",
				"listener's beforeCommit sees 0", "afterCommit sees 3",
				"afterCompletion " + TransactionSynchronization.STATUS_COMMITTED, "listener's afterCommit null");
		assertThat(this.database.count("effect e, completion c WHERE e.xmin = c.xmin")).isEqualTo(3);
	}

	@ParameterizedTest
	@ValueSource(strings = { "unique_violation", "serialization_failure" })
	void commitThatFailsIsARollbackWithTheErrorOfAnyOtherCommit(String condition) {
		this.database.jdbc().execute("""
				CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE %s; END';
				CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON effect DEFERRABLE INITIALLY DEFERRED
				FOR EACH ROW EXECUTE FUNCTION refuse()""".formatted(condition));
		TestNode node = this.cluster.worker(ONE_ATTEMPT);
		Runnable work = () -> TransactionSynchronizationManager.registerSynchronization(new Callbacks(node));
		Throwable ordinary = catchThrowable(() -> node.transactions().executeWithoutResult((status) -> work.run()));
		List<String> ordinaryEvents = List.copyOf(this.events);
		this.events.clear();

		Job job = node.script((context) -> work.run()).awaitState(node.enqueue("atomic"), JobState.FAILED);
		assertThat(this.events).isEqualTo(ordinaryEvents);
		assertThat(this.database.count("effect") + this.database.count("pgbroker.receipt")).isZero();
		assertThat(job.errors().get(0).type()).isEqualTo(ordinary.getClass().getName());
	}

	@Test
	void jobThatIsCancelledDuringTheCallbacksRollsBack() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			TransactionSynchronizationManager.registerSynchronization(new Callbacks(node) {

				@Override
				public void beforeCompletion() {
					HandlerCommitTests.this.database.jdbc().queryForList("SELECT pgbroker.cancel(?)", job.id());
				}

			});
		});
		node.awaitState(node.enqueue("atomic"), JobState.CANCELLED);
		await().until(() -> this.events.contains("afterCompletion " + TransactionSynchronization.STATUS_ROLLED_BACK));
		assertThat(this.database.count("effect")).isZero();
	}

	@Test
	void transactionThatOutlastsItsTimeoutRollsBack() {
		TestNode node = this.cluster.node(Overdue.class).start();
		assertThat(node.awaitState(node.enqueue("overdue"), JobState.FAILED).errors().get(0).stackTrace())
			.contains("TransactionTimedOutException");
		assertThat(this.database.count("effect")).as("writes of the failed attempt").isZero();
	}

	private void note(String callback) {
		this.events.add(callback + " sees " + this.database.count("effect"));
	}

	private class Callbacks implements TransactionSynchronization {

		private final TestNode node;

		Callbacks(TestNode node) {
			this.node = node;
		}

		@Override
		public void beforeCommit(boolean readOnly) {
			this.node.writeEffect(0, "beforeCommit");
			note("beforeCommit");
		}

		@Override
		public void beforeCompletion() {
			this.node.writeEffect(0, "beforeCompletion");
			note("beforeCompletion");
		}

		@Override
		public void afterCommit() {
			note("afterCommit");
		}

		@Override
		public void afterCompletion(int status) {
			HandlerCommitTests.this.events.add("afterCompletion " + status);
		}

	}

	private final class Listener implements TransactionExecutionListener {

		private volatile TestNode node;

		@Override
		public void beforeCommit(TransactionExecution transaction) {
			this.node.writeEffect(0, "listener");
			note("listener's beforeCommit");
		}

		@Override
		public void afterCommit(TransactionExecution transaction, Throwable failure) {
			HandlerCommitTests.this.events.add("listener's afterCommit " + failure);
		}

	}

	static class Overdue {

		private final DataSource dataSource;

		Overdue(DataSource dataSource) {
			this.dataSource = dataSource;
		}

		@JobHandler(value = "overdue", maxAttempts = 1)
		@Transactional(timeout = 3600)
		public void handle(JobContext job) {
			new JdbcTemplate(this.dataSource).update("INSERT INTO effect VALUES (?)", job.id());
			// As if the hour had passed.
			((ConnectionHolder) TransactionSynchronizationManager.getResource(this.dataSource)).setTimeoutInSeconds(-1);
		}

	}

}
