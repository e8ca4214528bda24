package io.pgbroker.internal.execution;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Collections;
import java.util.List;

import javax.sql.DataSource;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobError;
import io.pgbroker.JobHandler;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class TransactionalHandlerTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@ValueSource(classes = { OnMethod.class, OnClass.class, OnInterface.class, MetaAnnotated.class, Jakarta.class,
			RequiresNew.class, Nested.class, Mandatory.class, Serializable.class })
	void writesFollowUpsAndCompletionCommitTogetherHoweverTheTransactionIsDeclared(Class<?> handler) {
		this.cluster.database().keepCompletions();
		TestNode node = this.cluster.node(handler).with("pgbroker.handlers.work.backoff=0").start();
		long id = node.enqueue("work");
		Job job = node.awaitState(id, JobState.SUCCEEDED);
		assertThat(job.errors()).extracting(JobError::type).containsExactly("java.io.IOException");
		assertThat(effects()).containsExactly("attempt 2");
		assertThat(this.cluster.database().count("pgbroker.job WHERE type = 'follow-up'")).isOne();
		// The transaction ids of a savepoint's rows are their own.
		if (handler != Nested.class) {
			assertThat(this.cluster.database().count("effect e, completion c WHERE e.xmin = c.xmin")).isOne();
		}
	}

	@Test
	void declaredIsolationLevelApplies() {
		TestNode node = this.cluster.node(Serializable.class).with("pgbroker.handlers.work.backoff=0").start();
		node.awaitState(node.enqueue("work"), JobState.SUCCEEDED);
		assertThat(node.bean(Serializable.class).isolation()).isEqualTo("serializable");
	}

	@Test
	void rollbackOnlyFailsTheAttempt() {
		TestNode node = this.cluster.worker("pgbroker.handlers.atomic.max-attempts=1");
		node.script((job) -> {
			node.writeEffect(job.id(), "lost");
			TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
		});
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).errors().get(0).type())
			.endsWith("UnexpectedRollbackException");
		assertThat(effects()).isEmpty();
	}

	@Test
	void failureAtCommitIsRecorded() {
		this.cluster.database().jdbc().execute("ALTER TABLE effect ADD UNIQUE (job_id) DEFERRABLE INITIALLY DEFERRED");
		TestNode node = this.cluster.worker("pgbroker.handlers.atomic.max-attempts=1");
		node.script((job) -> {
			node.writeEffect(job.id(), "one");
			node.writeEffect(job.id(), "two");
		});
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).errors().get(0).stackTrace())
			.contains("duplicate key");
		assertThat(effects()).isEmpty();
	}

	@Test
	void sqlErrorThatACommitCallbackSwallowsFailsTheAttempt() {
		TestNode node = this.cluster.worker("pgbroker.handlers.atomic.max-attempts=1");
		node.script(
				(job) -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

					@Override
					public void beforeCommit(boolean readOnly) {
						assertThatExceptionOfType(RuntimeException.class)
							.isThrownBy(() -> node.jdbc().execute("SELECT 1 / 0"));
					}

				}));
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).attempt()).isOne();
	}

	@Test
	void handlerThatCancelsItsOwnJobAndSoRollsThatBackDoesNotRunForEver() {
		TestNode node = this.cluster.worker("pgbroker.handlers.atomic.max-attempts=2");
		node.script((job) -> node.jobs().cancel(job.id()));
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).attempt()).isEqualTo(2);
	}

	@Test
	void failureAfterCommitLeavesTheJobSucceeded() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			node.writeEffect(job.id(), "kept");
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCommit() {
					throw new IllegalStateException();
				}

			});
		});
		long id = node.enqueue("atomic");
		node.awaitState(id, JobState.SUCCEEDED);
		node.container().stop();
		assertThat(node.job(id).errors()).isEmpty();
		assertThat(effects()).containsExactly("kept");
	}

	@Test
	void writesRollBackIfTheJobHasPassedToAnotherWorker() {
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			node.writeEffect(job.id(), "stale");
			this.cluster.database().jdbc().update("UPDATE pgbroker.job SET token = token + 1");
			this.cluster.database().jdbc().update("INSERT INTO effect VALUES (0, 'ran')");
		});
		long id = node.enqueue("atomic");
		await().until(() -> effects().contains("ran"));
		node.close();
		assertThat(effects()).containsExactly("ran");
		assertThat(this.cluster.database().count("pgbroker.job WHERE id = ? AND attempt = 0", id)).isOne();
	}

	@Test
	void handlerCanOpenTheCompletingTransactionAtItsEnd() {
		this.cluster.database().keepCompletions();
		TestNode node = this.cluster.worker();
		node.script((job) -> {
			assertThat(TransactionSynchronizationManager.isActualTransactionActive()).isFalse();
			job.completeInTransaction(() -> {
				node.writeEffect(job.id(), "attempt " + job.attempt());
				assertThat(job.attempt()).isEqualTo(2);
			});
			throw new IllegalStateException("too late to matter");
		});
		assertThat(node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED).attempt()).isEqualTo(2);
		assertThat(effects()).containsExactly("attempt 2");
		assertThat(this.cluster.database().count("effect e, completion c WHERE e.xmin = c.xmin")).isOne();
	}

	@Test
	void completingTransactionCannotBeOpenedInsideAnother() {
		TestNode node = this.cluster.worker("pgbroker.handlers.atomic.max-attempts=1")
			.script((job) -> job.completeInTransaction(() -> {
			}));
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).errors().get(0).message())
			.contains("remove @Transactional");
	}

	@Test
	void readOnlyHandlerCompletesAfterItsTransaction() {
		TestNode node = this.cluster.node(ReadOnly.class).start();
		assertThat(node.awaitState(node.enqueue("work"), JobState.SUCCEEDED).errors()).isEmpty();
	}

	@Test
	void transactionOnAnotherDataSourceIsRefusedUnlessTheHandlerOptsOut() {
		assertThatExceptionOfType(InvalidSetupException.class)
			.isThrownBy(() -> this.cluster.node(Elsewhere.class, TwoManagers.class).start())
			.withMessageContainingAll("Elsewhere.handle", "atomic = false");
		TestNode node = this.cluster.node(Elsewhere.class, TwoManagers.class)
			.with("pgbroker.handlers.work.atomic=false")
			.start();
		node.awaitState(node.enqueue("work"), JobState.SUCCEEDED);
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void transactionalHandlersTakeHalfOfThePoolAndLeaveOtherJobsRunning(boolean atomic) {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster
			.worker("spring.datasource.hikari.maximum-pool-size=6", "pgbroker.handlers.atomic.atomic=" + atomic)
			.script((job) -> {
				if (job.type().equals("atomic")) {
					gate.pass();
				}
			});
		node.jobs().enqueueAll(Collections.nCopies(8, TestNode.request("atomic")));
		gate.awaitArrivals(3);
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(gate.arrivals()).isEqualTo(3);
		assertThat(this.cluster.database().count("pgbroker.ready")).as("left for other nodes").isEqualTo(5);
		gate.open();
		gate.awaitArrivals(8);
	}

	@Test
	void configuredConcurrencyLiftsThatLimit() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster
			.worker("spring.datasource.hikari.maximum-pool-size=6", "pgbroker.queues.default.concurrency=5")
			.script((job) -> gate.pass());
		node.jobs().enqueueAll(Collections.nCopies(8, TestNode.request("atomic")));
		gate.awaitArrivals(5);
		assertThat(this.cluster.database().count("pgbroker.ready")).isEqualTo(3);
		gate.open();
	}

	private List<String> effects() {
		return this.cluster.database().jdbc().queryForList("SELECT note FROM effect", String.class);
	}

	/**
	 * Writes, enqueues, and on the first attempt throws what Spring would commit on.
	 */
	static class Writer {

		@Autowired
		JdbcTemplate jdbc;

		@Autowired
		JobTemplate jobs;

		void write(JobContext job) throws IOException {
			this.jdbc.update("INSERT INTO effect VALUES (?, ?)", job.id(), "attempt " + job.attempt());
			this.jobs.enqueue(TestNode.request("follow-up"));
			if (job.attempt() == 1) {
				throw new IOException();
			}
		}

	}

	static class OnMethod extends Writer {

		@JobHandler("work")
		@Transactional
		void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	@Transactional
	static class OnClass extends Writer {

		@JobHandler("work")
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	interface Declaring {

		@JobHandler("work")
		@Transactional
		void handle(JobContext job) throws IOException;

	}

	static class OnInterface extends Writer implements Declaring {

		@Override
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	@Retention(RetentionPolicy.RUNTIME)
	@Transactional
	@JobHandler("work")
	@interface Work {

	}

	static class MetaAnnotated extends Writer {

		@Work
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Jakarta extends Writer {

		@JobHandler("work")
		@jakarta.transaction.Transactional
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class RequiresNew extends Writer {

		@JobHandler("work")
		@Transactional(propagation = Propagation.REQUIRES_NEW)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Nested extends Writer {

		@JobHandler("work")
		@Transactional(propagation = Propagation.NESTED)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Mandatory extends Writer {

		@JobHandler("work")
		@Transactional(propagation = Propagation.MANDATORY)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Serializable extends Writer {

		private volatile String isolation;

		@JobHandler("work")
		@Transactional(isolation = Isolation.SERIALIZABLE)
		public void handle(JobContext job) throws IOException {
			this.isolation = this.jdbc.queryForObject("SHOW transaction_isolation", String.class);
			write(job);
		}

		String isolation() {
			return this.isolation;
		}

	}

	@Transactional(readOnly = true)
	static class ReadOnly {

		@JobHandler("work")
		public void handle() {
			assertThat(TransactionSynchronizationManager.isCurrentTransactionReadOnly()).isTrue();
		}

	}

	static class Elsewhere {

		@JobHandler("work")
		@Transactional("elsewhere")
		public void handle() {
		}

	}

	static class TwoManagers {

		@Bean
		@Primary
		JdbcTransactionManager transactionManager(DataSource dataSource) {
			return new JdbcTransactionManager(dataSource);
		}

		@Bean
		JdbcTransactionManager elsewhere(@Value("${spring.datasource.url}") String url) {
			return new JdbcTransactionManager(new DriverManagerDataSource(url));
		}

	}

}
