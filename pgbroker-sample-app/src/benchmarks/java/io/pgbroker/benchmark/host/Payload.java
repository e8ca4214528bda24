package io.pgbroker.benchmark.host;

import io.pgbroker.JobType;

/**
 * Every job's payload: about 90 bytes of JSON.
 *
 * @param number the job's number in its run, from 0
 * @param customer filler
 * @param email filler
 * @param template filler
 */
@JobType(Payload.TYPE)
public record Payload(int number, long customer, String email, String template) {

	static final String TYPE = "benchmark";

	public static Payload of(int number) {
		return new Payload(number, 1_000_000L + number, "customer" + number + "@example.com", "receipt");
	}

}
