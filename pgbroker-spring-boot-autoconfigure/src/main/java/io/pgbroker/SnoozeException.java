package io.pgbroker;

import java.time.Duration;

import org.springframework.util.Assert;

/**
 * Thrown by a handler to run the job again later, without using an attempt or recording
 * an error. Like any exception, it rolls back a {@code @Transactional} handler's writes.
 */
public class SnoozeException extends RuntimeException {

	private final Duration delay;

	public SnoozeException(Duration delay) {
		super("Snooze for " + delay, null, true, false);
		Assert.notNull(delay, "'delay' must not be null");
		this.delay = delay;
	}

	public Duration getDelay() {
		return this.delay;
	}

}
