package io.pgbroker.internal.claim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

import io.pgbroker.internal.execution.ClaimedJob;
import io.pgbroker.internal.handler.JobEndpoint;

/**
 * Gathers one queue's claimed jobs into what one call of a handler takes. Only the
 * claimer's thread uses it.
 */
final class Batcher {

	/**
	 * Jobs in a batch that is filling take no worker's room, so only this bounds them.
	 */
	private static final int MAX_FILLING = 200;

	private final Map<Kind, Filling> filling = new LinkedHashMap<>();

	private final BiConsumer<JobEndpoint, List<ClaimedJob>> ready;

	Batcher(BiConsumer<JobEndpoint, List<ClaimedJob>> ready) {
		this.ready = ready;
	}

	void add(JobEndpoint endpoint, ClaimedJob job) {
		// A job that has failed before would only break another batch.
		if (endpoint.batching().size() <= 1 || job.attempt() > 1 || job.isSuspect()) {
			this.ready.accept(endpoint, List.of(job));
			return;
		}
		Kind kind = new Kind(endpoint.type(), job.lane().tenant(), job.settings());
		Filling batch = this.filling.computeIfAbsent(kind, (key) -> new Filling(endpoint, new ArrayList<>(),
				System.nanoTime() + endpoint.batching().maxWait().toNanos()));
		batch.jobs().add(job);
		if (batch.jobs().size() == endpoint.batching().size()) {
			this.filling.remove(kind);
			this.ready.accept(endpoint, batch.jobs());
		}
	}

	/**
	 * Let go of the batches that have waited long enough, or of all.
	 * @return how long until the next one has, at most {@code limit}
	 */
	Duration flush(boolean all, Duration limit) {
		long soonest = limit.toNanos();
		for (Iterator<Filling> batches = this.filling.values().iterator(); batches.hasNext();) {
			Filling batch = batches.next();
			long left = batch.dueAt() - System.nanoTime();
			if (all || left <= 0 || this.filling.size() > MAX_FILLING) {
				batches.remove();
				this.ready.accept(batch.endpoint(), batch.jobs());
			}
			else {
				soonest = Math.min(soonest, left);
			}
		}
		return Duration.ofNanos(soonest);
	}

	/**
	 * What the jobs of one batch have in common, since they share a transaction.
	 */
	private record Kind(String type, String tenant, Map<String, String> settings) {
	}

	private record Filling(JobEndpoint endpoint, List<ClaimedJob> jobs, long dueAt) {
	}

}
