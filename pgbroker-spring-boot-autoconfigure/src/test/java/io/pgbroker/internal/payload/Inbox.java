package io.pgbroker.internal.payload;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestNode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Handlers that keep the payloads they are given.
 */
class Inbox {

	private final Map<Long, Object> received = new ConcurrentHashMap<>();

	/**
	 * Enqueue a job on the node, and return what its handler got.
	 */
	static Object deliver(TestNode node, String type, Object payload) {
		long id = node.enqueue(JobRequest.of(type, payload));
		await().until(() -> node.job(id).finishedAt() != null);
		assertThat(node.job(id).errors()).isEmpty();
		return node.bean(Inbox.class).received.remove(id);
	}

	@JobHandler("text")
	void text(String payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("invoice")
	void invoice(Invoice payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("invoices")
	void invoices(Map<String, List<Invoice>> payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("bean")
	void bean(Account payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("times")
	void times(Times payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("shape")
	void shape(Shape payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("shapes")
	void shapes(List<Shape> payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("shapes.by-id")
	void shapesById(Map<Long, Set<Shape>> payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	@JobHandler("shapes.page")
	void page(Page<Shape> payload, JobContext context) {
		this.received.put(context.id(), payload);
	}

	record Invoice(String customerName, long number, BigDecimal total) {
	}

	record Times(Instant instant, OffsetDateTime offset, ZonedDateTime zoned, LocalDateTime local, Duration duration) {
	}

	record Page<T>(T first, List<T> rest) {
	}

	@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
	@JsonSubTypes({ @JsonSubTypes.Type(Circle.class), @JsonSubTypes.Type(Square.class) })
	interface Shape {

	}

	record Circle(int radius) implements Shape {
	}

	record Square(int side) implements Shape {
	}

	static class Account {

		private List<String> owners;

		public List<String> getOwners() {
			return this.owners;
		}

		public void setOwners(List<String> owners) {
			this.owners = owners;
		}

	}

}
