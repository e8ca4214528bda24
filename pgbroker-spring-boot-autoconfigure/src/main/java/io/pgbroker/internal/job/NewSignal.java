package io.pgbroker.internal.job;

import org.jspecify.annotations.Nullable;

/**
 * A signal that has been checked and encoded.
 */
@SuppressWarnings("ArrayRecordComponent")
public record NewSignal(String name, byte[] value, @Nullable String idempotencyKey) {
}
