package io.pgbroker;

import java.util.Optional;

import org.jspecify.annotations.Nullable;

/**
 * Manages run groups: jobs that are counted, cancelled and followed up together. Open a
 * group, add jobs with {@link JobRequest#group(long)} in any number of transactions, and
 * seal it. Thread-safe. Changes take part in the caller's transaction just as
 * {@link JobTemplate}'s do.
 */
public interface JobGroups {

	/**
	 * The header in which a callback's job has its group's id.
	 */
	String GROUP_HEADER = "pgbroker-group";

	/**
	 * Open a group. Each callback is a payload, or a {@link JobRequest} with no start
	 * time, unique key, parents or group, and is enqueued at most once. The group belongs
	 * to the current tenant, or else to that of its callbacks, and so must its members.
	 * @param name what to call it; it need not be unique
	 * @param onSuccess the job for when the group is sealed and every member has
	 * succeeded
	 * @param onCompletion the job for when it is sealed and every member has succeeded,
	 * failed or been cancelled
	 * @return the group's id
	 */
	long open(String name, @Nullable Object onSuccess, @Nullable Object onCompletion);

	/**
	 * Say that the group is complete. From then on only the handlers of its members can
	 * add to it. This waits for the transactions that are adding to it.
	 * @param id the group's id
	 * @return whether it exists
	 */
	boolean seal(long id);

	/**
	 * Seal the group for good, and cancel every member that has not succeeded.
	 * @param id the group's id
	 * @return whether it exists
	 */
	boolean cancel(long id);

	/**
	 * Retry every failed member. If they then succeed, so does the group.
	 * @param id the group's id
	 * @return how many were retried
	 */
	long retryFailed(long id);

	/**
	 * Look a group up, which counts its members.
	 * @param id the group's id
	 * @return the group, or empty if it never existed or its retention has passed
	 */
	Optional<JobGroup> find(long id);

}
