package io.pgbroker.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Waiting, with limits that a loaded machine does not reach.
 */
final class Waits {

	static final Duration LIMIT = Duration.ofSeconds(90);

	private static final int POLL_MILLIS = 25;

	private Waits() {
	}

	static void until(String what, BooleanSupplier condition) {
		if (!within(LIMIT, condition)) {
			throw new AssertionError("Waited " + LIMIT.toSeconds() + " s in vain until " + what);
		}
	}

	static <T> T forValue(String what, Supplier<Optional<T>> value) {
		List<T> found = new ArrayList<>();
		until(what, () -> value.get().map(found::add).isPresent());
		return found.get(0);
	}

	/**
	 * Return whether the condition came true in time.
	 */
	static boolean within(Duration limit, BooleanSupplier condition) {
		long start = System.nanoTime();
		while (!condition.getAsBoolean()) {
			if (since(start).compareTo(limit) > 0) {
				return false;
			}
			sleep(POLL_MILLIS);
		}
		return true;
	}

	static Duration since(long nanoTime) {
		return Duration.ofNanos(System.nanoTime() - nanoTime);
	}

	static void sleep(long millis) {
		try {
			Thread.sleep(millis);
		}
		catch (InterruptedException ex) {
			Thread.currentThread().interrupt();
			throw new IllegalStateException("Interrupted", ex);
		}
	}

}
