package io.pgbroker;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * The attempt that a {@link JobHandler @JobHandler} method is running. Declare it as a
 * parameter. Its {@link JobSteps steps and waits} make the handler a workflow.
 */
public interface JobContext extends JobSteps {

	/**
	 * Return the job's id. It is the same in every attempt, which makes it a good
	 * idempotency key for calls to other systems.
	 * @return the id
	 */
	long id();

	/**
	 * Return the name under which the job is stored.
	 * @return the type's name, or one of its aliases
	 */
	String type();

	/**
	 * Return the number of this attempt. The count starts again after each wait.
	 * @return the number, from 1
	 */
	int attempt();

	/**
	 * Return the job's key.
	 * @return the key, or {@code null} if it has none
	 */
	@Nullable String key();

	/**
	 * Return the job's tenant.
	 * @return the tenant's name, or {@code null} if it has none
	 */
	@Nullable String tenant();

	/**
	 * Return the job's headers.
	 * @return an unmodifiable map
	 */
	Map<String, String> headers();

	/**
	 * Return when the job was first meant to run. Retries do not change it.
	 * @return the instant
	 */
	Instant scheduledFor();

	/**
	 * Return whether this attempt should stop: the job was cancelled, timed out or passed
	 * to another node, or this node's shutdown ran out of time. The handler's thread is
	 * interrupted as well. Any thread may ask.
	 * @return {@code true} if nothing that the handler still does can complete the job
	 */
	boolean isCancelled();

	/**
	 * Say how far this attempt has got. It never blocks, and others see it within a
	 * second, even while the handler's transaction is open. Any thread may call it.
	 * @param done the units that are done
	 * @param total the units that there are
	 * @param note what is happening, cut to 1,000 characters
	 */
	void progress(long done, long total, String note);

	/**
	 * Run the given work in a transaction that also completes the job, so that its writes
	 * happen exactly once. A handler that first calls a slow service does this last,
	 * instead of being {@code @Transactional} and holding a connection throughout.
	 * <p>
	 * Call it on the handler's thread, outside any transaction. If it throws, nothing was
	 * written: let the exception leave the handler. Once it returns, the job has
	 * succeeded.
	 * @param work the database writes
	 */
	default void completeInTransaction(Runnable work) {
		completeWithResult(() -> {
			work.run();
			return null;
		});
	}

	/**
	 * As {@link #completeInTransaction}, for a job that has a result.
	 * @param work the database writes, which return the job's result
	 */
	void completeWithResult(Supplier<? extends @Nullable Object> work);

	/**
	 * Return the group that this job is a member of.
	 * @return the group's id, or empty
	 */
	OptionalLong group();

	/**
	 * Return the jobs that this one waited for.
	 * @return their ids, in ascending order
	 */
	List<Long> parents();

	/**
	 * Return what a parent's handler returned. It is kept for as long as this job is
	 * live.
	 * @param <T> the result's type
	 * @param parent the parent's id
	 * @param type what to decode the result as
	 * @return the result, or empty if there is none
	 */
	<T> Optional<T> resultOf(long parent, Class<T> type);

	/**
	 * The work of a step.
	 *
	 * @param <T> its result's type
	 * @param <E> what it throws
	 */
	@FunctionalInterface
	interface Step<T, E extends Exception> {

		@Nullable T run() throws E;

	}

}
