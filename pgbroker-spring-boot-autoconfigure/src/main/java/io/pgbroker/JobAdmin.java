package io.pgbroker;

import java.util.List;
import java.util.Set;

/**
 * Controls the flow of jobs across the cluster. Thread-safe. Each change is stored,
 * survives restarts, and commits at once, apart from any transaction of the caller's.
 * <p>
 * Pauses and limits affect every tenant. With a current tenant, or under row-level
 * security, they are refused outside {@link JobTenants#callAsOperator}.
 */
public interface JobAdmin {

	/**
	 * Stop every node from claiming jobs of a type. Those already claimed still run.
	 * @param type the type's name
	 */
	void pauseType(String type);

	/**
	 * Undo {@link #pauseType}.
	 * @param type the type's name
	 */
	void resumeType(String type);

	/**
	 * Stop every node from claiming jobs for a queue. Those already claimed still run.
	 * @param queue the queue's name, in any letter case
	 */
	void pauseQueue(String queue);

	/**
	 * Undo {@link #pauseQueue}.
	 * @param queue the queue's name, in any letter case
	 */
	void resumeQueue(String queue);

	/**
	 * Stop every node from claiming a tenant's jobs. Those already claimed still run.
	 * @param tenant the tenant's name
	 */
	void pauseTenant(String tenant);

	/**
	 * Undo {@link #pauseTenant}.
	 * @param tenant the tenant's name
	 */
	void resumeTenant(String tenant);

	/**
	 * Return the paused tenants, of those that the caller may see.
	 * @return their names
	 */
	Set<String> pausedTenants();

	/**
	 * Return the paused types.
	 * @return their names
	 */
	Set<String> pausedTypes();

	/**
	 * Return the paused queues.
	 * @return their names
	 */
	Set<String> pausedQueues();

	/**
	 * Put these limits in place of all four that the type's handler declares.
	 * @param type the type's name
	 * @param limits the limits
	 */
	void setLimits(String type, JobLimits limits);

	/**
	 * Go back to the limits that the type's handler declares.
	 * @param type the type's name
	 */
	void resetLimits(String type);

	/**
	 * Return the keys of an {@link JobHandler#ordered() ordered} type that a failed job
	 * is holding. Retrying or cancelling that job lets the key go on.
	 * @param type the type's name
	 * @return up to 1,000 keys, oldest job first
	 */
	List<StuckKey> stuckKeys(String type);

	/**
	 * A key that a failed job is holding.
	 *
	 * @param key the key, which is empty for the jobs that have none
	 * @param failedJobId the job to retry or cancel
	 */
	record StuckKey(String key, long failedJobId) {
	}

}
