package io.pgbroker.internal.payload;

import java.time.Instant;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.pgbroker.EnqueuedJob;
import io.pgbroker.Job;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.module.SimpleModule;

import org.springframework.context.annotation.Bean;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

/**
 * A job that one release of an application stored is read by another.
 */
class DeployTests {

	private static final String STRATEGY = "spring.jackson.property-naming-strategy=";

	private static final Refund REFUND = new Refund(7, 1999, new Address("Main Street"), Map.of("keep_Me", 1));

	@AutoClose
	private static final TestCluster shared = new TestCluster();

	private static TestNode node;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@BeforeAll
	static void start() {
		node = shared.node(Handlers.class, Modules.class)
			.with("pgbroker.handlers.refund.max-attempts=1", "spring.jackson.date-format=yyyyMMdd",
					"spring.jackson.time-zone=GMT+1")
			.start();
	}

	@ParameterizedTest
	@CsvSource({ "SNAKE_CASE, LOWER_CAMEL_CASE", "LOWER_CAMEL_CASE, SNAKE_CASE", "KEBAB_CASE, UPPER_CAMEL_CASE" })
	void storedValuesArriveWhicheverNamingStrategyWroteThem(String before, String after) {
		long id = this.cluster.producer(STRATEGY + before).enqueue(Receiver.request("value", REFUND));
		assertThat(Receiver.of(this.cluster.node(TakesRefund.class).with(STRATEGY + after).start(), id))
			.isEqualTo(REFUND);
	}

	static Stream<Arguments> readable() {
		Refund bare = new Refund(7, 1999, null, null);
		return Stream
			.of(argumentSet("gained fields", "refund", "{'customerId': 7, 'amountMinor': 1999}", bare), argumentSet(
					"lost fields", "refund",
					"{'old': {'customerId': [1]}, 'customerId': 7, 'amountMinor': 1999.0, 'billTo': null, 'notes': null}",
					bare),
					argumentSet("a computed getter and gained fields", "refund",
							"{'large': true, 'customer_id': 7, 'AMOUNT_MINOR': 1999}", bare),
					argumentSet("alias, and a field that is listed as dropped", "renamed",
							"{'amount_cents': 5, 'dropped': 1}", new Renamed(5, null)),
					argumentSet("unwrapped value", "parcel", "{'to_street_name': 'A', 'weight_grams': 2}",
							new Parcel(new Address("A"), 2, null)),
					argumentSet("the application's date format", "date", "'19700102'",
							Date.from(Instant.parse("1970-01-01T23:00:00Z"))),
					argumentSet("builder", "built", "{'total_cents': 3, 'doubled': 6}", new Built(3, null)),
					argumentSet("the application's own module", "priced",
							"{'price': {'raw': {'v': 12}}, 'item_name': 'a'}", new Priced(new Money(12), "a")),
					argumentSet("sealed type with its own type info, named last", "pet",
							"{'lives_left': 9, 'kind': 'cat', 'nick_name': 'x'}", new Cat(9, "x")),
					argumentSet("sealed type with its own creator", "status", "'open'", new Open()),
					argumentSet("member of a family, stored without or under an old name", "tip",
							"{'@type': 'Old', 'cents': 1}", new Tip(1, null)));
	}

	@ParameterizedTest(name = "{argumentSetName}")
	@MethodSource("readable")
	void storedJsonKeepsDecoding(String type, String json, Object expected) {
		assertThat(Receiver.of(node, Receiver.store(node, type, json.replace('\'', '"')))).isEqualTo(expected);
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '`',
			textBlock = """
					{"customerId": 7, "amountCents": 1999, "billTo": null, "notes": null}           | [amountCents]  | [amountMinor]
					{"customerId": 7, "amountMinor": 1, "billTo": {"street": "A"}, "notes": null}   | [street]       | @JsonAlias("street")
					{"customerId": 7, "amountMinor": 19.99, "billTo": null, "notes": null}          | has a fraction | amountMinor
					""")
	void valueThatWouldSilentlyChangeIsADecodingErrorThatNamesIt(String json, String stored, String expected) {
		Job job = node.awaitState(Receiver.store(node, "refund", json), JobState.FAILED);
		assertThat(job.errors().get(0).message()).contains(stored, expected);
	}

