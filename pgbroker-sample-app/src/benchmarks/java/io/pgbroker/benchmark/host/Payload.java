package io.pgbroker.benchmark.host;

import java.util.Base64;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

import io.pgbroker.JobType;

/**
 * Every job's payload: about 150 bytes of JSON. {@code application.js} builds the same.
 *
 * @param number the job's number in its run, from 0
 * @param customer filler
 * @param email filler
 * @param name text that is not ASCII
 * @param tags a short list
 * @param template filler
 */
@JobType(Payload.TYPE)
public record Payload(int number, long customer, String email, String name, List<String> tags, String template) {

	static final String TYPE = "benchmark";

	public static Payload of(int number) {
		return new Payload(number, 1_000_000L + number, "customer" + number + "@example.com", "Zoë Müller, 東京",
				List.of("new", "gift", "express"), "receipt");
	}

	Payload withTemplate(String template) {
		return new Payload(this.number, this.customer, this.email, this.name, this.tags, template);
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
		return withTemplate(Base64.getEncoder().encodeToString(random));
	}

}
