package io.pgbroker.internal.outbox;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

import org.springframework.util.Assert;

/**
 * The record that each Kafka transaction carries, to say which batch it is. If a
 * {@code read_committed} consumer can see it, the batch committed.
 * <p>
 * Each term of a relay writes under a key of its own. Compaction so keeps the last marker
 * of each for ever, and no other installation, or copy of this one, can overwrite it.
 */
final class Markers {

	private static final String SEGMENT_BYTES = String.valueOf(16 << 20);

	private final KafkaClients clients;

	private final Admin admin;

	private final TopicPartition partition;

	private final byte[] key;

	Markers(KafkaClients clients, Admin admin, String topic, UUID installation) {
		this.clients = clients;
		this.admin = admin;
		this.partition = new TopicPartition(topic, 0);
		this.key = bytes(installation + " " + UUID.randomUUID());
	}

	String topic() {
		return this.partition.topic();
	}

	/**
	 * Create the topic if it is missing, and refuse one that would forget markers.
	 */
	void prepareTopic() throws ExecutionException, InterruptedException {
		ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, topic());
		String policy;
		try {
			policy = Objects.requireNonNull(this.admin.describeConfigs(List.of(topic)).values().get(topic))
				.get()
				.get(TopicConfig.CLEANUP_POLICY_CONFIG)
				.value();
		}
		catch (ExecutionException ex) {
			if (!(ex.getCause() instanceof UnknownTopicOrPartitionException)) {
				throw ex;
			}
			this.admin.createTopics(List.of(new NewTopic(topic(), Optional.of(1), Optional.empty())
				.configs(Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT,
						TopicConfig.SEGMENT_BYTES_CONFIG, SEGMENT_BYTES))))
				.all()
				.get();
			return;
		}
		Assert.state(policy.equals(TopicConfig.CLEANUP_POLICY_COMPACT), () -> "The topic '" + topic()
				+ "' has cleanup.policy=" + policy + ", and must have compact, or batches could be sent twice.");
	}

	ProducerRecord<byte[], byte[]> of(UUID batch) {
		return new ProducerRecord<>(topic(), this.partition.partition(), this.key, bytes(batch.toString()));
	}

	/**
	 * Ask only after {@code initTransactions}, which ends the batch's transaction one way
	 * or the other.
	 */
	boolean isCommitted(UUID batch, Duration patience) throws ExecutionException, InterruptedException {
		// The very end, since another installation's open transaction hides what follows
		// it from the consumer.
		long end = this.admin.listOffsets(Map.of(this.partition, OffsetSpec.latest()))
			.partitionResult(this.partition)
			.get()
			.offset();
		byte[] wanted = bytes(batch.toString());
		try (Consumer<byte[], byte[]> consumer = this.clients.committedConsumer()) {
			consumer.assign(List.of(this.partition));
			long start = System.nanoTime();
			while (consumer.position(this.partition) < end) {
				Assert.state(System.nanoTime() - start < patience.toNanos(),
						() -> "The topic '" + topic() + "' could not be read to its end");
				for (ConsumerRecord<byte[], byte[]> marker : consumer.poll(Duration.ofMillis(100))) {
					if (Arrays.equals(marker.value(), wanted)) {
						return true;
					}
				}
			}
			return false;
		}
	}

	private static byte[] bytes(String text) {
		return text.getBytes(StandardCharsets.UTF_8);
	}

}
