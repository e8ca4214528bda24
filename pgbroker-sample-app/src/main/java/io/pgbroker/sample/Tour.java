package io.pgbroker.sample;

import java.time.Duration;
import java.time.Instant;
import java.util.Set;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/**
 * Places four orders at start-up, and reports what the database then says about each.
 * Then subscribes two customers.
 */
@Component
@ConditionalOnBooleanProperty(name = "shop.tour", matchIfMissing = true)
class Tour implements ApplicationRunner {

	private static final Logger logger = LoggerFactory.getLogger(Tour.class);

	private static final Duration PATIENCE = Duration.ofSeconds(30);

	private static final Set<JobState> ENDS = Set.of(JobState.SUCCEEDED, JobState.CANCELLED);

	private final Checkout checkout;

	private final Orders orders;

	private final JobTemplate jobs;

	private final Subscriptions subscriptions;

	private final Environment environment;

	Tour(Checkout checkout, Orders orders, JobTemplate jobs, Subscriptions subscriptions, Environment environment) {
		this.checkout = checkout;
		this.orders = orders;
		this.jobs = jobs;
		this.subscriptions = subscriptions;
		this.environment = environment;
	}

	@Override
	public void run(ApplicationArguments arguments) throws InterruptedException {
		show("1. A job commits with its order", Product.BOOK);
		show("2. An order that rolls back leaves no job", Product.LAMP);
		show("3. A job that fails is retried", Product.PIANO);
		show("4. A payment that fails for good is compensated", Product.YACHT);
		logger.info("--- 5. Schedules fire in their own zones, and the sales report every ten seconds");
		subscribe(1, "Europe/Zurich");
		subscribe(2, "Asia/Tokyo");
		logger.info("--- Your turn (Ctrl-C stops the shop)");
		logger.info("""
				curl 127.0.0.1:{}/orders -H 'Content-Type: application/json' -d '{"product":"BOOK","quantity":2}'""",
				this.environment.getProperty("local.server.port"));
		logger.info("The dashboard is at http://127.0.0.1:{}/pgbroker",
				this.environment.getProperty("local.server.port"));
	}

	private void show(String title, Product product) throws InterruptedException {
		logger.info("--- {}", title);
		try {
			Receipt receipt = this.checkout.place(product, 1);
			awaitOutcome(receipt.jobId());
			lookUp(receipt);
		}
		catch (OutOfStockException ex) {
			logger.info("Rolled back: {}", ex.getMessage());
			lookUp(ex.getReceipt());
		}
	}

	private void subscribe(long customerId, String zone) {
		Instant next = this.subscriptions.subscribe(customerId, Product.BOOK, zone);
		logger.info("Customer {} gets a book on Mondays at nine in {}, next at {}", customerId, zone, next);
	}

	private void awaitOutcome(long jobId) throws InterruptedException {
		Instant deadline = Instant.now().plus(PATIENCE);
		while (this.jobs.find(jobId).map(Job::state).filter(ENDS::contains).isEmpty()
				&& Instant.now().isBefore(deadline)) {
			Thread.sleep(50);
		}
	}

	private void lookUp(Receipt receipt) {
		String order = this.orders.find(receipt.orderId())
			.map((found) -> found.confirmed() ? "is confirmed" : "is not confirmed")
			.orElse("does not exist");
		String job = this.jobs.find(receipt.jobId()).map(Tour::describe).orElse("does not exist");
		logger.info("Looked up: order {} {}, job {} {}", receipt.orderId(), order, receipt.jobId(), job);
	}

	private static String describe(Job job) {
		String errors = job.errors().isEmpty() ? "" : " after " + job.errors().stream().map(JobError::message).toList();
		return "is " + job.state() + errors;
	}

}
