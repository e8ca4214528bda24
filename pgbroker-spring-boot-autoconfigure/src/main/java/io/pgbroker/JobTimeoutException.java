package io.pgbroker;

import java.time.Duration;

/**
 * The recorded error of an attempt that outlived its {@link JobHandler#timeout()}. Its
 * stack trace shows where the handler was at that moment. Name it in
 * {@link JobHandler#noRetryFor()} to make a time-out final.
 */
public class JobTimeoutException extends RuntimeException {

	public JobTimeoutException(String type, Duration timeout) {
		super("The handler of '" + type + "' timed out after " + timeout);
	}

}
