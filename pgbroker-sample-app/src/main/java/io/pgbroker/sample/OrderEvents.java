package io.pgbroker.sample;

import io.pgbroker.OutboxTemplate;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.stereotype.Component;

/**
 * Tells other services about orders, if the shop has been given a Kafka broker.
 */
@Component
class OrderEvents {

	private final ObjectProvider<OutboxTemplate> outbox;

	OrderEvents(ObjectProvider<OutboxTemplate> outbox) {
		this.outbox = outbox;
	}

	void placed(OrderPlaced event) {
		this.outbox.ifAvailable((outbox) -> {
			outbox.send("orders", String.valueOf(event.orderId()), event);
		});
	}

	record OrderPlaced(long orderId, Product product, int quantity) {
	}

}
