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

	@PostMapping("/approvals/{jobId}/approve")
	@ResponseStatus(HttpStatus.ACCEPTED)
	void approve(@PathVariable long jobId) {
		decide(jobId, Decision.APPROVED);
	}

	@PostMapping("/approvals/{jobId}/reject")
	@ResponseStatus(HttpStatus.ACCEPTED)
	void reject(@PathVariable long jobId) {
		decide(jobId, Decision.REJECTED);
	}

	private void decide(long jobId, Decision decision) {
		boolean isApproval = this.jobs.find(jobId).filter((job) -> job.type().equals(ApproveOrder.TYPE)).isPresent();
		if (!isApproval || !this.jobs.signal(jobId, "decision", decision)) {
			throw new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no open approval " + jobId);
		}
	}

}
