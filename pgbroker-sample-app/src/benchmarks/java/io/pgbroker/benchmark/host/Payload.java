package io.pgbroker.benchmark.host;

import java.util.Base64;
import java.util.concurrent.ThreadLocalRandom;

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

	/**
	 * Return this payload with more bytes, of random text that PostgreSQL cannot
	 * compress.
	 */
	Payload padded(int bytes) {
		if (bytes == 0) {
			return this;
		}
		byte[] random = new byte[bytes / 4 * 3];
		ThreadLocalRandom.current().nextBytes(random);
		return new Payload(this.number, this.customer, this.email, Base64.getEncoder().encodeToString(random));
	}

}
