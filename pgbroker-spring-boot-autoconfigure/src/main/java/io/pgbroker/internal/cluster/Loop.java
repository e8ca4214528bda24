package io.pgbroker.internal.cluster;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

import org.springframework.context.SmartLifecycle;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/**
 * A chore that repeats on a thread of its own. It survives any failure, backing off
 * quietly until a step succeeds again, and can be stopped and started any number of
 * times. Steps never overlap, so what only they touch needs no lock.
 */
public abstract class Loop implements SmartLifecycle {

	/**
	 * The pause of a loop that has nothing to do until it is woken.
	 */
	protected static final Duration UNTIL_WOKEN = Duration.ofDays(1);

	private static final Duration FIRST_BACKOFF = Duration.ofMillis(50);

	private static final Duration MAX_BACKOFF = Duration.ofSeconds(1);

	private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

	protected final Log logger = LogFactory.getLog(getClass());

	private final String name;

	private final Phase phase;

	private volatile @Nullable Runner runner;

	private volatile boolean woken;

	private volatile boolean autoStartup = true;

	/**
	 * When the steps that have not yet succeeded began, in {@link System#nanoTime()}.
	 */
	private volatile @Nullable Long tryingSince;

	private volatile @Nullable String failure;

	protected Loop(String name, Phase phase) {
		this.name = "pgbroker-" + name;
		this.phase = phase;
	}

	/**
	 * Do the chore once.
	 * @return how long to pause before the next step, unless woken
	 */
	protected abstract Duration step() throws Exception;

	/**
	 * Called on the loop's thread after its last step.
	 */
	protected void finish() throws Exception {
	}

	/**
	 * Whether this loop's thread keeps the JVM from exiting.
	 */
	protected boolean keepsJvmAlive() {
		return false;
	}

	/**
	 * Have a step begin after this call, as soon as possible.
	 */
	public final void wake() {
		if (!this.woken) {
			this.woken = true;
			Runner current = this.runner;
			if (current != null) {
				LockSupport.unpark(current.thread);
			}
		}
	}

	/**
	 * For the test kit: never start, and leave each step to {@link #stepNow()}.
	 */
	public final void disableAutoStartup() {
		this.autoStartup = false;
	}

	@Override
	public final boolean isAutoStartup() {
		return this.autoStartup;
	}

	public final void stepNow() {
		Assert.state(!isRunning(), "The loop is running");
		try {
			step();
		}
		catch (Exception ex) {
			ReflectionUtils.rethrowRuntimeException(ex);
		}
	}

	/**
	 * Say what is wrong, if no step has succeeded although it has tried for this long.
	 */
	public final Optional<String> stalledFor(Duration patience) {
		Long since = this.tryingSince;
		return (isRunning() && since != null && System.nanoTime() - since > patience.toNanos()) ? Optional
			.of(this.name + " has made no progress for " + Duration.ofNanos(System.nanoTime() - since).toSeconds()
					+ " s: " + Objects.requireNonNullElse(this.failure, "it is waiting for an answer"))
				: Optional.empty();
	}

	/**
	 * Whether a step that waits for something else should return.
	 */
	protected final boolean isWokenOrStopped() {
		return this.woken || !isRunning();
	}

	protected static Duration shorter(Duration one, Duration other) {
		return (one.compareTo(other) < 0) ? one : other;
	}

	@Override
	public synchronized void start() {
		if (!isRunning()) {
			Runner previous = this.runner;
			Runner next = new Runner((previous != null) ? previous.thread : null);
			this.runner = next;
			next.thread.start();
		}
	}

	@Override
	public synchronized void stop() {
		Runner current = this.runner;
		if (current != null && isRunning()) {
			current.stop();
		}
	}

	@Override
	public final boolean isRunning() {
		Runner current = this.runner;
		return current != null && !current.stopped;
	}

	@Override
	public final int getPhase() {
		return this.phase.value();
	}

	private final class Runner {

		private final Thread thread;

		private volatile boolean stopped;

		private Duration backoff = Duration.ZERO;

		Runner(@Nullable Thread predecessor) {
			this.thread = new Thread(() -> run(predecessor), Loop.this.name);
			this.thread.setDaemon(!keepsJvmAlive());
		}

		private void run(@Nullable Thread predecessor) {
			try {
				if (predecessor != null) {
					predecessor.join();
				}
				while (!this.stopped) {
					stepAndPause();
				}
				synchronized (this) {
					// The interrupt from stop() was meant for the step, not for finish().
					Thread.interrupted();
				}
				finish();
			}
			catch (Exception ex) {
				Loop.this.logger.warn(Loop.this.name + " could not finish: " + describe(ex));
			}
		}

		private void stepAndPause() {
			Loop.this.woken = false;
			if (this.backoff.isZero()) {
				Loop.this.tryingSince = System.nanoTime();
			}
			try {
				Duration pause = step();
				Loop.this.tryingSince = null;
				Loop.this.failure = null;
				if (!this.backoff.isZero()) {
					Loop.this.logger.info(Loop.this.name + " has recovered");
					this.backoff = Duration.ZERO;
				}
				pause(pause, true);
			}
			catch (Throwable ex) {
				if (this.backoff.isZero() && !this.stopped) {
					Loop.this.logger.warn(Loop.this.name + " failed, and keeps trying: " + describe(ex));
				}
				Loop.this.failure = describe(ex);
				Loop.this.logger.debug(Loop.this.name + " failed", ex);
				this.backoff = shorter(this.backoff.multipliedBy(2).plus(FIRST_BACKOFF), MAX_BACKOFF);
				pause(this.backoff, false);
			}
		}

		private void pause(Duration pause, boolean wakeable) {
			long end = System.nanoTime() + pause.toNanos();
			long left = pause.toNanos();
			while (left > 0 && !this.stopped && !(wakeable && Loop.this.woken)) {
				LockSupport.parkNanos(left);
				left = end - System.nanoTime();
			}
		}

		void stop() {
			synchronized (this) {
				this.stopped = true;
				// Ends a pause, or a wait for the pool. A statement that was sent goes
				// on.
				this.thread.interrupt();
			}
			try {
				this.thread.join(STOP_TIMEOUT.toMillis());
			}
			catch (InterruptedException ex) {
				Thread.currentThread().interrupt();
			}
			this.thread.interrupt();
		}

		private static String describe(Throwable ex) {
			return NestedExceptionUtils.getMostSpecificCause(ex).toString();
		}

	}

}
