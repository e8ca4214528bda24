package io.pgbroker.internal.handler;

/**
 * Fails a job for good whose handler used its context in a way that cannot work. Another
 * attempt would do the same.
 */
public final class MisuseException extends IllegalStateException {

	public MisuseException(String message) {
		super(message);
	}

}
