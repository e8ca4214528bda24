package io.pgbroker.model;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import io.pgbroker.JobContext;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobLimits;

/**
 * A handler for each kind of limit. Each stays until the model lets it go.
 */
class HeldHandlers {

	static final int MAX_ATTEMPTS = 2;

	static final Duration DAY = Duration.ofDays(1);

	static final List<String> TYPES = List.of("plain", "capped", "keyed", "ordered", "rated");

	static final Map<String, JobLimits> DECLARED = Map.of("plain", JobLimits.NONE, "capped",
			JobLimits.NONE.maxConcurrency(1), "keyed", JobLimits.NONE.maxConcurrencyPerKey(1), "ordered",
			JobLimits.NONE, "rated", JobLimits.NONE.rateLimit(3, DAY));

	private final Runs runs;

	HeldHandlers(Runs runs) {
		this.runs = runs;
	}

	@JobHandler(value = "plain", maxAttempts = MAX_ATTEMPTS, backoff = "10ms")
	void plain(JobContext context) throws Exception {
		this.runs.hold(context.id());
	}

	@JobHandler(value = "capped", maxAttempts = MAX_ATTEMPTS, backoff = "10ms", maxConcurrency = 1)
	void capped(JobContext context) throws Exception {
		this.runs.hold(context.id());
	}

	@JobHandler(value = "keyed", maxAttempts = MAX_ATTEMPTS, backoff = "10ms", maxConcurrencyPerKey = 1)
	void keyed(JobContext context) throws Exception {
		this.runs.hold(context.id());
	}

	@JobHandler(value = "ordered", maxAttempts = MAX_ATTEMPTS, backoff = "10ms", ordered = true)
	void ordered(JobContext context) throws Exception {
		this.runs.hold(context.id());
	}

	@JobHandler(value = "rated", maxAttempts = MAX_ATTEMPTS, backoff = "10ms", rateLimit = "3/day")
	void rated(JobContext context) throws Exception {
		this.runs.hold(context.id());
	}

	@JobHandler(value = "callback", queue = "callbacks")
	void callback(String kind, JobContext context) {
		this.runs.calledBack(Long.parseLong(context.headers().get(JobGroups.GROUP_HEADER)), kind);
	}

}
