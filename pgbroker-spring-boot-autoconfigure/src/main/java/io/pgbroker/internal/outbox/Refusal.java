package io.pgbroker.internal.outbox;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TopicAuthorizationException;

import org.springframework.core.NestedExceptionUtils;

/**
 * Kafka's answer that a batch has a record that it will never take.
 *
 * @param culprits empty if it is not known which: one bad record fails all those of its
 * transaction with the same error
 */
record Refusal(Throwable error, List<Message> culprits) {

	/**
	 * Return the refusal, unless the error may pass, or is not about the messages.
	 */
	static Optional<Refusal> of(Throwable error, List<Message> batch) {
		Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
		if (cause instanceof TopicAuthorizationException forbidden) {
			return Optional.of(ofTopics(cause, forbidden.unauthorizedTopics(), batch))
				.filter((refusal) -> !refusal.culprits().isEmpty());
		}
		if (cause instanceof RecordTooLargeException || cause instanceof RecordBatchTooLargeException
				|| cause instanceof InvalidRecordException || cause instanceof InvalidTopicException) {
			return Optional.of(new Refusal(cause, (batch.size() == 1) ? batch : List.of()));
		}
		return Optional.empty();
	}

	static Refusal ofTopics(Throwable error, Set<String> topics, List<Message> batch) {
		return new Refusal(error, batch.stream().filter((message) -> topics.contains(message.topic())).toList());
	}

}
