package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobInterceptor;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.util.Assert;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Waits, with an interceptor or advice around the handler.
 */
class AdvisedWorkflowTests {

	private static final Duration MONTH = Duration.ofDays(30);

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void waitOfAnInterceptorAroundABatchFailsEachJobAtOnceWithTheRemedy() {
		TestNode node = this.cluster.node(Batches.class, Sleepy.class).start();
		node.jobs()
			.enqueueAll(Collections.nCopies(3, request("batch")))
			.forEach((job) -> assertThat(node.awaitState(job.id(), JobState.FAILED).errors()).singleElement()
				.satisfies((error) -> assertThat(error.message()).contains("The sleep 'nap'", "Remove batchSize")));
		assertThat(this.cluster.database().count("pgbroker.step")).isZero();
	}

	@Test
	void workflowBehindRetryingAdviceWaitsAndRepeatsNothing() {
		TestNode node = this.cluster.node(Retried.class, Resilience.class).start();
		long id = node.enqueue("work");
		node.awaitState(id, JobState.BLOCKED);
		node.jobs().signal(id, "go", "one");
		node.jobs().signal(id, "go", "two");
		assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
		assertThat(node.jdbc().queryForList("SELECT note FROM effect", String.class))
			.containsExactlyInAnyOrder("before", "one", "two", "child");
	}

	static class Batches {

		@JobHandler(value = "batch", batchSize = 10)
		public void handle(List<Map<String, Object>> payloads) {
		}

	}

	static class Sleepy implements JobInterceptor {

		@Override
		public void intercept(JobContext job, Invocation handler) throws Throwable {
			job.sleep("nap", MONTH);
			handler.proceed();
		}

	}

	@EnableResilientMethods
	static class Resilience {

	}

	static class Retried {

		private final AtomicBoolean hasFailed = new AtomicBoolean();

		@Autowired
		JdbcTemplate jdbc;

		@JobHandler("work")
		@Retryable(delay = 0)
		public void handle(JobContext job) {
			job.transactionalStep("write", () -> write(job, "before"));
			job.sleep("nap", Duration.ofMillis(50));
			for (int i = 0; i < 2; i++) {
				String note = job.awaitSignal("go", String.class, MONTH).orElseThrow();
				job.transactionalStep("write", () -> write(job, note));
			}
			long child = job.spawn("child", request("child"));
			Assert.state(this.hasFailed.getAndSet(true), "Once, for the advice to retry");
			job.join(child, Void.class);
		}

		@JobHandler("child")
		public void child(JobContext job) {
			write(job, "child");
		}

		private void write(JobContext job, String note) {
			this.jdbc.update("INSERT INTO effect VALUES (?, ?)", job.id(), note);
		}

	}

}
