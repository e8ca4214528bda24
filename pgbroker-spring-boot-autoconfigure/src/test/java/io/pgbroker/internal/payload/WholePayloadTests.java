package io.pgbroker.internal.payload;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.pgbroker.InvalidJobException;
import io.pgbroker.InvalidScheduleException;
import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobType;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

/**
 * A value arrives as it was sent, or is refused by name.
 */
class WholePayloadTests {

	@AutoClose
	private static final TestCluster shared = new TestCluster();

	private static TestNode node;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@BeforeAll
	static void start() {
		node = shared.node(Handlers.class, ScriptedHandlers.class)
			.with("spring.jackson.default-property-inclusion=non_empty", "spring.jackson.date-format=yyyy-MM-dd")
			.start();
	}

	static Stream<Arguments> arriving() {
		Card card = new Card("4242", 1999);
		return Stream.of(argumentSet("private field with an accessor", "refund", new Refund(1999)),
				argumentSet("final fields", "basket", new Basket("piano")),
				argumentSet("sealed field", "charge", new Charge(card, List.of(Cash.EUR, new Gift(), card), Map.of())),
				argumentSet("sealed enum", "charge", new Charge(Cash.CHF, List.of(), Map.of("a", new Iban("CH93")))),
				argumentSet("sealed root", "payment", card),
				argumentSet("sealed root that is an enum", "payment", Cash.EUR),
				argumentSet("member of a sealed family", "card", card),
				argumentSet("list of a sealed family", "payments", List.of(card, new Gift())),
				argumentSet("sealed class", "fee", new Fee()), argumentSet("its subclass", "fee", new LateFee()),
				argumentSet("empty values", "mail",
						new Mail("", List.of(), 7L, Date.from(Instant.ofEpochMilli(1_234_567_890_123L)))),
				argumentSet("untyped numbers", "map",
						Map.of("exact", new BigDecimal("1.123456789012345678"), "scale", new BigDecimal("10.50"),
								"double", 0.1, "list", List.of(new BigDecimal("1E+400"), 1, ""))),
				argumentSet("numbers in a tree", "tree",
						JsonNodeFactory.instance.objectNode().put("exact", new BigDecimal("1.1234567890123456780"))),
				argumentSet("JSON in an Object", "envelope",
						new Envelope(Map.of("a", List.of(new BigDecimal("0.10000000000000000001"), true)))));
	}

	@ParameterizedTest(name = "{argumentSetName}")
	@MethodSource("arriving")
	void payloadArrivesAsItWasSent(String type, Object payload) {
		Object received = Receiver.deliver(node, type, payload);
		assertThat(received).usingRecursiveComparison()
			.withEqualsForType(Object::equals, BigDecimal.class)
			.isEqualTo(payload);
		if (!(payload instanceof Map || payload instanceof List)) {
			assertThat(received).hasSameClassAs(payload);
		}
		if (payload instanceof Record || payload instanceof Map || payload instanceof List) {
			assertThat(received).isEqualTo(payload);
		}
	}

	static Stream<Arguments> refused() {
		return Stream.of(argumentSet("subclass of a job type", new PartialRefund(), "PartialRefund"),
				argumentSet("subclass in a field", new Batch(List.of(new PartialRefund())), "Batch.refunds"),
				argumentSet("subclass for a handler's list", JobRequest.of("refunds", List.of(new PartialRefund())),
						"PartialRefund"),
				argumentSet("class in an Object", JobRequest.of("envelope", new Envelope(new Refund(1))),
						"Envelope.body"),
				argumentSet("open interface", new Task(null), "Task.work"),
				argumentSet("no constructor", new Unbuildable("a"), "Unbuildable has no constructor"),
				argumentSet("key that cannot be read", new Totals(Map.of()), "Totals"),
				argumentSet("format that cannot be read back", new Meeting(LocalDateTime.of(2030, 1, 2, 3, 4)),
						"[\"at\"]"),
				argumentSet("write-only field", new Login("a"), "Login.password"),
				argumentSet("members of one name", new Twins(new Twins.Left.Same()), "@JsonTypeName"),
				argumentSet("constants of one text", new Alert(Level.HIGH), "Level"));
	}

