package io.pgbroker.sample;

import java.time.Duration;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import org.springframework.stereotype.Component;

/**
 * A workflow: a large order waits up to two days for a manager, and holds no thread or
 * connection meanwhile. Unless it is approved, its goods go back into stock.
 */
@Component
class Approvals {

	private static final Logger logger = LoggerFactory.getLogger(Approvals.class);

	private final Stock stock;

	Approvals(Stock stock) {
		this.stock = stock;
	}

	@JobHandler(queue = "orders")
	public void approve(ApproveOrder order, JobContext context) {
		context.step("ask", () -> askManager(order));
		Decision decision = context.awaitSignal("decision", Decision.class, Duration.ofDays(2))
			.orElse(Decision.REJECTED);
		if (decision == Decision.APPROVED) {
			long payment = context.spawn("confirm", new ConfirmOrder(order.orderId()));
			context.spawn("ship", JobRequest.of(new ShipOrder(order.orderId(), order.product())).dependsOn(payment));
		}
		else {
			context.transactionalStep("put back", () -> this.stock.putBack(order.product(), order.quantity()));
		}
	}

	/**
	 * Stands in for a mail.
	 */
	private void askManager(ApproveOrder order) {
		logger.info("A large order waits for a POST to /orders/{}/approve or /reject", order.orderId());
	}

}
