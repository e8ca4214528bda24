package io.pgbroker;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks the bean method that runs the jobs of one type. It takes the payload, a
 * {@link JobContext}, or both. It is called through the bean's proxy, on a worker thread
 * of its queue. Returning completes the job, and stores any result; throwing anything
 * fails the attempt.
 * <p>
 * A job runs at least once. If the method is {@code @Transactional}, its writes commit
 * together with the job's completion, and so happen exactly once. They roll back on any
 * exception, checked ones included.
 * <p>
 * Text attributes may use <code>${...}</code> placeholders and <code>#{...}</code>
 * expressions, and {@code pgbroker.handlers.[<type>].*} overrides every attribute but the
 * type.
 */
@Target({ ElementType.METHOD, ElementType.ANNOTATION_TYPE })
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface JobHandler {

	/**
	 * The header in which an {@link #onFailure()} job has the failed job's id.
	 */
	String FAILED_JOB_HEADER = "pgbroker-failed-job";

	/**
	 * The job type. Defaults to the payload's {@link JobType @JobType}.
	 * @return the type's name
	 */
	String value() default "";

	/**
	 * The queue: a named pool of workers that handlers share.
	 * @return the queue's name
	 */
	String queue() default "default";

	/**
	 * How many attempts a job gets before it ends {@link JobState#FAILED FAILED}.
	 * @return at least 1
	 */
	int maxAttempts() default 25;

	/**
	 * How long to wait after a failed attempt. One duration is the first wait, which
	 * doubles for each later one, with jitter. Several are a timetable: each is waited
	 * exactly, and the last repeats until {@link #maxAttempts()} is reached.
	 * @return a duration such as {@code "30s"}, or several such as {@code "1m, 5m, 1h"}
	 */
	String backoff() default "10s";

	/**
	 * The wait at which {@link #backoff()} stops doubling. It does not shorten the waits
	 * of a timetable.
	 * @return a duration such as {@code "1h"}
	 */
	String maxBackoff() default "6h";

	/**
	 * How long an attempt may run. After that its thread is interrupted, the SQL of its
	 * transactions is cancelled, and it fails with a {@link JobTimeoutException}.
	 * @return a duration such as {@code "5m"}
	 */
	String timeout() default "30m";

	/**
	 * Exceptions that fail the job at once, whether thrown directly or as a cause.
	 * @return the exception types, subclasses included
	 */
	Class<? extends Throwable>[] noRetryFor() default {};

	/**
	 * Whether a {@code @Transactional} method commits together with the job's completion.
	 * Turn this off for a transaction on another {@code DataSource}: its writes then
	 * happen at least once.
	 * @return {@code false} to complete the job after the method's transaction
	 */
	boolean atomic() default true;

	/**
	 * The type of a job to enqueue, in the same transaction, when a job ends
	 * {@link JobState#FAILED FAILED} for any reason. It gets the failed job's payload,
	 * key and headers, and its id in the header {@value #FAILED_JOB_HEADER}.
	 * @return the type's name
	 */
	String onFailure() default "";

	/**
	 * How many jobs may run at once across the cluster.
	 * @return the limit, or 0 for none
	 */
	int maxConcurrency() default 0;

	/**
	 * How many jobs of one {@link JobKey key} may run at once across the cluster. Jobs
	 * without a key share one.
	 * @return the limit, or 0 for none
	 */
	int maxConcurrencyPerKey() default 0;

	/**
	 * How many jobs may start across the cluster in any period.
	 * @return a rate such as {@code "10/s"} or {@code "500 per 15m"}
	 */
	String rateLimit() default "";

	/**
	 * As {@link #rateLimit()}, for each key.
	 * @return a rate such as {@code "10/s"}
	 */
	String rateLimitPerKey() default "";

	/**
	 * Whether the jobs of one key run one at a time, in the order in which they were
	 * enqueued. A job that waits to retry keeps its place, and so does one that has
	 * failed.
	 * @return {@code true} to keep the order
	 */
	boolean ordered() default false;

	/**
	 * Whether an {@link #ordered()} key goes on past a failed job.
	 * @return {@code false} to hold the key until that job is retried or cancelled
	 */
	boolean skipFailed() default false;

	/**
	 * Makes this a batch handler, which takes only a {@code List} of up to this many
	 * payloads. If it throws, it is called again with each half, until the bad job is
	 * alone.
	 * @return from 1 to 2,000, or 0 for one job at a time
	 */
	int batchSize() default 0;

	/**
	 * How long a batch that is not full waits for more jobs.
	 * @return a duration such as {@code "1s"}
	 */
	String batchWait() default "0";

	/**
	 * The database role that the handler's transactions take, as with
	 * {@code SET LOCAL ROLE}. The application's user must be a member of it, and the
	 * method must be {@code @Transactional} or take a {@link JobContext}.
	 * @return the role's name, as in {@code pg_roles}
	 */
	String role() default "";

}
