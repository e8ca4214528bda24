package io.pgbroker.chaos;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

import io.pgbroker.EnqueuedJob;

import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * Producer threads that keep up a rate of jobs, and catch up after an outage.
 */
final class Load implements AutoCloseable {

	private static final int THREADS = 2;

	private static final int PAUSE_MILLIS = 100;

	private static final int MAX_BATCH = 500;

	private final AtomicLong serials = new AtomicLong();

	private final AtomicLong committed = new AtomicLong();

	private final AtomicLong rolledBack = new AtomicLong();

	private final List<CompletableFuture<Void>> threads = new ArrayList<>();

	private final long startedAt = System.nanoTime();

	private final Producer producer;

	private final double jobsPerSecond;

	/**
	 * Once set, the number of jobs to commit at full speed and stop at.
	 */
	private volatile long total = -1;

	Load(Producer producer, long seed, double jobsPerSecond) {
		this.producer = producer;
		this.jobsPerSecond = jobsPerSecond;
		Random seeds = new Random(seed);
		for (int i = 0; i < THREADS; i++) {
			Mix mix = new Mix(seeds.nextLong(), this.serials);
			this.threads
				.add(CompletableFuture.runAsync(() -> produce(mix), (work) -> new Thread(work, "load").start()));
		}
	}

	private void produce(Mix mix) {
		Optional<EnqueuedJob> toCancel = Optional.empty();
		while (this.total < 0 || committed() < this.total) {
			try {
				// From the batch before, so that it may be waiting, running or done.
				Optional<EnqueuedJob> now = toCancel;
				toCancel = Optional.empty();
				now.ifPresent((job) -> this.producer.cancel(job.id()));
				toCancel = enqueue(mix, mix.batch(batchSize()));
			}
			catch (DataAccessException | TransactionException ex) {
				// A fault. The ledger tells later whether the work committed.
			}
			Waits.sleep(PAUSE_MILLIS);
		}
	}

	private int batchSize() {
		double due = (this.total >= 0) ? this.total : this.jobsPerSecond * Waits.since(this.startedAt).toMillis() / 1e3;
		return (int) Math.min((due - committed()) / THREADS, MAX_BATCH);
	}

	private Optional<EnqueuedJob> enqueue(Mix mix, List<Task> tasks) {
		if (mix.rollsBack()) {
			this.producer.rollBack(tasks);
			this.rolledBack.addAndGet(tasks.size());
			return Optional.empty();
		}
		List<EnqueuedJob> jobs = this.producer.commit(tasks, mix::request);
		this.committed.addAndGet(jobs.size());
		return mix.toCancel(jobs);
	}

	long committed() {
		return this.committed.get();
	}

	long rolledBack() {
		return this.rolledBack.get();
	}

	/**
	 * Wait until a producer has committed again.
	 */
	void awaitCommit() {
		long before = committed();
		Waits.until("a producer commits", () -> {
			this.threads.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
			return committed() > before || this.threads.stream().allMatch(CompletableFuture::isDone);
		});
	}

	/**
	 * Stop, once at least this many jobs are committed.
	 */
	void finishAt(long jobs) {
		this.total = jobs;
		while (committed() < jobs) {
			awaitCommit();
		}
		this.threads.forEach(CompletableFuture::join);
	}

	@Override
	public void close() {
		this.total = 0;
	}

}
