package io.pgbroker;

import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

import org.jspecify.annotations.Nullable;

/**
 * Enqueues, finds, changes and signals jobs. Thread-safe.
 * <p>
 * A change joins the caller's Spring transaction, and commits or rolls back with it.
 * Outside a transaction, and in the callbacks that follow one, it commits by itself. In a
 * read-only transaction, or one on another {@code DataSource}, it is refused with an
 * {@link org.springframework.transaction.IllegalTransactionStateException}.
 * <p>
 * With a {@link JobTenants#current() current tenant}, new jobs are that tenant's, and
 * those of others cannot be seen.
 * <p>
 * Database failures are Spring {@link org.springframework.dao.DataAccessException}s.
 */
public interface JobTemplate {

	/**
	 * Enqueue a job that can run at once.
	 * @param payload an instance of a {@link JobType @JobType} class
	 * @return the new job
	 * @throws InvalidJobException if the job is refused; the transaction is still usable
	 */
	EnqueuedJob enqueue(Object payload);

	/**
	 * Enqueue a job with options.
	 * @param request what to run, and when
	 * @return the new job
	 * @throws InvalidJobException if the job is refused; the transaction is still usable
	 */
	EnqueuedJob enqueue(JobRequest request);

	/**
	 * Enqueue any number of jobs, all or none.
	 * @param jobs payloads, {@link JobRequest requests} or a mix of both
	 * @return the new jobs, in the same order
	 * @throws InvalidJobException if any job is refused; the transaction is still usable
	 */
	List<EnqueuedJob> enqueueAll(Collection<?> jobs);

	/**
	 * Enqueue a job in the transaction that a connection has open. It is never committed,
	 * rolled back or closed here.
	 * @param connection a connection to the very database that holds pgbroker's tables
	 * @param job a payload or a {@link JobRequest request}
	 * @return the new job
	 * @throws InvalidJobException if the job is refused; the transaction is still usable
	 * @throws org.springframework.dao.InvalidDataAccessApiUsageException if the
	 * connection is read-only, or leads to another database or a copy
	 */
	default EnqueuedJob enqueue(Connection connection, Object job) {
		return enqueueAll(connection, Collections.singletonList(job)).get(0);
	}

	/**
	 * As {@link #enqueue(Connection, Object)}, for any number of jobs, all or none.
	 * @param connection a connection to the very database that holds pgbroker's tables
	 * @param jobs payloads, {@link JobRequest requests} or a mix of both
	 * @return the new jobs, in the same order
	 */
	List<EnqueuedJob> enqueueAll(Connection connection, Collection<?> jobs);

	/**
	 * Look a job up. Inside a transaction this also sees that transaction's own jobs.
	 * @param id the job's id
	 * @return the job, or empty if it never existed or its retention has passed
	 */
	Optional<Job> find(long id);

	/**
	 * Return the progress that a running job's handler last reported.
	 * @param id the job's id
	 * @return the progress, or empty if the job is not running or this run has reported
	 * none
	 */
	Optional<JobDetails.Progress> progress(long id);

	/**
	 * Cancel a job that waits, runs or has failed. A handler that is running it, on any
	 * node, is interrupted, and its completing transaction rolls back.
	 * @param id the job's id
	 * @return {@code false} if the job is unknown, succeeded or already cancelled
	 */
	boolean cancel(long id);

	/**
	 * Run a {@link JobState#FAILED failed} job again. It keeps its id and its errors, and
	 * starts over at attempt 1.
	 * @param id the job's id
	 * @return {@code false} if the job is unknown or has not failed
	 */
	boolean retry(long id);

	/**
	 * Move the start of a job that waits for its time, a worker, its key or its parents,
	 * earlier or later. If it {@link JobContext#sleep sleeps}, the sleep ends then.
	 * @param id the job's id
	 * @param runAt the new start; the past means now
	 * @return {@code false} if the job is unknown, runs, waits for a signal or a child,
	 * has failed or has ended
	 * @throws InvalidJobException if the time is outside the years 1 to 9999; the
	 * transaction is still usable
	 */
	boolean reschedule(long id, Instant runAt);

	/**
	 * Reach jobs by what they are about.
	 * @param payloadType a {@link JobType @JobType} class, whose aliases count too
	 * @param key the key, which {@code toString()} turns into text as for
	 * {@link JobKey @JobKey}
	 * @return the jobs of that type and key
	 * @throws InvalidJobException if the class has no type name, or the key is
	 * {@code null}, blank or one that no job can have
	 */
	KeyedJobs withKey(Class<?> payloadType, Object key);

	/**
	 * As {@link #withKey(Class, Object)}, by the type's name. The aliases that running
	 * worker nodes declare for it count too.
	 * @param type the type's name
	 * @param key the key
	 * @return the jobs of that type and key
	 */
	KeyedJobs withKey(String type, Object key);

	/**
	 * Send a signal to a job. It is kept until the job's handler
	 * {@link JobContext#awaitSignal(String, Class, Duration) waits for it}.
	 * @param id the job's id
	 * @param name the signal's name
	 * @param value what the handler gets
	 * @return {@code false} if the job is unknown, succeeded or cancelled
	 * @throws InvalidJobException if the signal is refused, or the job has 1,000 unread
	 * ones; the transaction is still usable
	 */
	default boolean signal(long id, String name, Object value) {
		return signal(id, name, value, null);
	}

	/**
	 * As {@link #signal(long, String, Object)}, for a sender that may repeat itself.
	 * @param id the job's id
	 * @param name the signal's name
	 * @param value what the handler gets
	 * @param idempotencyKey a job gets only the first signal that has this key
	 * @return {@code false} if the job is unknown, succeeded or cancelled
	 */
	boolean signal(long id, String name, Object value, @Nullable String idempotencyKey);

	/**
	 * Return what a job's handler returned.
	 * @param <T> the result's type
	 * @param id the job's id
	 * @param type what to decode the result as
	 * @return the result, or empty if the job has not succeeded or returned nothing
	 */
	<T> Optional<T> result(long id, Class<T> type);

	/**
	 * Wait for a job to succeed, on any node. Call it outside a transaction.
	 * @param <T> the result's type
	 * @param id the job's id
	 * @param type what to decode the result as
	 * @param timeout how long to wait
	 * @return the result, or empty if the handler returned nothing
	 * @throws JobFailedException if the job failed or was cancelled
	 * @throws java.util.NoSuchElementException if there is no such job
	 * @throws TimeoutException if the job has not ended in time; it goes on
	 * @throws InterruptedException if the thread is interrupted
	 */
	<T> Optional<T> await(long id, Class<T> type, Duration timeout) throws TimeoutException, InterruptedException;

}