	@Test
	void jobsThatAnOldNodeCannotDecodeAreLeftToTheNewOne() {
		String lenient = "spring.jackson.datatype.enum.read-unknown-enum-values-as-null=true";
		TestNode old = this.cluster.node(OldRelease.class).with(lenient).start();
		TestNode current = this.cluster.node(NewRelease.class).with(lenient).start();
		List<EnqueuedJob> jobs = old.jobs()
			.enqueueAll(Collections.nCopies(20, JobRequest.of("ship", Map.of("by", "DRONE"))));
		jobs.forEach((job) -> assertThat(current.awaitState(job.id(), JobState.SUCCEEDED).errors()).isEmpty());
		assertThat(current.bean(NewRelease.class).ran).hasValue(20);
		assertThat(this.cluster.database().count("pgbroker.jobs")).as("with no failure job").isEqualTo(20);
	}

	@Test
	void jobThatNoNodeCanDecodeIsRetriedAndThenFails() {
		String[] retries = { "pgbroker.handlers.ship.max-attempts=3", "pgbroker.handlers.ship.backoff=10ms",
				"pgbroker.handlers.ship.no-retry-for=java.lang.RuntimeException" };
		TestNode only = this.cluster.node(OldRelease.class).with(retries).start();
		Job job = only.awaitState(only.enqueue(JobRequest.of("ship", Map.of("by", "DRONE"))), JobState.FAILED);
		assertThat(job.errors()).hasSize(3).allSatisfy((error) -> assertThat(error.message()).contains("DRONE"));
	}

	static class OldRelease {

		@JobHandler(value = "ship", maxAttempts = 1, onFailure = "ship.failed")
		void ship(OldShip job) {
		}

		record OldShip(OldCarrier by) {
		}

		enum OldCarrier {

			POST

		}

	}

	static class NewRelease {

		final AtomicInteger ran = new AtomicInteger();

		@JobHandler(value = "ship", maxAttempts = 1, onFailure = "ship.failed")
		void ship(Ship job) {
			this.ran.incrementAndGet();
		}

		record Ship(Carrier by) {
		}

		enum Carrier {

			POST, DRONE

		}

	}

	static class TakesRefund extends Receiver<Refund> {

	}

	static class Handlers {

		@JobHandler("refund")
		void refund(Refund payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("renamed")
		void renamed(Renamed payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("parcel")
		void parcel(Parcel payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("date")
		void date(Date payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("built")
		void built(Built payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("priced")
		void priced(Priced payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("pet")
		void pet(Pet payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("status")
		void status(Status payload, JobContext context) {
			Receiver.keep(context, payload);
		}

		@JobHandler("tip")
		void tip(Tip payload, JobContext context) {
			Receiver.keep(context, payload);
		}

	}

	static class Modules {

		@Bean
		JacksonModule money() {
			return new SimpleModule().addDeserializer(Money.class, new ValueDeserializer<>() {
				@Override
				public Money deserialize(JsonParser parser, DeserializationContext context) {
					JsonNode tree = parser.readValueAsTree();
					return new Money(tree.at("/raw/v").asInt());
				}
			});
		}

	}

	@JsonIgnoreProperties(ignoreUnknown = true)
	record Refund(long customerId, long amountMinor, Address billTo, Map<String, Integer> notes) {

		public boolean isLarge() {
			return this.amountMinor > 1000;
		}

	}

	record Address(String streetName) {
	}

	@JsonIgnoreProperties("dropped")
	record Renamed(@JsonAlias("amountCents") long amountMinor, String gained) {
	}

	record Parcel(@JsonUnwrapped(prefix = "to_") Address to, int weightGrams, String gained) {
	}

	@JsonDeserialize(builder = Built.Builder.class)
	record Built(long totalCents, String gained) {

		public long getDoubled() {
			return 2 * this.totalCents;
		}

		static class Builder {

			private long cents;

			private String gained;

			public Builder withTotalCents(long cents) {
				this.cents = cents;
				return this;
			}

			public Builder withGained(String gained) {
				this.gained = gained;
				return this;
			}

			Built build() {
				return new Built(this.cents, this.gained);
			}

		}

	}

	record Priced(Money price, String itemName) {
	}

	record Money(int cents) {
	}

	@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
	sealed interface Pet {

	}

	@JsonTypeName("cat")
	record Cat(int livesLeft, String nickName) implements Pet {
	}

	sealed interface Status {

		@JsonCreator
		static Status of(String text) {
			return new Open();
		}

	}

	record Open() implements Status {
	}

	sealed interface Extra {

	}

	record Tip(int cents, String gained) implements Extra {
	}

}
