package io.pgbroker.internal.payload;

import java.io.ByteArrayOutputStream;

import tools.jackson.databind.ObjectWriter;

/**
 * Stops a value that is being written as soon as it passes a size.
 */
final class BoundedBuffer extends ByteArrayOutputStream {

	private final long limit;

	private long offered;

	private BoundedBuffer(long limit) {
		super(0);
		this.limit = limit;
	}

	/**
	 * Write a value as JSON.
	 * @throws TooLargeException if it has more bytes than the limit
	 */
	static byte[] write(ObjectWriter writer, Object value, long limit) {
		BoundedBuffer buffer = new BoundedBuffer(limit);
		try {
			writer.writeValue(buffer, value);
		}
		catch (RuntimeException ex) {
			// Jackson, or a serializer of the application's, may have wrapped the
			// refusal.
			TooLargeException.check(buffer.offered, limit);
			throw ex;
		}
		TooLargeException.check(buffer.offered, limit);
		return buffer.toByteArray();
	}

	@Override
	public synchronized void write(int value) {
		offer(1);
		super.write(value);
	}

	@Override
	public synchronized void write(byte[] bytes, int offset, int length) {
		offer(length);
		super.write(bytes, offset, length);
	}

	private void offer(int length) {
		// Jackson offers a refused chunk again when it closes.
		if (this.offered <= this.limit) {
			this.offered += length;
		}
		TooLargeException.check(this.offered, this.limit);
	}

}
