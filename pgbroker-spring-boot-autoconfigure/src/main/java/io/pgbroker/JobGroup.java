package io.pgbroker;

import java.time.Instant;

import org.jspecify.annotations.Nullable;

/**
 * A run group as it was when it was looked up.
 *
 * @param id its id
 * @param name its name
 * @param sealed whether it has been sealed or cancelled
 * @param completedAt when it was first sealed with no unfinished member
 * @param unfinished the members that wait or run
 * @param succeeded the members that have succeeded
 * @param failed the members that have failed, and can be retried
 * @param cancelled the members that were cancelled
 * @param tenant whose group it is, if anyone's
 */
public record JobGroup(long id, String name, boolean sealed, @Nullable Instant completedAt, long unfinished,
		long succeeded, long failed, long cancelled, @Nullable String tenant) {
}
