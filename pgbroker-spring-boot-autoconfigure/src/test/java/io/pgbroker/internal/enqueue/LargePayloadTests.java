package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobHandler;
import io.pgbroker.JobQuery;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class LargePayloadTests {

	private static final String LARGE = "x".repeat(50_000);

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	@ParameterizedTest
	@ValueSource(ints = { 1_998, 1_999, 16_382, 16_383, 900_000 })
	void payloadReachesItsHandlerAndItsFailureHandlerAndIsFoundAfterwards(int length) {
		String text = "x".repeat(length);
		TestNode node = this.cluster.node(Handlers.class).start();
		long failing = node.enqueue(JobRequest.of("refuse", text));
		long passing = node.jobs()
			.enqueueAll(List.of(JobRequest.of("keep", text), JobRequest.of("keep", "a")))
			.get(0)
			.id();
		await().until(() -> node.bean(Handlers.class).kept.size() == 3);
		assertThat(node.bean(Handlers.class).kept).containsExactlyInAnyOrder(text, text, "a");
		assertThat(node.awaitState(failing, JobState.FAILED).payload().text()).isEqualTo('"' + text + '"');
		assertThat(node.awaitState(passing, JobState.SUCCEEDED).payload().text()).isEqualTo('"' + text + '"');
	}

	@Test
	void debounceReplacesItWhateverTheSizes() {
		TestNode node = this.cluster.producer();
		for (String text : List.of(LARGE, LARGE + "y", "small", LARGE, "tiny")) {
			long id = node.enqueue(JobRequest.of("keep", text).debounce("k", Duration.ofHours(1), Duration.ofDays(1)));
			assertThat(node.job(id).payload().text()).isEqualTo('"' + text + '"');
		}
		assertThat(this.database.count("pgbroker.job")).isOne();
		assertThat(this.database.count("pgbroker.large_payload")).isZero();
	}

	@Test
	void deletingTheJobErasesIt() {
		TestNode node = this.cluster.producer();
		node.enqueue(JobRequest.of("keep", LARGE));
		assertThat(node.bean(JobAdmin.class).apply(JobAction.DELETE, JobQuery.ALL)).isOne();
		assertThat(this.database.count("pgbroker.large_payload")).isZero();
	}

	@Test
	void itIsPrunedWithItsJobAndNoSooner() {
		TestNode node = this.cluster.worker("pgbroker.retention=1s");
		long waiting = node.enqueue(JobRequest.of("unhandled", LARGE));
		node.enqueue(JobRequest.of("plain", LARGE));
		await().until(() -> this.database.count("pgbroker.large_payload") == 1);
		assertThat(this.database.count("pgbroker.history")).isZero();
		node.jobs().cancel(waiting);
		await().until(() -> {
			assertThat(
					this.database.count("pgbroker.history WHERE id NOT IN (SELECT job_id FROM pgbroker.large_payload)"))
				.isZero();
			return this.database.count("pgbroker.large_payload") == 0;
		});
	}

	static class Handlers {

		final BlockingQueue<String> kept = new LinkedBlockingQueue<>();

		@JobHandler("keep")
		void keep(String text) {
			this.kept.add(text);
		}

		@JobHandler(value = "refuse", maxAttempts = 1, onFailure = "keep")
		void refuse(String text) {
			throw new IllegalStateException("Refused " + text.length());
		}

	}

}
