package io.pgbroker.internal.execution;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

/**
 * A handler's other advice stays outside the transaction that completes its job.
 */
class AdvisedHandlerTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@ValueSource(classes = { Required.class, RequiresNew.class, Nested.class, Mandatory.class, Prototype.class })
	void retriedMethodWritesOnce(Class<?> handler) {
		TestNode node = this.cluster.node(handler, Resilience.class).start();
		for (String failure : List.of("checked", "unchecked")) {
			long id = node.enqueue(TestNode.request("work").key(failure));
			assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
			assertThat(effects(id)).containsExactly("call 2");
		}
	}

	@Test
	void springsOwnCallOfTheSameMethodIsUnchanged() {
		TestNode node = this.cluster.node(Checked.class).start();
		assertThatExceptionOfType(IOException.class).isThrownBy(() -> node.bean(Checked.class).handle());
		assertThat(effects(0)).as("committed, as Spring does on a checked exception").containsExactly("direct");
	}

	@Test
	void aspectRunsOutsideTheTransactionAndCannotRepeatWhatHasCommitted() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, Surrounding.class).start();
		List<Boolean> inTransaction = new CopyOnWriteArrayList<>();
		node.script((job) -> node.writeEffect(job.id(), "once")).bean(Surrounding.class).advice = (call) -> {
			inTransaction.add(TransactionSynchronizationManager.isActualTransactionActive());
			call.proceed();
			call.proceed();
			inTransaction.add(TransactionSynchronizationManager.isActualTransactionActive());
		};
		long id = node.enqueue("atomic");
		await().until(() -> inTransaction.size() == 2);
		assertThat(inTransaction).containsOnly(false);
		assertThat(node.job(id).state()).isEqualTo(JobState.SUCCEEDED);
		assertThat(effects(id)).containsExactly("once");
	}

	@Test
	void fallbackMayAnswerForTheHandlerButCannotHideALostCommit() {
		this.cluster.database().jdbc().execute("ALTER TABLE effect ADD UNIQUE (job_id) DEFERRABLE INITIALLY DEFERRED");
		TestNode node = this.cluster.node(ScriptedHandlers.class, Surrounding.class)
			.with("pgbroker.handlers.atomic.max-attempts=1")
			.start();
		node.bean(Surrounding.class).advice = (call) -> assertThatThrownBy(call::proceed).isNotNull();
		node.script((job) -> {
			node.writeEffect(job.id(), "rolled back");
			throw new IOException();
		});
		assertThat(effects(node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED).id())).isEmpty();

		node.script((job) -> List.of("one", "two").forEach((note) -> node.writeEffect(job.id(), note)));
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.FAILED).errors().get(0).stackTrace())
			.contains("duplicate key");
	}

	@Test
	void transactionThatAnAspectBeginsCompletesTheJob() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, Surrounding.class).start();
		node.script((job) -> node.writeEffect(job.id(), "inner")).bean(Surrounding.class).advice = (call) -> {
			PlatformTransactionManager manager = node.bean(PlatformTransactionManager.class);
			TransactionStatus status = manager.getTransaction(null);
			call.proceed();
			manager.commit(status);
		};
		long id = node.enqueue("atomic");
		assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
		assertThat(effects(id)).containsExactly("inner");
	}

	@Test
	void adviceThatMovesTheCallToAnotherThreadFailsTheJobBeforeItWrites() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, Surrounding.class)
			.with("pgbroker.handlers.atomic.max-attempts=1")
			.start();
		node.script((job) -> node.writeEffect(job.id(), "apart")).bean(Surrounding.class).advice = (call) -> {
			FutureTask<Object> task = new FutureTask<>(() -> assertDoesNotThrow(() -> call.proceed()));
			new Thread(task).start();
			task.get();
		};
		Job job = node.awaitState(node.enqueue("atomic"), JobState.FAILED);
		assertThat(job.errors().get(0).stackTrace()).contains("ScriptedHandlers.atomic was moved to another thread");
		assertThat(effects(job.id())).isEmpty();
	}

	@Test
	void cachedAnswerCompletesTheJobWithItsResult() throws Exception {
		TestNode node = this.cluster.node(Cached.class).start();
		for (int i = 0; i < 2; i++) {
			assertThat(node.jobs()
				.await(node.enqueue(JobRequest.of("quote", "piano")), String.class, Duration.ofSeconds(30)))
				.contains("call 1");
		}
	}

	@Test
	void methodThatIsRetriedInPlaceSkipsItsFinishedSteps() {
		TestNode node = this.cluster.node(RetriedSteps.class, Resilience.class).start();
		long id = node.enqueue("work");
		assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
		assertThat(effects(id)).containsExactly("page 0", "page 1");
	}

	private List<String> effects(long id) {
		return this.cluster.database()
			.jdbc()
			.queryForList("SELECT note FROM effect WHERE job_id = ? ORDER BY note", String.class, id);
	}

	@EnableResilientMethods
	static class Resilience {

	}

	@Aspect
	@Order(0)
	static class Surrounding {

		volatile ThrowingConsumer<ProceedingJoinPoint> advice;

		@Around("execution(* io.pgbroker.fixture.ScriptedHandlers.atomic(..))")
		void surround(ProceedingJoinPoint call) throws Throwable {
			this.advice.accept(call);
		}

	}

	@Retryable(delay = 0)
	static class FailsOnce {

		private final Map<Long, Integer> calls = new ConcurrentHashMap<>();

		@Autowired
		JdbcTemplate jdbc;

		boolean isFirstCall(JobContext job) {
			return this.calls.merge(job.id(), 1, Integer::sum) == 1;
		}

		void write(JobContext job) throws IOException {
			boolean first = isFirstCall(job);
			this.jdbc.update("INSERT INTO effect VALUES (?, ?)", job.id(), first ? "call 1" : "call 2");
			if (first && job.key().equals("checked")) {
				throw new IOException();
			}
			Assert.state(!first, "first call");
		}

	}

	static class Required extends FailsOnce {

		@JobHandler("work")
		@Transactional
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	@Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
	static class Prototype extends Required {

	}

	static class RequiresNew extends FailsOnce {

		@JobHandler("work")
		@Transactional(propagation = Propagation.REQUIRES_NEW)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Nested extends FailsOnce {

		@JobHandler("work")
		@Transactional(propagation = Propagation.NESTED)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class Mandatory extends FailsOnce {

		@JobHandler("work")
		@Transactional(propagation = Propagation.MANDATORY)
		public void handle(JobContext job) throws IOException {
			write(job);
		}

	}

	static class RetriedSteps extends FailsOnce {

		@JobHandler("work")
		public void handle(JobContext job) {
			for (String note : List.of("page 0", "page 1")) {
				job.step("page", () -> this.jdbc.update("INSERT INTO effect VALUES (?, ?)", job.id(), note));
				Assert.state(!isFirstCall(job), "first call");
			}
		}

	}

	static class Checked {

		@Autowired
		JdbcTemplate jdbc;

		@JobHandler("work")
		@Transactional
		public void handle() throws IOException {
			this.jdbc.update("INSERT INTO effect VALUES (0, 'direct')");
			throw new IOException();
		}

	}

	@EnableCaching(order = 0)
	@Import(ConcurrentMapCacheManager.class)
	static class Cached {

		private final AtomicInteger calls = new AtomicInteger();

		@JobHandler("quote")
		@Cacheable("quotes")
		@Transactional
		public String quote(String product) {
			return "call " + this.calls.incrementAndGet();
		}

	}

}
