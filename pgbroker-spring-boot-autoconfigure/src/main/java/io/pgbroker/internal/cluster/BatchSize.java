package io.pgbroker.internal.cluster;

import java.util.function.IntFunction;

/**
 * How much a {@link Loop} takes on in one statement. A batch that is too large for a
 * time-out would fail every time, so each failure shrinks the next batch, and a run of
 * successes lets it grow back. Not thread-safe.
 */
public final class BatchSize {

	private static final int SHRINK_FACTOR = 4;

	private static final int SUCCESSES_TO_DOUBLE = 16;

	private final int max;

	private int size;

	private int successes;

	public BatchSize(int max) {
		this.max = max;
		this.size = max;
	}

	/**
	 * Return the size of the next batch.
	 */
	public int get() {
		return this.size;
	}

	/**
	 * Do one batch, which is given its size, and learn from how it ends.
	 */
	public <T> T attempt(IntFunction<T> batch) {
		try {
			T result = batch.apply(this.size);
			if (++this.successes == SUCCESSES_TO_DOUBLE) {
				resize(this.size * 2);
			}
			return result;
		}
		catch (RuntimeException ex) {
			resize(this.size / SHRINK_FACTOR);
			throw ex;
		}
	}

	private void resize(int size) {
		this.size = Math.max(1, Math.min(size, this.max));
		this.successes = 0;
	}

}
