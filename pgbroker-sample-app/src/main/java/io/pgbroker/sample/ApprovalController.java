package io.pgbroker.sample;

import io.pgbroker.JobTemplate;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/**
 * Passes a manager's decision to the workflow that waits for it. The first one counts.
 */
@RestController
class ApprovalController {

	private final JobTemplate jobs;

	ApprovalController(JobTemplate jobs) {
		this.jobs = jobs;
	}

	@PostMapping("/orders/{orderId}/approve")
	@ResponseStatus(HttpStatus.ACCEPTED)
	void approve(@PathVariable long orderId) {
		decide(orderId, Decision.APPROVED);
	}

	@PostMapping("/orders/{orderId}/reject")
	@ResponseStatus(HttpStatus.ACCEPTED)
	void reject(@PathVariable long orderId) {
		decide(orderId, Decision.REJECTED);
	}

	private void decide(long orderId, Decision decision) {
		int reached = this.jobs.withKey(ApproveOrder.class, orderId).signal("decision", decision);
		if (reached == 0) {
			throw new ResponseStatusException(HttpStatus.NOT_FOUND, "Order " + orderId + " awaits no approval");
		}
	}

}
