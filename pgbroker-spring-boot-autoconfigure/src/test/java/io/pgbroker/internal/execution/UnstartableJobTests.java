package io.pgbroker.internal.execution;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

import javax.sql.DataSource;

import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class UnstartableJobTests {

	private static final String LARGE = "x".repeat(20_000);

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void jobWhosePayloadIsLostFailsAndTheRestOfItsBatchRuns() {
		TestNode node = this.cluster.node(Handlers.class).with("pgbroker.worker.auto-startup=false").start();
		long lost = node.enqueue(JobRequest.of("batch", LARGE));
		long intact = node.enqueue(JobRequest.of("batch", LARGE));
		node.jdbc().update("UPDATE pgbroker.large_payload SET job_id = -job_id WHERE job_id = ?", lost);
		node.container().start();
		assertThat(node.awaitState(intact, JobState.SUCCEEDED).errors()).isEmpty();
		await().until(() -> this.cluster.database().count("pgbroker.failed") == 1);
		node.jdbc().update("UPDATE pgbroker.large_payload SET job_id = -job_id WHERE job_id < 0");
		assertThat(node.job(lost).errors()).hasSize(2)
			.allSatisfy((error) -> assertThat(error.message()).contains("payload", "missing"));
	}

	@Test
	void transactionThatCannotBeginUsesAttemptsUnlessTheDatabaseIsAway() {
		TestNode node = this.cluster.node(Handlers.class, FailingManager.class).start();
		List<Throwable> outages = List.of(new SQLTransientConnectionException("The pool timed out", "42501"),
				new SQLException("Connection refused", "08001"), new SQLException("Shutting down", "57P01"),
				new SQLException("Too many connections", "53300"), new SQLException("The pool is exhausted"));
		Queue<Throwable> failures = node.bean(FailingManager.class).failures;
		failures.addAll(outages);
		node.jobs()
			.enqueueAll(outages.stream().map((outage) -> TestNode.request("atomic")).toList())
			.forEach((job) -> assertThat(node.awaitState(job.id(), JobState.SUCCEEDED).errors()).isEmpty());
		assertThat(failures).isEmpty();

		for (Throwable fault : List.of(new IllegalStateException("No database for this tenant"),
				new SQLException("Permission denied", "42501"),
				new SQLException("Ran out of memory retrieving query results", "53200", new OutOfMemoryError()))) {
			failures.add(fault);
			Job job = node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
			assertThat(job.errors()).as("errors after %s", fault).hasSize(1);
			assertThat(job.attempt()).isEqualTo(2);
		}
	}

	static class Handlers {

		@JobHandler(value = "batch", batchSize = 2, maxAttempts = 2, backoff = "10ms")
		void batch(List<String> payloads) {
		}

		@JobHandler(value = "atomic", backoff = "10ms")
		@Transactional
		public void atomic(JobContext context) {
		}

	}

	@SuppressWarnings("serial")
	static class FailingManager extends JdbcTransactionManager {

		final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

		FailingManager(DataSource dataSource) {
			super(dataSource);
		}

		@Override
		protected void doBegin(Object transaction, TransactionDefinition definition) {
			Throwable failure = this.failures.poll();
			if (failure != null) {
				throw new CannotCreateTransactionException("Could not open a connection", failure);
			}
			super.doBegin(transaction, definition);
		}

	}

}
