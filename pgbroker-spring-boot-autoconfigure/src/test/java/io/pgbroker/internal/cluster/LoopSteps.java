package io.pgbroker.internal.cluster;

import java.time.Duration;
import java.util.concurrent.Callable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Lets a test know that a {@link Loop} has had its chance, before it asserts that nothing
 * has happened.
 */
public final class LoopSteps {

	private LoopSteps() {
	}

	/**
	 * Wait for the end of a step that begins after this call.
	 */
	public static void awaitOne(Loop loop) {
		assertThat(loop.isRunning()).as("%s is running", loop).isTrue();
		// A step begins by taking the wake-up. Steps never overlap, so when the second
		// one begins, the first has ended.
		for (int i = 0; i < 2; i++) {
			loop.wake();
			until(() -> !loop.isWokenOrStopped());
		}
		// A step that is still under way could do what the test next expects of a hint.
		// The heartbeat never rests: its step listens until the next one begins.
		if (!(loop instanceof Node)) {
			until(() -> loop.stalledFor(Duration.ZERO).isEmpty());
		}
	}

	private static void until(Callable<Boolean> condition) {
		await().pollInterval(Duration.ofMillis(2)).until(condition);
	}

}
