package io.pgbroker.store;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

import io.pgbroker.JobRequest;
import org.jspecify.annotations.Nullable;

/**
 * A job in one of this node's leases.
 *
 * @param attempt the number of the attempt to make, from 1
 * @param rescues how many nodes have died holding it since a handler last reported on it
 * @param payload {@code null} if it was too large to come with the claim
 */
@SuppressWarnings("ArrayRecordComponent")
public record ClaimedJob(Lane lane, Position position, Run run, int attempt, int rescues, Instant scheduledFor,
		@Nullable String key, @Nullable String headersJson, byte @Nullable [] payload) {

	public String type() {
		return this.lane.type();
	}

	public Map<String, String> headers() {
		return Columns.headers(this.headersJson);
	}

	/**
	 * Return the settings that its headers ask for, by name.
	 */
	public Map<String, String> settings() {
		return (this.headersJson != null && this.headersJson.contains(JobRequest.SETTING_HEADER_PREFIX))
				? settings(headers()) : Map.of();
	}

	public static Map<String, String> settings(Map<String, String> headers) {
		Map<String, String> settings = new HashMap<>();
		headers.forEach((name, value) -> {
			if (name.startsWith(JobRequest.SETTING_HEADER_PREFIX)) {
				settings.put(name.substring(JobRequest.SETTING_HEADER_PREFIX.length()), value);
			}
		});
		return settings;
	}

}
