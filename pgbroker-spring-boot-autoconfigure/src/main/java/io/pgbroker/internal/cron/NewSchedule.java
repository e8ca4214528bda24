package io.pgbroker.internal.cron;

import java.time.Duration;

import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import io.pgbroker.internal.enqueue.NewJob;

/**
 * A schedule that has been checked and encoded.
 */
record NewSchedule(String name, Timing timing, NewJob job, MisfirePolicy misfire, int catchUpLimit,
		OverlapPolicy overlap, Duration jitter) {

	/**
	 * Return its columns in the table {@code schedule}, as a JSON object.
	 */
	String definition() {
		Duration rate = this.timing.fixedRate();
		return this.job.template()
			.put("name", this.name)
			.put("cron", this.timing.cron())
			.put("zone", this.timing.zone())
			.put("rate_millis", (rate != null) ? rate.toMillis() : null)
			.put("misfire", this.misfire.name())
			.put("catch_up_limit", this.catchUpLimit)
			.put("overlap", this.overlap.name())
			.put("jitter_millis", this.jitter.toMillis())
			.toString();
	}

}
