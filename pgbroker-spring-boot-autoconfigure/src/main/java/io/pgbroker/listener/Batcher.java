package io.pgbroker.listener;

import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * Gathers one queue's claimed jobs into what one call of a handler takes. Only the
 * claimer's thread uses it.
 */
final class Batcher {

	private final IdentityHashMap<JobEndpoint, Filling> filling = new IdentityHashMap<>();

	private final BiConsumer<JobEndpoint, List<Claimed>> ready;

	Batcher(BiConsumer<JobEndpoint, List<Claimed>> ready) {
		this.ready = ready;
	}

	void add(JobEndpoint endpoint, Claimed job) {
		// A job that has failed before would only break another batch.
		if (endpoint.batching().size() <= 1 || job.job().attempt() > 1 || job.isSuspect()) {
			this.ready.accept(endpoint, List.of(job));
			return;
		}
		Filling batch = this.filling.computeIfAbsent(endpoint,
				(key) -> new Filling(new ArrayList<>(), System.nanoTime() + endpoint.batching().maxWait().toNanos()));
		batch.jobs().add(job);
		if (batch.jobs().size() == endpoint.batching().size()) {
			this.filling.remove(endpoint);
			this.ready.accept(endpoint, batch.jobs());
		}
	}

	/**
	 * Let go of the batches that have waited long enough, or of all.
	 * @return how long until the next one has, at most {@code limit}
	 */
	Duration flush(boolean all, Duration limit) {
		long soonest = limit.toNanos();
		for (JobEndpoint endpoint : List.copyOf(this.filling.keySet())) {
			Filling batch = Objects.requireNonNull(this.filling.get(endpoint));
			long left = batch.dueAt() - System.nanoTime();
			if (all || left <= 0) {
				this.filling.remove(endpoint);
				this.ready.accept(endpoint, batch.jobs());
			}
			else {
				soonest = Math.min(soonest, left);
			}
		}
		return Duration.ofNanos(soonest);
	}

	private record Filling(List<Claimed> jobs, long dueAt) {
	}

}
