package io.pgbroker;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Thrown by a handler to fail this attempt and choose the wait before the next, as a
 * {@code Retry-After} header asks. On the last attempt the job fails. If it has a cause,
 * that is recorded as the attempt's error.
 */
public class RetryAfterException extends RuntimeException {

	private final Duration delay;

	private final boolean holdsKey;

	public RetryAfterException(Duration delay) {
		this(delay, null);
	}

	public RetryAfterException(Duration delay, @Nullable Throwable cause) {
		this(delay, cause, false);
	}

	private RetryAfterException(Duration delay, @Nullable Throwable cause, boolean holdsKey) {
		super("Retry after " + delay + ((cause != null) ? ": " + cause : ""), cause);
		Assert.notNull(delay, "'delay' must not be null");
		this.delay = delay;
		this.holdsKey = holdsKey;
	}

	/**
	 * Create one that also keeps the type's other jobs of this job's key from being
	 * claimed for that long, as a 429 from one customer's webhook calls for.
	 * @param delay how long to wait
	 * @return the exception to throw
	 */
	public static RetryAfterException holdingKey(Duration delay) {
		return holdingKey(delay, null);
	}

	/**
	 * As {@link #holdingKey(Duration)}, with the error to record.
	 * @param delay how long to wait
	 * @param cause why the attempt failed
	 * @return the exception to throw
	 */
	public static RetryAfterException holdingKey(Duration delay, @Nullable Throwable cause) {
		return new RetryAfterException(delay, cause, true);
	}

	public boolean holdsKey() {
		return this.holdsKey;
	}

	public Duration getDelay() {
		return this.delay;
	}

}
