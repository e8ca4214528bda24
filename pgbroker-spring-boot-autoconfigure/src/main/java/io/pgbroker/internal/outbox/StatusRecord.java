package io.pgbroker.internal.outbox;

import java.time.Duration;

import io.pgbroker.OutboxAdmin;
import org.jspecify.annotations.Nullable;

/**
 * The {@link OutboxAdmin.Status} that callers get.
 */
record StatusRecord(long pending, Duration lag, long parked, @Nullable String relay,
		@Nullable String problem) implements OutboxAdmin.Status {
}
