package io.pgbroker.internal.handler;

import java.lang.reflect.Type;

import io.pgbroker.InvalidJobException;
import io.pgbroker.internal.enqueue.JobEncoder;
import org.jspecify.annotations.Nullable;

/**
 * Fails a job for good whose handler or step returned something that cannot be stored.
 * Another attempt would repeat the work, and end the same way.
 */
public final class UnstorableResultException extends RuntimeException {

	private UnstorableResultException(InvalidJobException refusal) {
		super(refusal.getMessage() + " The work has run, so the job is not retried.", refusal);
	}

	public static byte[] encode(JobEncoder encoder, String type, Object result, @Nullable Type readAs) {
		try {
			return encoder.encodeResult(type, result, readAs);
		}
		catch (InvalidJobException ex) {
			throw new UnstorableResultException(ex);
		}
	}

}
