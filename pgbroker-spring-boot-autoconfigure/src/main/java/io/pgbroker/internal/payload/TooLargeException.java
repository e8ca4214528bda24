package io.pgbroker.internal.payload;

/**
 * A value has more bytes than may be stored. The message goes on from the value's name.
 */
public final class TooLargeException extends RuntimeException {

	private TooLargeException(long bytes, long limit) {
		super("has at least " + bytes + " bytes; the limit is " + limit);
	}

	static void check(long bytes, long limit) {
		if (bytes > limit) {
			throw new TooLargeException(bytes, limit);
		}
	}

}
