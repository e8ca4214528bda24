package io.pgbroker.benchmark.host;

import java.util.List;

import io.pgbroker.JobKey;
import io.pgbroker.JobType;

/**
 * The same JSON as a {@link Payload}, for a job that has a key.
 *
 * @param number the job's number in its run, from 0
 * @param customer the key, which differs for each job
 * @param email filler
 * @param name filler
 * @param tags filler
 * @param template filler
 */
@JobType("keyed")
public record KeyedPayload(int number, @JobKey long customer, String email, String name, List<String> tags,
		String template) {

	static KeyedPayload of(Payload payload) {
		return new KeyedPayload(payload.number(), payload.customer(), payload.email(), payload.name(), payload.tags(),
				payload.template());
	}

	Payload withoutKey() {
		return new Payload(this.number, this.customer, this.email, this.name, this.tags, this.template);
	}

}
