package io.pgbroker.benchmark.host;

/**
 * What pgbroker's jobs or handler use. Peers ignore it.
 */
public enum Feature {

	NONE, JOB_KEYS, UNIQUE_KEYS, GROUP, FAIL_ONCE, ORDERED_KEYS, CLUSTER_LIMIT, CHAIN, TENANTS, TYPES, BACKLOG,
	SLOW_JOBS, SQL_ENQUEUE, RATE_PER_KEY, STUCK_KEYS, PRIORITIES, PAUSES, WAITERS, SIGNALS;

	/**
	 * A role that is no superuser, so that row-level security binds it.
	 */
	public static final String BOUND_ROLE = "app";

}
