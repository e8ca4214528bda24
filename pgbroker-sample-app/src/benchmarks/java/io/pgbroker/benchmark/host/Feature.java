package io.pgbroker.benchmark.host;

/**
 * What pgbroker's jobs or handler use, in the workloads that no peer takes part in.
 */
public enum Feature {

	NONE, UNIQUE_KEYS, GROUP, FAIL_ONCE, ORDERED_KEYS, CLUSTER_LIMIT, CHAIN, TENANTS, TYPES, BACKLOG, PRUNING,
	SLOW_JOBS, SQL_ENQUEUE;

	/**
	 * A role that is no superuser, so that row-level security binds it.
	 */
	public static final String BOUND_ROLE = "app";

}
