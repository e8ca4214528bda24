package io.pgbroker.sample;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/**
 * The handler: its writes commit with the job's completion, and roll back if it throws.
 */
@Component
class Confirmations {

	private static final Logger logger = LoggerFactory.getLogger(Confirmations.class);

	private final Orders orders;

	private final Bank bank;

	Confirmations(Orders orders, Bank bank) {
		this.orders = orders;
		this.bank = bank;
	}

	@JobHandler(queue = "orders", backoff = "1s", noRetryFor = DeclinedException.class, onFailure = "order.release")
	@Transactional
	public String confirm(ConfirmOrder job, JobContext context) {
		Order order = this.orders.confirm(job.orderId());
		String payment = this.bank.charge(order);
		logger.info("Job {} confirms order {} on attempt {}", context.id(), order.id(), context.attempt());
		return payment;
	}

}
