package io.pgbroker.internal.handler;

/**
 * Marks an exception that repeats what a step threw in an earlier run. Every attempt
 * would get it again, so one that leaves the handler fails the job for good.
 */
public final class RecordedFailure extends Exception {

	public RecordedFailure(String step) {
		super("Step '" + step + "' threw this in an earlier run", null, false, false);
	}

}
