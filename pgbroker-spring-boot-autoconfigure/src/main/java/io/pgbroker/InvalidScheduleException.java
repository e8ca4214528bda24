package io.pgbroker;

import org.jspecify.annotations.Nullable;

/**
 * Thrown when a schedule, or a change to one, is refused. The caller's transaction is
 * still usable.
 */
public class InvalidScheduleException extends IllegalArgumentException {

	public InvalidScheduleException(String message) {
		super(message);
	}

	public InvalidScheduleException(String message, @Nullable Throwable cause) {
		super(message, cause);
	}

}
