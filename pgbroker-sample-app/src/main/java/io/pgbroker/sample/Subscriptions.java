package io.pgbroker.sample;

import java.time.Instant;
import java.util.Objects;

import io.pgbroker.JobHandler;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobType;
import io.pgbroker.ScheduleRequest;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/**
 * Schedules made at run time: one for each customer, in that customer's zone.
 */
@Service
class Subscriptions {

	private final JobSchedules schedules;

	private final Checkout checkout;

	Subscriptions(JobSchedules schedules, Checkout checkout) {
		this.schedules = schedules;
		this.checkout = checkout;
	}

	/**
	 * Order the product every Monday at nine, and return when that is next.
	 */
	@Transactional
	public Instant subscribe(long customerId, Product product, String zone) {
		String name = "subscription." + customerId;
		this.schedules.replace(ScheduleRequest.cron(name, "0 9 * * MON", new Reorder(product)).zone(zone));
		return Objects.requireNonNull(this.schedules.find(name).orElseThrow().nextFiring());
	}

	@JobHandler(queue = "orders", noRetryFor = OutOfStockException.class)
	@Transactional
	public void reorder(Reorder job) {
		this.checkout.place(job.product(), 1);
	}

	@JobType("order.repeat")
	record Reorder(Product product) {
	}

}
