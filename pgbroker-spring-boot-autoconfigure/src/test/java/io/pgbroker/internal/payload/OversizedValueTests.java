package io.pgbroker.internal.payload;

import java.util.AbstractList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import io.pgbroker.InvalidJobException;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class OversizedValueTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void payloadResultAndStepValueAreRefusedWhileTheyAreBeingWritten() {
		TestNode node = this.cluster.node(Handlers.class).with("pgbroker.max-payload-size=100KB").start();
		Handlers handlers = node.bean(Handlers.class);
		assertThatExceptionOfType(InvalidJobException.class)
			.isThrownBy(() -> node.enqueue(JobRequest.of("report", handlers.report)))
			.withMessageContaining("the limit is 102400");
		assertThat(handlers.kilobytesRead.getAndSet(0)).isBetween(100, 200);
		for (String type : List.of("result", "step")) {
			assertThat(node.awaitState(node.enqueue(type), JobState.FAILED).errors()).singleElement()
				.satisfies((error) -> assertThat(error.message()).contains("the limit is 102400"));
			assertThat(handlers.kilobytesRead.getAndSet(0)).as(type).isBetween(100, 200);
		}
	}

	@Test
	void payloadOfExactlyTheLimitIsTaken() {
		TestNode node = this.cluster.producer("pgbroker.max-payload-size=20000B");
		String text = "x".repeat(19_998);
		assertThat(node.job(node.enqueue(JobRequest.of("text", text))).payload().text()).isEqualTo('"' + text + '"');
		assertThatExceptionOfType(InvalidJobException.class)
			.isThrownBy(() -> node.enqueue(JobRequest.of("text", text + "x")));
	}

	record Report(List<String> lines) {
	}

	static class Handlers {

		final AtomicInteger kilobytesRead = new AtomicInteger();

		/**
		 * Ten megabytes, which are made as they are read.
		 */
		final Report report = new Report(new AbstractList<>() {

			@Override
			public String get(int index) {
				Handlers.this.kilobytesRead.incrementAndGet();
				return "x".repeat(1_000);
			}

			@Override
			public int size() {
				return 10_000;
			}

		});

		@JobHandler("result")
		Report result(JobContext context) {
			return this.report;
		}

		@JobHandler("step")
		void step(JobContext context) {
			context.step("report", Report.class, () -> this.report);
		}

	}

}
