package io.pgbroker.internal.transaction;

import io.pgbroker.internal.jdbc.ScopedSql.Roles;
import org.jspecify.annotations.Nullable;

/**
 * The job whose handler is on this thread, as far as what the handler enqueues depends on
 * it.
 *
 * @param id 0 if there is none
 * @param roles set once a transaction of the job has taken a role
 */
public record CurrentJob(long id, @Nullable Roles roles) {

	public static final CurrentJob NONE = new CurrentJob(0, null);

	private static final ThreadLocal<CurrentJob> CURRENT = ThreadLocal.withInitial(() -> NONE);

	public static CurrentJob get() {
		return CURRENT.get();
	}

	public static void set(CurrentJob job) {
		CURRENT.set(job);
	}

}
