package io.pgbroker;

import java.time.Duration;

import org.springframework.util.Assert;

/**
 * What a {@link JobRequest} says about merging with other jobs of its type.
 *
 * @param kind which of the request's options was used
 * @param key the key
 * @param period a debounce's longest wait, or an idempotency key's life
 */
public record Uniqueness(Kind kind, String key, Duration period) {

	public Uniqueness {
		Assert.notNull(key, "A job's unique or idempotency key must not be null");
		Assert.notNull(period, "The period of a job's key must not be null");
	}

	/**
	 * The ways to merge.
	 */
	public enum Kind {

		/**
		 * See {@link JobRequest#uniqueKey}.
		 */
		UNIQUE,

		/**
		 * See {@link JobRequest#debounce}.
		 */
		DEBOUNCE,

		/**
		 * See {@link JobRequest#idempotencyKey}.
		 */
		IDEMPOTENT

	}

}
