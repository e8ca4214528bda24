package io.pgbroker.internal.job;

import io.pgbroker.JobLimits;
import io.pgbroker.JobLimits.Rate;
import io.pgbroker.internal.jdbc.Columns;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Everything that limits when a type's jobs may start.
 *
 * @param skipFailed whether an ordered key goes on past a failed job
 */
public record Limits(JobLimits numbers, boolean ordered, boolean skipFailed) {

	public boolean isNone() {
		return !this.ordered && this.numbers.equals(JobLimits.NONE);
	}

	public ObjectNode json() {
		return json(this.numbers).put("ordered", this.ordered ? true : null)
			.put("skipFailed", this.skipFailed ? true : null);
	}

	/**
	 * What is not limited is {@code null}, so that an override can lift a declared limit.
	 */
	public static ObjectNode json(JobLimits limits) {
		return Columns.JSON.createObjectNode()
			.put("concurrency", (limits.maxConcurrency() > 0) ? limits.maxConcurrency() : null)
			.put("concurrencyPerKey", (limits.maxConcurrencyPerKey() > 0) ? limits.maxConcurrencyPerKey() : null)
			.set("rate", json(limits.rateLimit()))
			.set("ratePerKey", json(limits.rateLimitPerKey()));
	}

	private static @Nullable ObjectNode json(@Nullable Rate rate) {
		return (rate != null) ? Columns.JSON.createObjectNode()
			.put("permits", rate.permits())
			.put("seconds", rate.period().toMillis() / 1e3) : null;
	}

}
