package io.pgbroker;

import org.jspecify.annotations.Nullable;

/**
 * Thrown when a job or an outbox message is refused. Nothing has been stored, and the
 * caller's transaction is still usable.
 */
public class InvalidJobException extends IllegalArgumentException {

	public InvalidJobException(String message) {
		super(message);
	}

	public InvalidJobException(String message, @Nullable Throwable cause) {
		super(message, cause);
	}

}
