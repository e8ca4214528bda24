package io.pgbroker.internal.enqueue;

import java.util.List;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@ParameterizedClass
@EnumSource(Setup.class)
class CallerTransactionTests {

	private static final TestCluster cluster = new TestCluster();

	private static TestNode node;

	@Parameter
	Setup setup;

	@BeforeParameterizedClassInvocation
	static void start(Setup setup) {
		node = setup.producer(cluster, Callbacks.class).start();
		assertThat(node.bean(PlatformTransactionManager.class))
			.isInstanceOf(setup.isJpa() ? JpaTransactionManager.class : JdbcTransactionManager.class);
	}

	@AfterParameterizedClassInvocation
	static void stop() throws Exception {
		cluster.close();
	}

	@AfterEach
	void nothingStaysBoundToTheThread() {
		cluster.database().jdbc().execute("DELETE FROM pgbroker.job; DELETE FROM effect");
		assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
	}

	@Test
	void jobCommitsWithTheCallersWrites() {
		node.transactions().executeWithoutResult((status) -> {
			write(node.enqueue("joined"));
			assertThat(stored()).isEmpty();
		});
		assertThat(stored()).containsExactly("joined");
		assertThat(effects()).isOne();
	}

	@Test
	void jobRollsBackWithTheCallersWrites() {
		node.transactions().executeWithoutResult((status) -> {
			write(1);
			status.flush();
			node.enqueue("joined");
			status.setRollbackOnly();
		});
		assertThat(stored()).isEmpty();
		assertThat(effects()).isZero();
	}

	@Test
	void jobCommitsByItselfOutsideATransaction() {
		node.enqueue("alone");
		assertThat(stored()).containsExactly("alone");
	}

	@Test
	void jobFromBeforeCommitJoinsTheTransaction() {
		node.transactions()
			.executeWithoutResult((status) -> callbacks().inListener(TransactionPhase.BEFORE_COMMIT, () -> {
				node.enqueue("last");
				assertThat(stored()).isEmpty();
			}));
		assertThat(stored()).containsExactly("last");
	}

	@Test
	void jobsFromTheCallbacksOfACommitAreStored() {
		node.transactions().executeWithoutResult((status) -> callbacks().enqueueFromEach(node));
		assertThat(stored()).containsExactlyInAnyOrder("afterCommit", "afterCompletion", "listener");
	}

	@Test
	void jobsFromTheCallbacksOfARollbackAreStored() {
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("rolled back");
			Callbacks.afterCompletion(() -> node.enqueue("afterCompletion"));
			callbacks().inListener(TransactionPhase.AFTER_ROLLBACK, () -> node.enqueue("listener"));
			status.setRollbackOnly();
		});
		assertThat(stored()).containsExactlyInAnyOrder("afterCompletion", "listener");
	}

	@Test
	void jobsFromTheCallbacksOfAReadOnlyTransactionAreStored() {
		readOnly().executeWithoutResult((status) -> {
			node.jdbc().execute("SELECT 1");
			callbacks().enqueueFromEach(node);
		});
		assertThat(stored()).containsExactlyInAnyOrder("afterCommit", "afterCompletion", "listener");
	}

	@Test
	void jobsFromATransactionalServiceCalledAfterTheCommitAreStored() {
		node.transactions().executeWithoutResult((status) -> {
			Callbacks.afterCommit(() -> callbacks().inTransactionalMethod(() -> node.enqueue("callback")));
			callbacks().inListener(TransactionPhase.AFTER_COMMIT, () -> {
				callbacks().inTransactionalMethod(() -> node.enqueue("first"));
				node.enqueue("between");
				callbacks().inTransactionalMethod(() -> node.enqueue("second"));
			});
		});
		assertThat(stored()).containsExactly("callback", "first", "between", "second");
	}

	@Test
	void newTransactionAfterTheCommitIsJoined() {
		node.transactions()
			.executeWithoutResult((outer) -> callbacks().inListener(TransactionPhase.AFTER_COMMIT, () -> {
				with(TransactionDefinition.PROPAGATION_REQUIRES_NEW).executeWithoutResult((inner) -> {
					node.enqueue("rolled back");
					inner.setRollbackOnly();
				});
				node.enqueue("kept");
			}));
		assertThat(stored()).containsExactly("kept");
	}

	@Test
	void enqueueAfterTheCommitDoesNotCommitTheCallersStrayWrites() {
		node.transactions().executeWithoutResult((status) -> Callbacks.afterCommit(() -> {
			node.writeEffect(1, "stray");
			// Hibernate has already turned a pool's auto-commit back on.
			long committed = effects();
			node.enqueue("late");
			assertThat(stored()).containsExactly("late");
			assertThat(effects()).isEqualTo(committed);
		}));
	}

	@ParameterizedTest
	@ValueSource(
			ints = { TransactionDefinition.PROPAGATION_REQUIRES_NEW, TransactionDefinition.PROPAGATION_NOT_SUPPORTED })
	void suspendedTransactionIsNeitherJoinedNorCommitted(int propagation) {
		node.transactions().executeWithoutResult((outer) -> {
			node.enqueue("before");
			with(propagation).executeWithoutResult((inner) -> node.enqueue("inner"));
			node.enqueue("after");
			outer.setRollbackOnly();
		});
		assertThat(stored()).containsExactly("inner");
	}

	@Test
	void readOnlyTransactionRefusesChangesAndStaysUsable() {
		long id = node.enqueue("earlier");
		readOnly().executeWithoutResult((status) -> {
			for (Runnable change : List.<Runnable>of(() -> node.enqueue("refused"), () -> node.jobs().cancel(id),
					() -> node.jobs().retry(id))) {
				assertThatExceptionOfType(IllegalTransactionStateException.class).isThrownBy(change::run)
					.withMessageContainingAll("read-only", "Remove readOnly");
			}
			assertThat(node.job(id).state()).isEqualTo(JobState.READY);
		});
		assertThat(stored()).containsExactly("earlier");
	}

	@Test
	void jobGoesWithItsSavepoint() {
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("before");
			// Spring has no nested transactions for Hibernate, so this one is plain SQL.
			node.jdbc().execute("SAVEPOINT attempt");
			node.enqueue("undone");
			node.jdbc().execute("ROLLBACK TO attempt");
			node.enqueue("after");
		});
		assertThat(stored()).containsExactly("before", "after");
	}

	private void write(long jobId) {
		if (this.setup.isJpa()) {
			SharedEntityManagerCreator.createSharedEntityManager(node.bean(EntityManagerFactory.class))
				.persist(new Effect(jobId));
		}
		else {
			node.writeEffect(jobId, "written");
		}
	}

	private static TransactionTemplate with(int propagation) {
		TransactionTemplate transactions = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
		transactions.setPropagationBehavior(propagation);
		return transactions;
	}

	private static TransactionTemplate readOnly() {
		TransactionTemplate transactions = with(TransactionDefinition.PROPAGATION_REQUIRED);
		transactions.setReadOnly(true);
		return transactions;
	}

	private static Callbacks callbacks() {
		return node.bean(Callbacks.class);
	}

	private static List<String> stored() {
		return Stored.types(cluster);
	}

	private static long effects() {
		return cluster.database().count("effect");
	}

	@Entity(name = "effect")
	static class Effect {

		@Id
		long jobId;

		Effect() {
		}

		Effect(long jobId) {
			this.jobId = jobId;
		}

	}

}
