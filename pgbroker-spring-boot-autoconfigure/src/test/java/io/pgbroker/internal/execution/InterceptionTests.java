package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.JobContext;
import io.pgbroker.JobError;
import io.pgbroker.JobInterceptor;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestTracing;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.MDC;

import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

import static org.assertj.core.api.Assertions.assertThat;

class InterceptionTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void traceOfTheEnqueueAndTheJobsMdcAreThereInTheHandler() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, TestTracing.class).start();
		CompletableFuture<List<String>> seen = new CompletableFuture<>();
		node.script((job) -> seen.complete(
				List.of(TestTracing.currentTrace(node), MDC.get("jobId"), MDC.get("jobType"), MDC.get("jobAttempt"))));
		String trace = TestTracing.trace(node, () -> node.enqueue("atomic"));
		assertThat(seen).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(List.of(trace, "1", "atomic", "1"));
	}

	@Test
	void interceptorWrapsTheTransactionAndCannotMakeAJobSucceedThatDidNot() {
		TestNode node = this.cluster.node(ScriptedHandlers.class, Careless.class).start();
		node.script((job) -> {
			node.writeEffect(job.id(), "");
			Assert.state(job.attempt() > 2, "Swallowed");
		});
		assertThat(node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED).errors()).extracting(JobError::message)
			.containsExactly(Careless.class.getName() + " did not proceed", "Swallowed");
		assertThat(this.cluster.database().count("effect")).isOne();
	}

	static class Careless implements JobInterceptor {

		@Override
		public void intercept(JobContext job, Invocation handler) throws Throwable {
			assertThat(TransactionSynchronizationManager.isActualTransactionActive()).isFalse();
			try {
				if (job.attempt() > 1) {
					handler.proceed();
				}
			}
			catch (IllegalStateException ex) {
				// As a careless one would.
			}
		}

	}

}
