package io.pgbroker.store;

import java.time.Instant;
import java.util.Map;

import org.jspecify.annotations.Nullable;

/**
 * A job in one of this node's leases.
 *
 * @param attempt the number of the attempt to make, from 1
 * @param rescues how many nodes have died holding it since a handler last reported on it
 * @param payload {@code null} if it was too large to come with the claim
 */
@SuppressWarnings("ArrayRecordComponent")
public record ClaimedJob(String type, Position position, Run run, int attempt, int rescues, Instant scheduledFor,
		@Nullable String key, @Nullable String headersJson, byte @Nullable [] payload) {

	public Map<String, String> headers() {
		return Columns.headers(this.headersJson);
	}

}
