package io.pgbroker.internal.payload;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.pgbroker.JobEventListener;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Two releases of an application run side by side, and one's payloads have more fields. A
 * node whose container is stopped takes no job, so one that is left to it stays.
 */
class AddedFieldTests {

	private static final String WITH_COUPON = "{\"name\": \"a\", \"to\": [], \"coupon\": \"TEN\"}";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void oldNodeLeavesJobsWithAnAddedFieldToTheNewOne() {
		TestNode old = this.cluster.node(Narrow.class).start();
		old.awaitState(Receiver.store(old, "order", WITH_COUPON), JobState.SUCCEEDED);
		TestNode current = idle(Wide.class);
		Wide.Order order = new Wide.Order("b", List.of(), "TEN");
		Wide.Placed event = new Wide.Placed(1, "web");
		Wide.Parts parts = new Wide.Parts(new Wide.Card(1, "c"), null, new Wide.Size(1, null));
		current.enqueue(JobRequest.of("order", order));
		current.context().publishEvent(event);
		current.enqueue(JobRequest.of("parts", parts));
		Receiver.store(old, "order", "{\"name\": \"c\", \"to\": [{\"street\": \"s\", \"NAME\": \"n\"}]}");
		Receiver.store(old, "parts", "{\"payment\": {\"@type\": \"Card\", \"cents\": 2, \"holder\": \"h\"}}");
		Receiver.store(old, "parts", "{\"pet\": {\"kind\": \"cat\", \"lives\": 9, \"color\": \"red\"}}");
		current.jobs()
			.enqueueAll(List.of(JobRequest.of("lines", Map.of("number", 1)),
					JobRequest.of("lines", new Wide.Line(2, "two")),
					JobRequest.of("lines", Map.of("number", 3, "readByNobody", true))));
		await().untilAsserted(() -> assertThat(ran(old)).containsExactlyInAnyOrder(new Narrow.Order("a", List.of()),
				new Narrow.Line(1), new Narrow.Line(3)));
		awaitLeft(7);

		current.container().start();
		await().untilAsserted(() -> assertThat(ran(current)).containsExactlyInAnyOrder(order, event, parts,
				new Wide.Order("c", List.of(new Wide.Address("s", "n")), null), new Wide.Line(2, "two"),
				new Wide.Parts(new Wide.Card(2, "h"), null, new Wide.Size(0, null)),
				new Wide.Parts(null, new Wide.Cat(9, "red"), new Wide.Size(0, null))));
		assertThat(ran(old)).hasSize(3);
	}

	@Test
	void oldNodeThatStartsDuringTheDeployLeavesThemTooHoweverOftenTheyHaveWaitedUntilTheNewOneHasGone() {
		TestNode first = idle(Narrow.class);
		TestNode current = idle(Wide.class);
		TestNode old = this.cluster.node(Narrow.class).start();
		first.close();
		long waiting = Receiver.store(old, "order", WITH_COUPON);
		long veteran = old.transactions().execute((status) -> {
			long id = Receiver.store(old, "order", WITH_COUPON);
			old.jdbc().update("UPDATE pgbroker.job SET token = 200 WHERE id = ?", id);
			old.jdbc().update("UPDATE pgbroker.ready SET token = 200 WHERE id = ?", id);
			return id;
		});
		await().until(() -> this.cluster.database().count("pgbroker.job WHERE token > 200 AND id = " + veteran) == 1);
		awaitLeft(2);
		assertThat(ran(old)).isEmpty();

		current.close();
		assertThat(old.awaitState(waiting, JobState.SUCCEEDED).errors()).isEmpty();
	}

	@Test
	void oldNodeThatWasTakenForDeadStillLeavesThem() {
		TestNode old = this.cluster.node(Narrow.class).start();
		idle(Wide.class);
		old.jdbc().update("DELETE FROM pgbroker.node WHERE payload_fields -> 'order' -> 'generation' = '1'");
		await().until(() -> this.cluster.database().count("pgbroker.node WHERE payload_fields IS NOT NULL") == 2);
		Receiver.store(old, "order", WITH_COUPON);
		awaitLeft(1);
		assertThat(ran(old)).isEmpty();
	}

