package io.pgbroker.internal.execution;

import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;

import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.payload.Payloads;
import org.jspecify.annotations.Nullable;

import org.springframework.dao.DataRetrievalFailureException;

/**
 * Decodes the payloads of a starting execution, after reading those that did not come
 * with their claim.
 */
final class PayloadReader {

	private static final int READING_KILOBYTES = (int) Math.min(PayloadBudget.FOR_READING >> 10, Integer.MAX_VALUE);

	/**
	 * Reading and decoding take many times a payload's size for a moment, so a node's
	 * workers take turns. No handler runs meanwhile, which keeps the waits short.
	 */
	private final Semaphore reading = new Semaphore(READING_KILOBYTES, true);

	private final RunStore store;

	private final Payloads payloads;

	PayloadReader(RunStore store, Payloads payloads) {
		this.store = store;
		this.payloads = payloads;
	}

	/**
	 * Return the jobs' payloads in their order, or {@code null} if a job has been
	 * cancelled since its claim.
	 * @throws UndecodableException if this node cannot decode one
	 */
	@Nullable List<Object> read(List<ClaimedJob> jobs, Type type) throws InterruptedException {
		Map<Long, byte[]> stored = new HashMap<>();
		List<RunId> unread = new ArrayList<>(0);
		long unreadBytes = 0;
		for (ClaimedJob job : jobs) {
			byte[] bytes = job.payload().take();
			if (bytes != null) {
				stored.put(job.run().id(), bytes);
			}
			else {
				unread.add(job.run());
				unreadBytes += job.payload().size();
			}
		}
		if (unread.isEmpty()) {
			return decode(jobs, stored, type);
		}
		if (unreadBytes > PayloadBudget.FOR_ONE) {
			throw new UndecodableException(new IllegalStateException("The payload has " + unreadBytes
					+ " bytes, which is more than a quarter of the worker's heap. Raise -Xmx, and retry the job."));
		}
		int kilobytes = (int) Math.min(unreadBytes >> 10, READING_KILOBYTES);
		this.reading.acquire(kilobytes);
		try {
			stored.putAll(this.store.payloads(unread));
			if (stored.size() == jobs.size()) {
				return decode(jobs, stored, type);
			}
		}
		finally {
			this.reading.release(kilobytes);
		}
		if (this.store.stillOpen(unread).size() == unread.size()) {
			throw new DataRetrievalFailureException("The job's payload is missing from the table large_payload.");
		}
		return null;
	}

	private List<Object> decode(List<ClaimedJob> jobs, Map<Long, byte[]> stored, Type type) {
		try {
			return jobs.stream()
				.map((job) -> this.payloads.decode(Objects.requireNonNull(stored.remove(job.run().id())), type))
				.toList();
		}
		catch (RuntimeException | StackOverflowError ex) {
			throw new UndecodableException(ex);
		}
	}

	/**
	 * Its cause is this node's, so another node may be able to decode the payload.
	 */
	static final class UndecodableException extends RuntimeException {

		UndecodableException(Throwable cause) {
			super(cause);
		}

	}

}
