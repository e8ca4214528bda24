package io.pgbroker.internal.outbox;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Makes the relay's own clients from the application's producer settings, so that all
 * reach the same cluster.
 */
public final class KafkaClients {

	private final Map<String, Object> settings;

	public KafkaClients(Map<String, Object> producerSettings) {
		this.settings = Map.copyOf(producerSettings);
	}

	/**
	 * Return how long Kafka lets a transaction stay open.
	 */
	public Duration transactionTimeout() {
		return Duration.ofMillis(number(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG));
	}

	long number(String name) {
		Object value = Objects.requireNonNullElse(this.settings.get(name),
				ProducerConfig.configDef().defaultValues().get(name));
		return Long.parseLong(String.valueOf(value).strip());
	}

	Producer<byte[], byte[]> producer(String transactionalId) {
		Map<String, Object> settings = new HashMap<>(this.settings);
		// The application's own may expect other types than bytes, or spread a key.
		settings.keySet()
			.removeAll(Set.of(ProducerConfig.PARTITIONER_CLASS_CONFIG, ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG));
		// A missing topic holds up every other for this long.
		settings.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, 10_000);
		settings.putAll(Map.of(ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId, ProducerConfig.CLIENT_ID_CONFIG,
				clientId(), ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true, ProducerConfig.ACKS_CONFIG, "all",
				ProducerConfig.RETRIES_CONFIG, Integer.MAX_VALUE));
		return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
	}

	Consumer<byte[], byte[]> committedConsumer() {
		Map<String, Object> settings = connectionSettings();
		settings.putAll(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
				ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest", ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 50));
		return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
	}

	Admin admin() {
		Map<String, Object> settings = connectionSettings();
		settings.putAll(Map.of(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, 10_000,
				AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, 10_000));
		return Admin.create(settings);
	}

	private Map<String, Object> connectionSettings() {
		Map<String, Object> settings = new HashMap<>(this.settings);
		settings.keySet()
			.removeIf((name) -> ProducerConfig.configNames().contains(name)
					&& !AdminClientConfig.configNames().contains(name));
		settings.put(AdminClientConfig.CLIENT_ID_CONFIG, clientId());
		return settings;
	}

	private static String clientId() {
		return "pgbroker-outbox-" + UUID.randomUUID();
	}

}
