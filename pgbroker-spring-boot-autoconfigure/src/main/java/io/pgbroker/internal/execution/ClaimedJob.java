package io.pgbroker.internal.execution;

import java.time.Instant;
import java.util.Map;

import io.pgbroker.JobRequest;
import io.pgbroker.internal.cluster.Leases.Lease;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.tenancy.TenancySettings;
import org.jspecify.annotations.Nullable;

/**
 * A job in one of this node's leases.
 *
 * @param attempt the number of the attempt to make, from 1
 * @param rescues how many nodes have died holding it since a handler last reported on it
 * @param limitedAs the type whose limits it has a permit of, if any
 * @param refundable whether its permit has to be spent before it starts
 */
public record ClaimedJob(Lane lane, Position position, RunId run, int attempt, int rescues, Instant scheduledFor,
		@Nullable String key, @Nullable String headersJson, ClaimedPayload payload, Lease lease,
		@Nullable String limitedAs, boolean refundable) {

	/**
	 * One dead node says little about the jobs that it held. A job that was there when a
	 * second one died runs apart from others of its kind, and then pays for its crashes.
	 */
	private static final int RESCUES_UNTIL_SUSPECT = 2;

	public boolean isSuspect() {
		return this.rescues >= RESCUES_UNTIL_SUSPECT;
	}

	/**
	 * Let go of a payload that was never used, and add what the end of its run means for
	 * other jobs.
	 */
	public void ended(Hints hints) {
		this.payload.take();
		if (this.limitedAs != null) {
			hints.addReady(new Lane(this.limitedAs, this.lane.tenant()), Position.HEAD);
		}
	}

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
				? TenancySettings.inHeaders(headers()) : Map.of();
	}

}
