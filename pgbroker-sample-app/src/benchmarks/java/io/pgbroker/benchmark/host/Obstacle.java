package io.pgbroker.benchmark.host;

import java.util.function.IntFunction;
import java.util.stream.IntStream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobRequest;
import io.pgbroker.JobTemplate;

/**
 * Adds what a feature's healthy jobs are then timed beside. Its jobs all have the number
 * 0, so the {@link Tally} does not count them.
 */
final class Obstacle {

	private static final int PER_CALL = 1_000;

	private static final int ORDERED_KEYS = 1_000;

	private static final Payload SUCCEEDS = Payload.of(0);

	private static final Payload RETRIES = SUCCEEDS.withTemplate("retry");

	private static final Payload FAILS = SUCCEEDS.withTemplate("fail");

	private final JobTemplate jobs;

	private final JobAdmin admin;

	private final Feature feature;

	Obstacle(JobTemplate jobs, JobAdmin admin, Feature feature) {
		this.jobs = jobs;
		this.admin = admin;
		this.feature = feature;
	}

	/**
	 * Throw for the first job of a stuck key.
	 */
	static void throwIfStuck(Payload payload) {
		if (payload.equals(RETRIES)) {
			throw new IllegalStateException("This job waits to retry");
		}
		if (payload.equals(FAILS)) {
			throw new UnsupportedOperationException("This job fails");
		}
	}

	void add(int count) {
		switch (this.feature) {
			case RATE_PER_KEY -> enqueue(2 * count, (i) -> keyed(SUCCEEDS, i % count));
			case STUCK_KEYS -> {
				enqueue(count, (i) -> keyed((i % 2 == 0) ? RETRIES : FAILS, i));
				enqueue(count, (i) -> keyed(SUCCEEDS, i));
			}
			case ORDERED_KEYS -> enqueue(count, (i) -> keyed(SUCCEEDS, i % ORDERED_KEYS));
			case PRIORITIES -> enqueue(count, (i) -> JobRequest.of(SUCCEEDS));
			case PAUSES -> IntStream.range(0, count).forEach((i) -> {
				this.admin.pauseType("unrelated" + i);
				this.admin.pauseQueue("unrelated" + i);
			});
			default -> throw new IllegalStateException(this.feature + " has no obstacle");
		}
	}

	private static JobRequest keyed(Payload payload, int key) {
		return JobRequest.of(payload).key("obstacle" + key);
	}

	private void enqueue(int count, IntFunction<JobRequest> request) {
		for (int first = 0; first < count; first += PER_CALL) {
			this.jobs.enqueueAll(IntStream.range(first, Math.min(first + PER_CALL, count)).mapToObj(request).toList());
		}
	}

}
