package io.pgbroker.benchmark.host;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;

import io.pgbroker.JobContext;
import io.pgbroker.JobTemplate;

/**
 * Jobs that sleep, or wait for a signal, for longer than any run takes.
 */
final class Waiters {

	private static final String SIGNAL = "go";

	private static final Duration WAIT = Duration.ofDays(1);

	private static final Payload SLEEPS = Payload.of(0).withTemplate("sleep");

	private static final Payload AWAITS_SIGNAL = Payload.of(0).withTemplate("signal");

	private final JobTemplate jobs;

	private final Queue<Long> unsignalled = new ArrayDeque<>();

	Waiters(JobTemplate jobs) {
		this.jobs = jobs;
	}

	/**
	 * Wait if the job is one of these.
	 * @return the value of the signal that it waited for, or else its own payload
	 */
	static Payload waitIfAsked(Payload payload, JobContext context) {
		if (payload.equals(SLEEPS)) {
			context.sleep("sleep", WAIT);
		}
		return payload.equals(AWAITS_SIGNAL) ? context.awaitSignal(SIGNAL, Payload.class, WAIT).orElseThrow() : payload;
	}

	void add(int asleep, int awaitingSignal) {
		this.jobs.enqueueAll(Collections.nCopies(asleep, SLEEPS));
		List<Payload> payloads = Collections.nCopies(awaitingSignal, AWAITS_SIGNAL);
		this.jobs.enqueueAll(payloads).forEach((job) -> this.unsignalled.add(job.id()));
	}

	void signalNext(Payload value) {
		this.jobs.signal(this.unsignalled.remove(), SIGNAL, value);
	}

}
