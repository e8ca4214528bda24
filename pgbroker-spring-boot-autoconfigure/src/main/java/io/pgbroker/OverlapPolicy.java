package io.pgbroker;

/**
 * What a schedule does when its last firing is still running or has yet to start. One
 * that has failed, or waits to retry, never counts.
 */
public enum OverlapPolicy {

	/**
	 * Leave this firing out, and count it in {@link JobSchedule#overlapped()}.
	 */
	SKIP,

	/**
	 * Fire anyway.
	 */
	ALLOW

}
