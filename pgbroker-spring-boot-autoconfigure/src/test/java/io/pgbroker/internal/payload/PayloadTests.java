package io.pgbroker.internal.payload;

import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.PayloadCodec;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.payload.Inbox.Account;
import io.pgbroker.internal.payload.Inbox.Circle;
import io.pgbroker.internal.payload.Inbox.Invoice;
import io.pgbroker.internal.payload.Inbox.Page;
import io.pgbroker.internal.payload.Inbox.Square;
import io.pgbroker.internal.payload.Inbox.Times;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

class PayloadTests {

	private static final Invoice INVOICE = new Invoice("Zoë", Long.MAX_VALUE, new BigDecimal("10.50"));

	@AutoClose
	private static final TestCluster shared = new TestCluster();

	private static TestNode node;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@BeforeAll
	static void start() {
		node = shared.node(Inbox.class).start();
	}

	static Stream<Arguments> payloads() {
		return Stream.of(argumentSet("record", "invoice", INVOICE),
				argumentSet("nulls", "invoice", new Invoice(null, 0, null)),
				argumentSet("long decimal", "invoice",
						new Invoice("", 1, new BigDecimal("12345678901234567890.12345678901234567890"))),
				argumentSet("decimal with an exponent", "invoice", new Invoice("", 1, new BigDecimal("1E+30"))),
				argumentSet("generic collections", "invoices", Map.of("due", List.of(INVOICE), "paid", List.of())),
				argumentSet("polymorphic value", "shape", new Circle(1)),
				argumentSet("polymorphic list", "shapes", Arrays.asList(new Circle(1), null, new Square(2))),
				argumentSet("polymorphic map with number keys", "shapes.by-id", Map.of(7L, Set.of(new Square(2)))),
				argumentSet("polymorphic values in a generic record", "shapes.page",
						new Page<>(new Circle(1), List.of(new Square(2)))),
				argumentSet("NUL", "text", "a\0b"),
				argumentSet("odd Unicode", "text", "😀 e\u0301 \u2028 \uFEFF \uFFFF \\u0000 \" '"),
				argumentSet("broken surrogates", "text", "\uD83D, \uDE00\uD83D, \uD83D"),
				argumentSet("over 16 kB", "text", "é".repeat(10_000)),
				argumentSet("at the limit", "text", "x".repeat((1 << 20) - 2)),
				argumentSet("times with offsets and zones", "times",
						new Times(Instant.parse("2030-01-02T03:04:05.123456789Z"),
								OffsetDateTime.parse("2030-01-02T03:04:05+05:45"),
								ZonedDateTime.parse("2030-10-27T02:30+01:00[Europe/Zurich]"),
								LocalDateTime.parse("2030-03-31T02:30"), Duration.ofNanos(-1))));
	}

	@ParameterizedTest(name = "{argumentSetName}")
	@MethodSource("payloads")
	void payloadComesBackAsItWentIn(String type, Object payload) {
		assertThat(Inbox.deliver(node, type, payload)).isEqualTo(payload);
	}

	@Test
	void beanComesBackAsItWentIn() {
		Account account = new Account();
		account.setOwners(List.of("one", "other"));
		assertThat(Inbox.deliver(node, "bean", account)).usingRecursiveComparison().isEqualTo(account);
	}

	@Test
	void applicationsJacksonSettingsApplyAndItsMapperIsUnchanged() {
		TestNode snake = this.cluster.node(Inbox.class)
			.with("spring.jackson.property-naming-strategy=SNAKE_CASE",
					"spring.jackson.serialization.indent-output=true")
			.start();
		assertThat(Inbox.deliver(snake, "invoice", INVOICE)).isEqualTo(INVOICE);
		assertThat(snake.job(snake.enqueue(JobRequest.of("invoice", INVOICE))).payload().text())
			.startsWith("{\"customer_name\":\"Zoë\",");
		assertThat(snake.bean(JsonMapper.class).writeValueAsString(INVOICE)).contains("\n");
	}

	@Test
	void addedOrRemovedFieldsAreToleratedEvenByAStrictApplication() {
		TestNode strict = this.cluster.node(Inbox.class)
			.with("spring.jackson.deserialization.fail-on-unknown-properties=true",
					"spring.jackson.deserialization.fail-on-missing-creator-properties=true")
			.start();
		assertThat(Inbox.deliver(strict, "invoice", Map.of("customerName", "old")))
			.isEqualTo(new Invoice("old", 0, null));
		assertThat(Inbox.deliver(strict, "invoice",
				Map.of("customerName", "old", "number", 1, "total", 1, "removed", true)))
			.isEqualTo(new Invoice("old", 1, BigDecimal.ONE));
	}

	@Test
	@ExtendWith(OutputCaptureExtension.class)
	void undecodablePayloadFailsAloneKeepsItsBytesAndIsNotLogged(CapturedOutput output) {
		TestNode verbose = this.cluster.node(Inbox.class)
			.with("logging.level.io.pgbroker=trace", "pgbroker.handlers.invoice.max-attempts=1")
			.start();
		try {
			List<EnqueuedJob> jobs = verbose.jobs()
				.enqueueAll(Stream.of(INVOICE, Map.of("number", "confidential"), INVOICE)
					.map((payload) -> JobRequest.of("invoice", payload))
					.toList());
			Job failed = verbose.awaitState(jobs.get(1).id(), JobState.FAILED);
			verbose.awaitState(jobs.get(0).id(), JobState.SUCCEEDED);
			verbose.awaitState(jobs.get(2).id(), JobState.SUCCEEDED);
			assertThat(failed.attempt()).isOne();
			assertThat(failed.payload().text()).isEqualTo("{\"number\":\"confidential\"}");
			assertThat(output).contains("cannot be decoded").doesNotContain("confidential");
		}
		finally {
			verbose.bean(LoggingSystem.class).setLogLevel("io.pgbroker", null);
		}
	}

	@Test
	void codecBeanReplacesJackson() {
		TestNode custom = this.cluster.node(Inbox.class, Utf16Codec.class).start();
		assertThat(Inbox.deliver(custom, "text", "not JSON")).isEqualTo("not JSON");
		assertThat(Inbox.deliver(custom, "text", "")).isEqualTo("");
		assertThat(custom.job(custom.enqueue(JobRequest.of("text", "a"))).payload().bytes()).containsExactly(0, 'a');
	}

	static class Utf16Codec implements PayloadCodec {

		@Override
		public byte[] encode(Object payload) {
			return payload.toString().getBytes(StandardCharsets.UTF_16BE);
		}

		@Override
		public Object decode(byte[] bytes, Type type) {
			return new String(bytes, StandardCharsets.UTF_16BE);
		}

	}

}
