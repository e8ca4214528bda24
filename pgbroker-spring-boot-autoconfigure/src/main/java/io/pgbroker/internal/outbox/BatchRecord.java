package io.pgbroker.internal.outbox;

import java.time.Instant;

import io.pgbroker.OutboxAdmin;
import org.jspecify.annotations.Nullable;

/**
 * The {@link OutboxAdmin.Batch} that callers get.
 */
record BatchRecord(Instant endedAt, int size, boolean acknowledged,
		@Nullable String note) implements OutboxAdmin.Batch {
}
