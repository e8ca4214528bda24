package io.pgbroker;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;

import org.jspecify.annotations.Nullable;

/**
 * Watches the outbox, and frees the messages that Kafka refused. Thread-safe, and
 * confined to the {@link JobTenants#current() current tenant}. Changes commit at once,
 * apart from any transaction of the caller's.
 */
public interface OutboxAdmin {

	/**
	 * Return how the outbox is doing.
	 * @return its status
	 */
	Status status();

	/**
	 * Return the messages that Kafka refused. Each holds back the later ones of its key.
	 * @return up to 1,000, oldest first
	 */
	List<ParkedMessage> parked();

	/**
	 * Return the latest batches, which a tenant does not see.
	 * @return up to 50, newest first
	 */
	List<Batch> batches();

	/**
	 * Publish a parked message again, and then the rest of its key.
	 * @param id the message's id
	 * @return whether it was parked
	 */
	boolean retry(UUID id);

	/**
	 * Publish every parked message again.
	 * @return how many there were
	 */
	long retryAll();

	/**
	 * Delete a parked message, and publish the rest of its key.
	 * @param id the message's id
	 * @return whether it was parked
	 */
	boolean discard(UUID id);

	/**
	 * The outbox at one moment.
	 *
	 * @param pending the messages that are not acknowledged yet. Past 1,000 it is an
	 * estimate, or for a tenant stays there
	 * @param lag the age of the oldest of them
	 * @param parked the messages that Kafka refused, counted up to 1,000
	 * @param relay the name of the node that relays
	 * @param problem why a relay last gave up, if nothing has been published since
	 */
	record Status(long pending, Duration lag, long parked, @Nullable String relay, @Nullable String problem) {
	}

	/**
	 * A message that Kafka refused.
	 *
	 * @param id its id
	 * @param topic its topic
	 * @param key its key
	 * @param tenant whose it is, if anyone's
	 * @param parkedAt when it was refused
	 * @param error why
	 */
	record ParkedMessage(UUID id, String topic, @Nullable String key, @Nullable String tenant, Instant parkedAt,
			String error) {
	}

	/**
	 * A batch that has ended.
	 *
	 * @param endedAt when
	 * @param size how many messages it had
	 * @param acknowledged whether Kafka has them, or else they went back to pending
	 * @param note what happened, if it was recovered or refused
	 */
	record Batch(Instant endedAt, int size, boolean acknowledged, @Nullable String note) {
	}

}
