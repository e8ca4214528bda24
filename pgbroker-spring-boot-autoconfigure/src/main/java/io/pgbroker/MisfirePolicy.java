package io.pgbroker;

/**
 * What a schedule does about firings that were missed. A firing is missed once the next
 * is due too, or once it is later than {@code pgbroker.cron.misfire-threshold}. Those
 * that never fire are counted in {@link JobSchedule#missed()}.
 */
public enum MisfirePolicy {

	/**
	 * Fire once, for the latest instant.
	 */
	FIRE_ONCE,

	/**
	 * Wait for a firing that is on time.
	 */
	SKIP,

	/**
	 * Fire for each missed instant, or for the latest ones if there are more than the
	 * schedule's limit. These jobs never count as overlapping, and may run side by side.
	 */
	CATCH_UP

}
