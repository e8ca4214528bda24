package io.pgbroker.internal.claim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

import io.pgbroker.internal.execution.ClaimedJob;
import io.pgbroker.internal.execution.PayloadBudget;
import io.pgbroker.internal.handler.JobEndpoint;

/**
 * Gathers one queue's claimed jobs into what one call of a handler takes, by their number
 * and their bytes. Only the claimer's thread uses it.
 */
final class Batcher {

	/**
	 * Jobs in a batch that is filling take no worker's room, so only this bounds them.
	 */
	private static final int MAX_FILLING = 200;

	private final Map<Kind, Filling> filling = new LinkedHashMap<>();

	private final BiConsumer<JobEndpoint, List<ClaimedJob>> ready;

	private final PayloadBudget budget;

	Batcher(QueueContainer queue, PayloadBudget budget, BiConsumer<JobEndpoint, List<ClaimedJob>> ready) {
		this.budget = budget;
		this.ready = ready;
		if (queue.getTypes().stream().anyMatch((type) -> queue.jobsPerCall(type) > 1)) {
			budget.shareWith(queue.getQueue(), queue.getConcurrency());
		}
	}

	void add(JobEndpoint endpoint, ClaimedJob job) {
		job.payload().countAgainst(this.budget);
		// A job that has failed before would only break another batch.
		if (endpoint.batching().size() <= 1 || job.attempt() > 1 || job.isSuspect()) {
			this.ready.accept(endpoint, List.of(job));
			return;
		}
		Kind kind = new Kind(endpoint.type(), job.lane().tenant(), job.settings());
		Filling batch = this.filling.get(kind);
		if (batch != null && batch.bytes + job.payload().size() > this.budget.perBatch()) {
			letGo(kind, batch);
		}
		batch = this.filling.computeIfAbsent(kind, (key) -> new Filling(endpoint));
		batch.jobs.add(job);
		batch.bytes += job.payload().size();
		if (batch.jobs.size() == endpoint.batching().size() || batch.bytes >= this.budget.perBatch()) {
			letGo(kind, batch);
		}
	}

	private void letGo(Kind kind, Filling batch) {
		this.filling.remove(kind);
		this.ready.accept(batch.endpoint, batch.jobs);
	}

	/**
	 * Let go of the batches that have waited long enough, or of all.
	 * @return how long until the next one has, at most {@code limit}
	 */
	Duration flush(boolean all, Duration limit) {
		long soonest = limit.toNanos();
		for (Iterator<Filling> batches = this.filling.values().iterator(); batches.hasNext();) {
			Filling batch = batches.next();
			long left = batch.dueAt - System.nanoTime();
			if (all || left <= 0 || this.filling.size() > MAX_FILLING) {
				batches.remove();
				this.ready.accept(batch.endpoint, batch.jobs);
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

	private static final class Filling {

		private final JobEndpoint endpoint;

		private final long dueAt;

		private final List<ClaimedJob> jobs = new ArrayList<>();

		private long bytes;

		Filling(JobEndpoint endpoint) {
			this.endpoint = endpoint;
			this.dueAt = System.nanoTime() + endpoint.batching().maxWait().toNanos();
		}

	}

}
