package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

import io.pgbroker.InvalidJobException;
import io.pgbroker.JobKey;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

/**
 * The bad jobs that only Java can express. {@link EnqueueValidationTests} has the rest.
 */
class RefusedJobTests {

	@AutoClose
	private static final TestCluster cluster = new TestCluster();

	private static TestNode node;

	@BeforeAll
	static void start() {
		node = cluster.producer();
	}

	@BeforeEach
	void forgetJobs() {
		node.jdbc().execute("DELETE FROM pgbroker.job");
	}

	static Stream<Arguments> badJobs() {
		JobRequest mail = TestNode.request("mail");
		List<Object> cycle = new ArrayList<>();
		cycle.add(cycle);
		return Stream.of(bad(null, "must not be null"), bad(new Untyped(), "Untyped has no type name. Annotate it"),
				bad(List.of(new Untyped()), "Use enqueueAll"), bad(TestNode.request("a\0b"), "control characters"),
				bad(TestNode.request("a\uD83D"), "broken surrogates"),
				bad(mail.key("a\0"), "key of job type 'mail' contains NUL"),
				bad(mail.header("h", "\uDE00"), "header 'h' of job type 'mail' contains NUL or a broken surrogate"),
				bad(mail.delay(Duration.ofSeconds(Long.MAX_VALUE)), "delay of job type 'mail'"),
				bad(mail.runAt(Instant.MAX), "runAt of job type 'mail' is +1000000000"),
				bad(mail.runAt(Instant.MIN), "outside the years 1 to 9999"),
				bad(JobRequest.of("mail", new Unreadable()), "Unreadable, cannot be serialised: no body"),
				bad(JobRequest.of("mail", cycle), "ArrayList, cannot be serialised"),
				bad(JobRequest.of("mail", new TwoKeys(1, 2)), "TwoKeys has @JobKey on"),
				bad(JobRequest.of("mail", new BrokenKey(null)), "BrokenKey.key cannot be read"));
	}

	private static Arguments bad(Object job, String cause) {
		return argumentSet(cause, job, cause);
	}

	@ParameterizedTest(name = "{argumentSetName}")
	@MethodSource("badJobs")
	void badJobIsRefusedWithItsCauseAndTheTransactionGoesOn(Object job, String cause) {
		node.transactions().executeWithoutResult((status) -> {
			node.enqueue("before");
			assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> node.jobs().enqueue(job))
				.withMessageContaining(cause);
			node.enqueue("after");
		});
		assertThat(Stored.types(cluster)).containsExactly("before", "after");
	}

	@Test
	void oneBadJobRefusesItsWholeBatchAndIsNamedByIndex() {
		List<Object> jobs = new ArrayList<>(Collections.nCopies(5_001, TestNode.request("good")));
		jobs.add(new Untyped());
		node.transactions()
			.executeWithoutResult((status) -> assertThatExceptionOfType(InvalidJobException.class)
				.isThrownBy(() -> node.jobs().enqueueAll(jobs))
				.withMessageContainingAll("index 5001", "has no type name"));
		assertThat(Stored.types(cluster)).isEmpty();
	}

	@Test
	void payloadLimitIsConfigurableAndCountsBytes() {
		TestNode strict = cluster.producer("pgbroker.max-payload-size=10B");
		strict.enqueue(JobRequest.of("mail", "éééé"));
		assertThatExceptionOfType(InvalidJobException.class)
			.isThrownBy(() -> strict.enqueue(JobRequest.of("mail", "ééééé")))
			.withMessageContaining("has at least 12 bytes; the limit is 10");
	}

	record Untyped() {
	}

	record TwoKeys(@JobKey int one, @JobKey int other) {
	}

	record BrokenKey(String name) {

		@JobKey
		String key() {
			return this.name.strip();
		}

	}

	static class Unreadable {

		public String getBody() {
			throw new IllegalStateException("no body");
		}

	}

}
