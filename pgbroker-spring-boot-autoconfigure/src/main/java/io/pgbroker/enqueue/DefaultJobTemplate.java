package io.pgbroker.enqueue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.Job;
import io.pgbroker.JobFailedException;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.store.EnqueueStore;
import io.pgbroker.store.JobStore;
import io.pgbroker.store.NewJob;

import org.springframework.transaction.IllegalTransactionStateException;

/**
 * Encodes first, and only then touches the caller's transaction.
 */
public final class DefaultJobTemplate implements JobTemplate {

	private static final long MAX_AWAIT_PAUSE_MILLIS = 200;

	private final JobEncoder encoder;

	private final CallerTransactions transactions;

	private final LongSupplier runningJob;

	/**
	 * Create a template.
	 * @param runningJob gives the id of the job whose handler is on this thread, or 0
	 */
	public DefaultJobTemplate(JobEncoder encoder, CallerTransactions transactions, LongSupplier runningJob) {
		this.runningJob = runningJob;
		this.encoder = encoder;
		this.transactions = transactions;
	}

	@Override
	public EnqueuedJob enqueue(Object payload) {
		return store(List.of(this.encoder.encode(payload))).get(0);
	}

	@Override
	public EnqueuedJob enqueue(JobRequest request) {
		return enqueue((Object) request);
	}

	@Override
	public List<EnqueuedJob> enqueueAll(Collection<?> jobs) {
		List<NewJob> encoded = new ArrayList<>(jobs.size());
		for (Object job : jobs) {
			try {
				encoded.add(this.encoder.encode(job));
			}
			catch (InvalidJobException ex) {
				throw new InvalidJobException("No job was enqueued, since the one at index " + encoded.size()
						+ " is invalid. " + ex.getMessage(), ex.getCause());
			}
		}
		return encoded.isEmpty() ? List.of() : store(encoded);
	}

	private List<EnqueuedJob> store(List<NewJob> jobs) {
		return this.transactions
			.write((sql, hints) -> new EnqueueStore(sql, hints).enqueue(jobs, this.runningJob.getAsLong()));
	}

	@Override
	public Optional<Job> find(long id) {
		return this.transactions.read((sql) -> new JobStore(sql).find(id));
	}

	@Override
	public boolean cancel(long id) {
		return this.transactions.write((sql, hints) -> new JobStore(sql).cancel(id, hints));
	}

	@Override
	public boolean retry(long id) {
		return this.transactions.write((sql, hints) -> new JobStore(sql).retry(id, hints));
	}

	@Override
	public <T> Optional<T> result(long id, Class<T> type) {
		return this.transactions.read((sql) -> new JobStore(sql).result(id))
			.map((bytes) -> this.encoder.decode(bytes, type));
	}

	@Override
	public <T> Optional<T> await(long id, Class<T> type, Duration timeout)
			throws TimeoutException, InterruptedException {
		if (this.transactions.currentConnection() != null) {
			throw new IllegalTransactionStateException(
					"A job cannot be awaited inside a transaction: one that it enqueued would never start. Commit first.");
		}
		long start = System.nanoTime();
		while (true) {
			JobState state = this.transactions.read((sql) -> new JobStore(sql).state(id))
				.orElseThrow(() -> new NoSuchElementException(
						"Job " + id + " does not exist, or its retention has passed."));
			if (state == JobState.SUCCEEDED) {
				return result(id, type);
			}
			if (state == JobState.FAILED || state == JobState.CANCELLED) {
				throw new JobFailedException(find(id).orElseThrow());
			}
			Duration waited = Duration.ofNanos(System.nanoTime() - start);
			if (waited.compareTo(timeout) >= 0) {
				throw new TimeoutException("Job " + id + " is still " + state + " after " + timeout);
			}
			// Never late by more than a fifth of the time that the job took.
			Thread.sleep(Math.min(waited.toMillis() / 5 + 1, MAX_AWAIT_PAUSE_MILLIS));
		}
	}

}