	@Test
	void jobThatIsLeftKeepsItsShareOfTheRate() {
		TestNode old = this.cluster.node(Narrow.class).start();
		TestNode current = idle(Wide.class);
		long id = Receiver.store(old, "rare", WITH_COUPON);
		awaitLeft(1);
		current.container().start();
		current.awaitState(id, JobState.SUCCEEDED);
		assertThat(ran(current)).containsExactly(new Wide.Order("a", List.of(), "TEN"));
	}

	@Test
	void removedFieldDelaysNoJobAndNeitherDoesALaterNodeWithTheSameCode() {
		idle(Wide.class);
		TestNode current = this.cluster.node(Narrow.class).start();
		idle(Narrow.class);
		idle(Wide.class);
		current.awaitState(
				Receiver.store(current, "order",
						"{\"name\": \"a\", \"to\": [{\"street\": \"s\", \"name\": \"n\"}], \"coupon\": \"TEN\"}"),
				JobState.SUCCEEDED);
		assertThat(ran(current)).containsExactly(new Narrow.Order("a", List.of(new Narrow.Address("s"))));
	}

	private TestNode idle(Class<?> release) {
		TestNode node = this.cluster.node(release).start();
		node.container().stop();
		return node;
	}

	private void awaitLeft(int jobs) {
		await().untilAsserted(
				() -> assertThat(this.cluster.database().count("pgbroker.job WHERE token > 1 AND errors IS NULL"))
					.as("jobs that went back to wait with no error")
					.isEqualTo(jobs));
	}

	private static Queue<Object> ran(TestNode node) {
		return node.bean(Release.class).ran;
	}

	abstract static class Release {

		final Queue<Object> ran = new ConcurrentLinkedQueue<>();

	}

	static class Narrow extends Release {

		@JobHandler(value = "order", maxAttempts = 1)
		void order(Narrow.Order job) {
			this.ran.add(job);
		}

		@JobHandler(value = "rare", rateLimit = "1/day")
		void rare(Narrow.Order job) {
			this.ran.add(job);
		}

		@JobHandler(value = "parts", maxAttempts = 1)
		void parts(Narrow.Parts job) {
			this.ran.add(job);
		}

		@JobHandler(value = "lines", maxAttempts = 1, batchSize = 3)
		void lines(List<Narrow.Line> jobs) {
			this.ran.addAll(jobs);
		}

		@JobEventListener("placed")
		void placed(Narrow.Placed event) {
			this.ran.add(event);
		}

		record Order(String name, List<Narrow.Address> to) {
		}

		record Address(String street) {
		}

		record Line(int number) {
		}

		record Placed(int number) {
		}

		record Parts(Narrow.Payment payment, Narrow.Pet pet, @JsonUnwrapped Narrow.Size size) {
		}

		record Size(int width) {
		}

		sealed interface Payment {

		}

		record Card(int cents) implements Narrow.Payment {
		}

		@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
		@JsonSubTypes(@JsonSubTypes.Type(value = Narrow.Cat.class, name = "cat"))
		interface Pet {

		}

		record Cat(int lives) implements Narrow.Pet {
		}

	}

	static class Wide extends Release {

		@JobHandler(value = "order", maxAttempts = 1)
		void order(Wide.Order job) {
			this.ran.add(job);
		}

		@JobHandler(value = "rare", rateLimit = "1/day")
		void rare(Wide.Order job) {
			this.ran.add(job);
		}

		@JobHandler(value = "parts", maxAttempts = 1)
		void parts(Wide.Parts job) {
			this.ran.add(job);
		}

		@JobHandler(value = "lines", maxAttempts = 1, batchSize = 3)
		void lines(List<Wide.Line> jobs) {
			this.ran.addAll(jobs);
		}

		@JobEventListener("placed")
		void placed(Wide.Placed event) {
			this.ran.add(event);
		}

		record Order(String name, List<Wide.Address> to, String coupon) {
		}

		record Address(String street, String name) {
		}

		record Line(int number, String note) {
		}

		record Placed(int number, String channel) {
		}

		record Parts(Wide.Payment payment, Wide.Pet pet, @JsonUnwrapped Wide.Size size) {
		}

		record Size(int width, String unit) {
		}

		sealed interface Payment {

		}

		record Card(int cents, String holder) implements Wide.Payment {
		}

		@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
		@JsonSubTypes(@JsonSubTypes.Type(value = Wide.Cat.class, name = "cat"))
		interface Pet {

		}

		record Cat(int lives, String color) implements Wide.Pet {
		}

	}

}