	@ParameterizedTest(name = "{argumentSetName}")
	@MethodSource("refused")
	void payloadThatWouldChangeIsRefusedBeforeAnySql(Object job, String named) {
		node.transactions().executeWithoutResult((status) -> {
			assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> node.jobs().enqueue(job))
				.withMessageContaining(named);
			assertThat(node.jdbc().queryForObject("SELECT pg_current_xact_id_if_assigned()::text", String.class))
				.isNull();
		});
		assertThatExceptionOfType(InvalidScheduleException.class)
			.isThrownBy(
					() -> node.bean(JobSchedules.class).create(ScheduleRequest.cron("s", "@daily", job).zone("UTC")))
			.withMessageContaining(named);
	}

	@Test
	void storedNameLoadsNoClassOutsideTheFamily() {
		long id = Receiver.store(node, "payment", "{\"@type\": \"" + Refund.class.getName() + "\"}");
		await().until(() -> !node.job(id).errors().isEmpty());
		assertThat(node.job(id).errors().get(0).type()).endsWith("InvalidTypeIdException");
		assertThat(node.job(node.enqueue(Receiver.request("payment", new Gift()))).payload().text())
			.isEqualTo("{\"@type\":\"Gift\"}");
	}

	@Test
	void resultsStepsAndSchedulesArriveAsWell() throws Exception {
		List<Object> seen = new CopyOnWriteArrayList<>();
		node.script((job) -> {
			seen.add(job.step("refund", Refund.class, () -> new Refund(job.attempt() * 1999L)).cents());
			seen.add(job.step("pay", Payment.class, () -> new Iban("attempt " + job.attempt())));
			assertThat(job.attempt()).isEqualTo(2);
			job.completeWithResult(() -> new Card("1", 2));
		});
		assertThat(node.jobs().await(node.enqueue("plain"), Payment.class, Duration.ofSeconds(30)))
			.contains(new Card("1", 2));
		assertThat(seen).containsExactly(1999L, new Iban("attempt 1"), 1999L, new Iban("attempt 1"));

		JobSchedules schedules = node.bean(JobSchedules.class);
		schedules.create(ScheduleRequest.cron("r", "@yearly", Receiver.request("refund", new Refund(5))).zone("UTC"));
		assertThat(((Refund) Receiver.of(node, schedules.trigger("r").orElseThrow().id())).cents()).isEqualTo(5);
	}

	@ParameterizedTest
	@ValueSource(classes = { TakesTask.class, ReturnsUnbuildable.class })
	void handlerWhosePayloadOrResultCouldNeverBeReadIsRefusedAtStartUp(Class<?> handler) {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> this.cluster.node(handler).start())
			.withMessageContainingAll(handler.getSimpleName(), "could never be read back");
	}

	@Test
	void messagesKeepTheApplicationsFormatAndLoseNothing() {
		TestNode producer = this.cluster.producer("pgbroker.outbox.enabled=true",
				"spring.jackson.default-property-inclusion=non_empty",
				"spring.jackson.property-naming-strategy=SNAKE_CASE");
		OutboxTemplate outbox = producer.bean(OutboxTemplate.class);
		for (Object value : List.of(new Refund(1999), new Notice("", List.of(), null), new Iban("CH93"), new Flag())) {
			outbox.send("topic", null, value);
		}
		assertThat(producer.jdbc()
			.queryForList("SELECT convert_from(value, 'UTF8') FROM pgbroker.outbox ORDER BY id", String.class))
			.containsExactly("{\"cents\":1999}", "{\"subject_line\":\"\",\"to\":[]}",
					"{\"@type\":\"Iban\",\"number\":\"CH93\"}", "{\"active\":true}");
		assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> outbox.send("topic", null, new LateFee()))
			.withMessageContaining("LateFee.days has no getter");
	}

	static class Handlers {

		@JobHandler
		void refund(Refund payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("refunds")
		void refunds(List<Refund> payload) {
		}

		@JobHandler("basket")
		void basket(Basket payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("charge")
		void charge(Charge payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("payment")
		void payment(Payment payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("payments")
		void payments(List<Payment> payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("card")
		void card(Card payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("fee")
		void fee(Fee payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("mail")
		void mail(Mail payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("map")
		void map(Map<String, Object> payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("tree")
		void tree(JsonNode payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("envelope")
		void envelope(Envelope payload, JobContext context) {
			Receiver.keep(context, payload);
		}

	}

	static class TakesTask extends Receiver<Task> {

	}

	static class ReturnsUnbuildable {

		@JobHandler("work")
		Unbuildable work() {
			return new Unbuildable("a");
		}

	}

	@JobType("refund")
	static class Refund {

		private long cents;

		Refund() {
		}

		Refund(long cents) {
			this.cents = cents;
		}

		long cents() {
			return this.cents;
		}

	}

	static class PartialRefund extends Refund {

		public int percent = 50;

	}

	@JobType("batch")
	record Batch(List<Refund> refunds) {
	}

	static class Basket {

		private final List<String> items = new ArrayList<>();

		Basket() {
		}

		Basket(String item) {
			this.items.add(item);
		}

		public List<String> getItems() {
			return this.items;
		}

	}

	record Charge(Payment by, List<Payment> earlier, Map<String, Transfer> transfers) {
	}

	sealed interface Payment {

	}

	record Card(String number, long cents) implements Payment {
	}

	record Gift() implements Payment {
	}

	enum Cash implements Payment {

		EUR, CHF

	}

	sealed interface Transfer extends Payment {

	}

	record Iban(String number) implements Transfer {
	}

	static sealed class Fee {

		public long cents = 5;

	}

	static final class LateFee extends Fee {

		@SuppressWarnings("unused")
		private int days = 3;

	}

	@JsonInclude(JsonInclude.Include.NON_DEFAULT)
	record Mail(String subject, List<String> to, @JsonProperty(access = JsonProperty.Access.READ_ONLY) Long id,
			Date sent) {
	}

	record Notice(String subjectLine, List<String> to, String footer) {
	}

	static class Flag {

		private boolean isActive = true;

		public boolean isActive() {
			return this.isActive;
		}

	}

	record Envelope(Object body) {
	}

	@JobType("task")
	record Task(Runnable work) {
	}

	@JobType("unbuildable")
	static class Unbuildable {

		public final int length;

		Unbuildable(String text) {
			this.length = text.length();
		}

	}

	@JobType("totals")
	record Totals(Map<Card, Long> byCard) {
	}

	@JobType("meeting")
	record Meeting(@JsonFormat(pattern = "yyyy-MM-dd") LocalDateTime at) {
	}

	@JobType("login")
	record Login(@JsonProperty(access = JsonProperty.Access.WRITE_ONLY) String password) {
	}

	@JobType("twins")
	record Twins(Side side) {

		sealed interface Side {

		}

		sealed interface Left extends Side {

			record Same() implements Left {
			}

		}

		sealed interface Right extends Side {

			record Same() implements Right {
			}

		}

	}

	@JobType("alert")
	record Alert(Level level) {
	}

	enum Level {

		LOW, HIGH;

		@Override
		public String toString() {
			return "level";
		}

	}

}
