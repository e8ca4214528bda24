package io.pgbroker;

import java.time.Instant;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * The jobs of one type and {@link JobKey key} that wait, run or have failed. Each call
 * looks them up anew, and joins the caller's transaction as {@link JobTemplate} does.
 * Thread-safe.
 * <p>
 * A key belongs to a tenant. A call reaches the jobs of the {@link JobTenants#current()
 * current one}, or without one those that have none.
 *
 * @see JobTemplate#withKey(Class, Object)
 */
public interface KeyedJobs {

	/**
	 * Look the jobs up. Inside a transaction this also sees that transaction's own jobs.
	 * @return the jobs, oldest first
	 */
	List<Job> find();

	/**
	 * Cancel the jobs, as {@link JobTemplate#cancel} does.
	 * @return how many were cancelled
	 */
	int cancel();

	/**
	 * Move the jobs' start, as {@link JobTemplate#reschedule} does.
	 * @param runAt the new start
	 * @return how many it reached
	 */
	int reschedule(Instant runAt);

	/**
	 * Send each job a signal, as {@link JobTemplate#signal(long, String, Object)} does.
	 * @param name the signal's name
	 * @param value what the handlers get
	 * @return how many it reached
	 * @throws InvalidJobException if the signal is refused, or a job has 1,000 unread
	 * ones; none gets it, and the transaction is still usable
	 */
	default int signal(String name, Object value) {
		return signal(name, value, null);
	}

	/**
	 * As {@link #signal(String, Object)}, for a sender that may repeat itself.
	 * @param name the signal's name
	 * @param value what the handlers get
	 * @param idempotencyKey a job gets only the first signal that has this key
	 * @return how many it reached, counting those that already had it
	 */
	int signal(String name, Object value, @Nullable String idempotencyKey);

}
