package io.pgbroker.internal.outbox;

import java.util.Map;
import java.util.UUID;

import org.jspecify.annotations.Nullable;

/**
 * A message in the outbox, as it goes to Kafka.
 *
 * @param number its place in the outbox, once it is stored
 */
@SuppressWarnings("ArrayRecordComponent")
record Message(long number, UUID id, String topic, byte @Nullable [] key, byte @Nullable [] value,
		Map<String, byte @Nullable []> headers, String tenant) {
}
