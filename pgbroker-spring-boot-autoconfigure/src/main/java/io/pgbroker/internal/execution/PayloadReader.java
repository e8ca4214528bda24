package io.pgbroker.internal.execution;

import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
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

	private static final byte[] DECODED = {};

	/**
	 * Reading and decoding take many times a payload's size for a moment, so a node's
	 * workers take turns. No handler runs meanwhile, which keeps the waits short.
	 */
	private final Semaphore reading = new Semaphore(READING_KILOBYTES, true);

	private final StartStore store;

	private final Payloads payloads;

	private final AddedFields addedFields;

	PayloadReader(StartStore store, Payloads payloads, UUID node) {
		this.addedFields = new AddedFields(store, node);
		this.store = store;
		this.payloads = payloads;
	}

	/**
	 * Return the jobs' payloads in their order, or {@code null} if a job has been
	 * cancelled since its claim.
	 * @throws UndecodableException if this node cannot decode one
	 * @throws AddedFieldException if one is for a newer node
	 */
	@Nullable List<Object> read(List<ClaimedJob> jobs, Type type) throws InterruptedException {
		byte[] only = (jobs.size() == 1) ? jobs.get(0).payload().take() : null;
		return (only != null) ? Collections.singletonList(decode(jobs.get(0), only, type)) : readAndDecode(jobs, type);
	}

	private @Nullable List<Object> readAndDecode(List<ClaimedJob> jobs, Type type) throws InterruptedException {
		byte[][] stored = new byte[jobs.size()][];
		List<RunId> unread = new ArrayList<>(0);
		long unreadBytes = 0;
		for (int i = 0; i < stored.length; i++) {
			ClaimedJob job = jobs.get(i);
			stored[i] = job.payload().take();
			if (stored[i] == null) {
				unread.add(job.run());
				unreadBytes += job.payload().size();
			}
		}
		if (unread.isEmpty()) {
			return decodeAll(jobs, stored, type);
		}
		if (unreadBytes > PayloadBudget.FOR_ONE) {
			throw new UndecodableException(new IllegalStateException("The payload has " + unreadBytes
					+ " bytes, which is more than a quarter of the worker's heap. Raise -Xmx, and retry the job."));
		}
		int kilobytes = (int) Math.min(unreadBytes >> 10, READING_KILOBYTES);
		this.reading.acquire(kilobytes);
		try {
			if (readInto(stored, jobs, unread)) {
				return decodeAll(jobs, stored, type);
			}
		}
		finally {
			this.reading.release(kilobytes);
		}
		if (this.store.areAllOpen(unread)) {
			throw new DataRetrievalFailureException("The job's payload is missing from the table large_payload.");
		}
		return null;
	}

	private boolean readInto(byte[][] stored, List<ClaimedJob> jobs, List<RunId> unread) {
		Map<Long, byte[]> read = this.store.payloads(unread);
		Arrays.setAll(stored, (i) -> read.getOrDefault(jobs.get(i).run().id(), stored[i]));
		return read.size() == unread.size();
	}

	private List<Object> decodeAll(List<ClaimedJob> jobs, byte[][] stored, Type type) {
		List<Object> decoded = new ArrayList<>(stored.length);
		for (int i = 0; i < stored.length; i++) {
			decoded.add(decode(jobs.get(i), stored[i], type));
			// So that a batch is not in memory twice.
			stored[i] = DECODED;
		}
		return Collections.unmodifiableList(decoded);
	}

	private Object decode(ClaimedJob job, byte[] stored, Type type) {
		Set<String> dropped = new HashSet<>();
		Object payload;
		try {
			payload = this.payloads.decode(stored, type, dropped);
		}
		catch (RuntimeException | StackOverflowError ex) {
			throw new UndecodableException(ex);
		}
		if (!dropped.isEmpty() && this.addedFields.areAmong(dropped, job)) {
			throw new AddedFieldException();
		}
		return payload;
	}

	/**
	 * A payload has a field that this node would drop, and that a newer one reads.
	 */
	static final class AddedFieldException extends RuntimeException {

		AddedFieldException() {
			super("The payload has a field that only a newer node reads.", null, false, false);
		}

	}

	/**
	 * This node cannot decode a payload. One with other code or a larger heap may.
	 */
	static final class UndecodableException extends RuntimeException {

		UndecodableException(Throwable cause) {
			super(cause);
		}

	}

}
