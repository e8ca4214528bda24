package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;

import javax.sql.DataSource;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class TransactionEdgeTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@AfterEach
	void nothingStaysBoundToTheThread() {
		assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
	}

	@ParameterizedTest
	@EnumSource(Setup.class)
	void oneConnectionIsEnoughForATransactionAndItsCallbacks(Setup setup) {
		TestNode node = setup.producer(this.cluster, Callbacks.class)
			.with("spring.datasource.hikari.maximum-pool-size=1")
			.start();
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("joined");
			node.bean(Callbacks.class).enqueueFromEach(node);
		});
		node.enqueue("alone");
		assertThat(stored()).containsExactlyInAnyOrder("joined", "afterCommit", "afterCompletion", "listener", "alone");
	}

	@Test
	void oneConnectionIsEnoughWhereSpringHoldsItWithoutATransaction() {
		TestNode node = Setup.JDBC.producer(this.cluster).with("spring.datasource.hikari.maximum-pool-size=1").start();
		TransactionTemplate supports = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
		supports.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);
		supports.executeWithoutResult((status) -> {
			node.jdbc().execute("SELECT 1");
			assertThat(node.job(node.enqueue("alone")).state()).isEqualTo(JobState.READY);
			assertThat(stored()).containsExactly("alone");
		});
	}

	@ParameterizedTest
	@EnumSource(names = { "JDBC", "JDBC_WITHOUT_AUTO_COMMIT" })
	void managerThatIsNotABeanIsJoinedAndItsCallbacksStoreTheirJobs(Setup setup) {
		TestNode node = setup.producer(this.cluster, Callbacks.class).start();
		TransactionTemplate transactions = new TransactionTemplate(
				new JdbcTransactionManager(node.bean(DataSource.class)));
		transactions.executeWithoutResult((status) -> {
			node.enqueue("rolled back");
			status.setRollbackOnly();
		});
		transactions.executeWithoutResult((status) -> node.bean(Callbacks.class).enqueueFromEach(node));
		transactions.executeWithoutResult((status) -> {
			node.enqueue("joined");
			Callbacks.afterCommit(() -> node.enqueue("after joined"));
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCompletion(int outcome) {
					transactions.executeWithoutResult((finished) -> node.enqueue("joined too late"));
				}

			});
		});
		assertThat(stored()).containsExactlyInAnyOrder("afterCommit", "afterCompletion", "listener", "joined",
				"after joined", "joined too late");
	}

	@Test
	void jobGoesWithItsNestedTransaction() {
		TestNode node = this.cluster.producer();
		TransactionTemplate nested = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
		nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
		node.transactions().executeWithoutResult((outer) -> {
			nested.executeWithoutResult((inner) -> node.enqueue("kept"));
			nested.executeWithoutResult((inner) -> {
				node.enqueue("undone");
				inner.setRollbackOnly();
			});
			node.enqueue("after");
			assertThat(stored()).isEmpty();
		});
		assertThat(stored()).containsExactly("kept", "after");
	}

	@Test
	void commitThatFailsLeavesNoJobAndTheThreadClean() {
		this.cluster.database().jdbc().execute("ALTER TABLE effect ADD UNIQUE (job_id) INITIALLY DEFERRED");
		TestNode node = this.cluster.producer();
		assertThatExceptionOfType(DataAccessException.class)
			.isThrownBy(() -> node.transactions().executeWithoutResult((status) -> {
				node.enqueue("rolled back");
				node.writeEffect(1, "one");
				node.writeEffect(1, "twin");
			}));
		node.enqueue("next");
		assertThat(stored()).containsExactly("next");
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void ownTransactionsAreReadCommittedWhereTheDefaultIsSerializable(boolean autoCommit) {
		TestDatabase database = this.cluster.database();
		database.jdbc()
			.execute("ALTER DATABASE " + database.name() + " SET default_transaction_isolation = serializable");
		database.jdbc()
			.execute(
					"""
							CREATE FUNCTION note_isolation() RETURNS trigger LANGUAGE plpgsql AS $$
							BEGIN
							    INSERT INTO public.effect VALUES (NEW.id, TG_OP || ' ' || current_setting('transaction_isolation'));
							    RETURN NEW;
							END $$;
							CREATE TRIGGER note AFTER INSERT OR DELETE ON pgbroker.job FOR EACH ROW EXECUTE FUNCTION note_isolation()""");
		TestNode node = this.cluster.worker("spring.datasource.hikari.auto-commit=" + autoCommit);
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(database.jdbc().queryForList("SELECT note FROM effect", String.class))
			.containsExactly("INSERT read committed", "DELETE read committed");
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("unhandled");
			assertThat(node.jdbc().queryForObject("SHOW transaction_isolation", String.class))
				.isEqualTo("serializable");
		});
	}

	@Test
	void delayGivenLateInATransactionCountsFromTheCall() {
		TestNode node = this.cluster.producer();
		node.transactions().executeWithoutResult((status) -> {
			await().until(() -> node.jdbc()
				.queryForObject("SELECT clock_timestamp() > now() + interval '50 ms'", Boolean.class));
			Instant call = node.jdbc().queryForObject("SELECT clock_timestamp()", OffsetDateTime.class).toInstant();
			long id = node.enqueue(TestNode.request("late").delay(Duration.ofHours(1)));
			assertThat(node.job(id).runAt()).isAfterOrEqualTo(call.plus(Duration.ofHours(1)));
		});
	}

	@Test
	void databaseClockDecidesWhenTheNodesDisagrees() {
		this.cluster.database().jdbc().execute("""
				CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz
				LANGUAGE sql AS $$ SELECT clock_timestamp() - interval '1 day' $$""");
		TestNode node = this.cluster.worker("pgbroker.migration.mode=none", "pgbroker.worker.poll-interval=1h");
		long future = node.enqueue(TestNode.request("plain").runAt(Instant.now().minus(Duration.ofHours(1))));
		Job delayed = node.awaitState(node.enqueue(TestNode.request("plain").delay(Duration.ofMillis(100))),
				JobState.SUCCEEDED);
		assertThat(delayed.finishedAt()).isAfterOrEqualTo(delayed.enqueuedAt().plusMillis(100));
		assertThat(node.job(future).state()).isEqualTo(JobState.SCHEDULED);
	}

	@Test
	void workersAreWokenByTheCommitAndByItsCallbacks() {
		TestNode worker = this.cluster.worker("pgbroker.worker.poll-interval=1h");
		worker.awaitState(worker.enqueue("plain"), JobState.SUCCEEDED);
		TestNode producer = this.cluster.producer();
		List<Long> ids = new ArrayList<>();
		producer.transactions().executeWithoutResult((status) -> {
			ids.add(producer.enqueue("plain"));
			Callbacks.afterCompletion(() -> ids.add(producer.enqueue("other")));
		});
		assertThat(ids).hasSize(2).allSatisfy((id) -> worker.awaitState(id, JobState.SUCCEEDED));
	}

	private List<String> stored() {
		return Stored.types(this.cluster);
	}

}
