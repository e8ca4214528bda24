package io.pgbroker.sample;

import java.net.URI;
import java.util.List;

import io.pgbroker.Job;
import io.pgbroker.JobError;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class ShopController {

	private final Checkout checkout;

	private final Orders orders;

	private final JobTemplate jobs;

	ShopController(Checkout checkout, Orders orders, JobTemplate jobs) {
		this.checkout = checkout;
		this.orders = orders;
		this.jobs = jobs;
	}

	@PostMapping("/orders")
	ResponseEntity<Receipt> place(@RequestBody NewOrder order) {
		Receipt receipt = (order.quantity() >= NewOrder.LARGE_QUANTITY)
				? this.checkout.placeForApproval(order.product(), order.quantity())
				: this.checkout.place(order.product(), order.quantity());
		return ResponseEntity.created(URI.create("/orders/" + receipt.orderId())).body(receipt);
	}

	@GetMapping("/orders/{id}")
	Order order(@PathVariable long id) {
		return this.orders.find(id).orElseThrow(() -> notFound("order", id));
	}

	@GetMapping("/jobs/{id}")
	JobSummary job(@PathVariable long id) {
		return this.jobs.find(id).map(JobSummary::of).orElseThrow(() -> notFound("job", id));
	}

	private static ResponseStatusException notFound(String what, long id) {
		return new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no " + what + " " + id);
	}

	record NewOrder(Product product, int quantity) {

		static final int LARGE_QUANTITY = 10;

		static final int MAX_QUANTITY = 100;

		NewOrder {
			Assert.notNull(product, "'product' is required");
			Assert.isTrue(quantity >= 1 && quantity <= MAX_QUANTITY, "'quantity' is out of range");
		}

	}

	/**
	 * A job without its payload and stack traces, which are no business of a customer.
	 */
	record JobSummary(long id, String type, @Nullable String key, JobState state, int attempt, List<String> errors) {

		static JobSummary of(Job job) {
			return new JobSummary(job.id(), job.type(), job.key(), job.state(), job.attempt(),
					job.errors().stream().map(JobError::message).toList());
		}

	}

}
