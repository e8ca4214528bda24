package io.pgbroker.store;

import java.util.List;

import io.pgbroker.JobLimits;
import io.pgbroker.JobLimits.Rate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Everything that a type's gate enforces.
 *
 * @param skipFailed whether an ordered key goes on past a failed job
 */
public record Limits(JobLimits numbers, boolean ordered, boolean skipFailed) {

	public boolean isNone() {
		return !this.ordered && this.numbers.equals(JobLimits.NONE);
	}

	static String json(List<HandledType> types) {
		ObjectNode json = Columns.JSON.createObjectNode();
		for (HandledType type : types) {
			Limits limits = type.limits();
			if (!limits.isNone()) {
				json.set(type.name(), json(limits.numbers).put("ordered", limits.ordered ? true : null)
					.put("skipFailed", limits.skipFailed ? true : null));
			}
		}
		return json.toString();
	}

	/**
	 * What is not limited is {@code null}, so that an override can lift a declared limit.
	 */
	static ObjectNode json(JobLimits limits) {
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
