package io.pgbroker.internal.execution;

/**
 * Unwinds a handler that has to wait. It is an {@link Error}, so that
 * {@code catch (Exception ex)} lets it pass.
 */
final class Suspension extends Error {

	Suspension() {
		super("The job waits, and its handler will run again. Let this error leave the handler.", null, false, false);
	}

}
