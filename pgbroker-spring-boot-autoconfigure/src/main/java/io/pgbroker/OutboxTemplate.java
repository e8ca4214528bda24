package io.pgbroker;

import java.util.Map;
import java.util.UUID;

import org.jspecify.annotations.Nullable;

/**
 * Publishes to Kafka if and only if the caller's transaction commits, and exactly once
 * for a {@code read_committed} consumer. Thread-safe. It joins transactions just as
 * {@link JobTemplate} does, and never waits for Kafka. The bean exists with
 * {@code pgbroker.outbox.enabled=true}.
 */
public interface OutboxTemplate {

	/**
	 * The header in which each record has its message's id.
	 */
	String MESSAGE_ID_HEADER = "pgbroker-message-id";

	/**
	 * The header in which a tenant's record has the tenant's name.
	 */
	String TENANT_HEADER = "pgbroker-tenant";

	/**
	 * Send a message. If another transaction that sent to this topic and key has
	 * committed, its message comes first.
	 * @param topic the topic
	 * @param key the key, or {@code null} for none
	 * @param value bytes, which go as they are; a string, which goes as UTF-8; anything
	 * that the {@link PayloadCodec} can encode; or {@code null} for a tombstone
	 * @return the message's id
	 * @throws InvalidJobException if the message is refused; the transaction is still
	 * usable
	 */
	default UUID send(String topic, @Nullable String key, @Nullable Object value) {
		return send(topic, key, value, Map.of());
	}

	/**
	 * As {@link #send(String, String, Object)}, with headers.
	 * @param topic the topic
	 * @param key the key, or {@code null} for none
	 * @param value the value, or {@code null} for a tombstone
	 * @param headers each value is bytes, a string or {@code null}
	 * @return the message's id
	 */
	UUID send(String topic, @Nullable String key, @Nullable Object value, Map<String, ?> headers);

}
