package io.pgbroker.enqueue;

import io.pgbroker.store.ScopedSql.Roles;
import org.jspecify.annotations.Nullable;

/**
 * The job whose handler is on this thread.
 *
 * @param id 0 if there is none
 * @param roles set if its transactions take a role
 */
public record RunningJob(long id, @Nullable Roles roles) {

	public static final RunningJob NONE = new RunningJob(0, null);

}
