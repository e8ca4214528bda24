package io.pgbroker.benchmark.host;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobRequest;
import io.pgbroker.JobTemplate;

/**
 * Enqueues jobs that cannot run. The future and the blocked ones are of the type that is
 * drained.
 */
final class Backlog {

	private static final int PER_CALL = 1_000;

	private final JobTemplate jobs;

	private final JobAdmin admin;

	Backlog(JobTemplate jobs, JobAdmin admin) {
		this.jobs = jobs;
		this.admin = admin;
	}

	void enqueue(int quarter) {
		String paused = NumberedHandlers.type(0);
		this.admin.pauseType(paused);
		for (int first = 0; first < quarter; first += PER_CALL) {
			List<Payload> payloads = IntStream.range(first, Math.min(first + PER_CALL, quarter))
				.mapToObj(Payload::of)
				.toList();
			long parent = this.jobs
				.enqueueAll(
						payloads.stream().map((payload) -> JobRequest.of(payload).delay(Duration.ofDays(1))).toList())
				.get(0)
				.id();
			this.jobs.enqueueAll(payloads.stream().map((payload) -> JobRequest.of(payload).dependsOn(parent)).toList());
			for (String type : List.of(paused, "unknown")) {
				this.jobs.enqueueAll(payloads.stream().map((payload) -> JobRequest.of(type, payload)).toList());
			}
		}
	}

}
