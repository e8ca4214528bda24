package io.pgbroker.internal.cron;

import java.time.Duration;
import java.util.Optional;

import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import io.pgbroker.internal.enqueue.NewJob;
import tools.jackson.databind.node.ObjectNode;

/**
 * A schedule that has been checked and encoded.
 */
record NewSchedule(String name, Timing timing, Bounds bounds, NewJob job, MisfirePolicy misfire, int catchUpLimit,
		OverlapPolicy overlap, Duration jitter) {

	/**
	 * Return its columns in the table {@code schedule}, as a JSON object.
	 */
	String definition() {
		Duration rate = this.timing.fixedRate();
		ObjectNode columns = this.job.template()
			.put("name", this.name)
			.put("cron", this.timing.cron())
			.put("zone", this.timing.zone())
			.put("rate_millis", (rate != null) ? rate.toMillis() : null)
			.put("misfire", this.misfire.name())
			.put("catch_up_limit", this.catchUpLimit)
			.put("overlap", this.overlap.name())
			.put("jitter_millis", this.jitter.toMillis());
		// Left out unless set. A declaration is known by the hash of this text, and
		// version 1
		// had none of these.
		Optional.ofNullable(this.timing.fixedDelay())
			.ifPresent((delay) -> columns.put("delay_millis", delay.toMillis()));
		Optional.ofNullable(this.bounds.start()).ifPresent((start) -> columns.put("starts_at", start.toString()));
		Optional.ofNullable(this.bounds.end()).ifPresent((end) -> columns.put("ends_at", end.toString()));
		return columns.toString();
	}

}
