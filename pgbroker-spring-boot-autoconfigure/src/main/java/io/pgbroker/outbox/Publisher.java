package io.pgbroker.outbox;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;

import io.pgbroker.OutboxTemplate;
import io.pgbroker.store.Message;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * The relay's link to Kafka for one term. After any exception it is of no more use.
 */
final class Publisher implements AutoCloseable {

	private static final Duration CLOSE_TIMEOUT = Duration.ofMillis(500);

	private final Admin admin;

	private final Markers markers;

	private final Producer<byte[], byte[]> producer;

	/**
	 * Waiting for these to be created has been tried.
	 */
	private final Set<String> missingTopics = new HashSet<>();

	Publisher(KafkaClients clients, String markerTopic, UUID installation) {
		this.admin = clients.admin();
		try {
			this.markers = new Markers(clients, this.admin, markerTopic, installation);
			this.producer = clients.producer("pgbroker-outbox-" + installation);
		}
		catch (RuntimeException ex) {
			this.admin.close(Duration.ZERO);
			throw ex;
		}
	}

	/**
	 * Fence every earlier producer of this installation, and have Kafka end its
	 * transaction.
	 */
	Markers fence() throws ExecutionException, InterruptedException {
		this.markers.prepareTopic();
		this.producer.initTransactions();
		return this.markers;
	}

	/**
	 * Publish a batch in one transaction. If this throws, the batch is in doubt.
	 * @return why it was aborted, if Kafka will never take it as it is
	 */
	Optional<Refusal> publish(UUID batch, List<Message> messages) throws Exception {
		for (String topic : messages.stream().map(Message::topic).distinct().toList()) {
			Throwable error = unusable(topic);
			if (error != null) {
				return Optional.of(Refusal.ofTopics(error, Set.of(topic), messages));
			}
		}
		this.producer.beginTransaction();
		AtomicReference<@Nullable Exception> firstError = new AtomicReference<>();
		Callback callback = (metadata, error) -> {
			if (error != null) {
				firstError.compareAndSet(null, error);
			}
		};
		try {
			send(this.markers.of(batch), callback);
			for (Message message : messages) {
				send(record(message), callback);
			}
			this.producer.flush();
		}
		catch (KafkaException ex) {
			firstError.compareAndSet(null, ex);
		}
		Exception error = firstError.get();
		if (error == null) {
			// Never aborted if it fails: a time-out does not say that it did not commit.
			this.producer.commitTransaction();
			return Optional.empty();
		}
		Refusal refusal = Refusal.of(error, messages).orElseThrow(() -> error);
		this.producer.abortTransaction();
		return Optional.of(refusal);
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	private void send(ProducerRecord<byte[], byte[]> record, Callback callback) {
		this.producer.send(record, callback);
	}

	/**
	 * Return why Kafka says that a topic cannot be used. Not hearing from Kafka is no
	 * such reason.
	 */
	private @Nullable Throwable unusable(String topic) throws ExecutionException, InterruptedException {
		try {
			if (!this.missingTopics.contains(topic)) {
				this.producer.partitionsFor(topic);
				return null;
			}
		}
		catch (KafkaException ex) {
			// The producer has only waited in vain, or was told of another topic. Ask.
		}
		try {
			this.admin.describeTopics(List.of(topic)).allTopicNames().get();
			this.missingTopics.remove(topic);
			return null;
		}
		catch (ExecutionException ex) {
			Throwable cause = ex.getCause();
			if (cause instanceof UnknownTopicOrPartitionException || cause instanceof TopicAuthorizationException
					|| cause instanceof InvalidTopicException) {
				this.missingTopics.add(topic);
				return cause;
			}
			throw ex;
		}
	}

	private static ProducerRecord<byte[], byte[]> record(Message message) {
		ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(message.topic(), message.key(), message.value());
		message.headers().forEach(record.headers()::add);
		record.headers()
			.add(OutboxTemplate.MESSAGE_ID_HEADER, message.id().toString().getBytes(StandardCharsets.UTF_8));
		if (!message.tenant().isEmpty()) {
			record.headers().add(OutboxTemplate.TENANT_HEADER, message.tenant().getBytes(StandardCharsets.UTF_8));
		}
		return record;
	}

	/**
	 * The producer aborts a transaction that it has not begun to commit.
	 */
	@Override
	public void close() {
		try {
			this.producer.close(CLOSE_TIMEOUT);
		}
		finally {
			this.admin.close(Duration.ZERO);
		}
	}

}
