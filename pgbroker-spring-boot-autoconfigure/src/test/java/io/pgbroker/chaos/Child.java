package io.pgbroker.chaos;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * A process that the harness started. No other kind is ever signalled, and any that still
 * lives when this JVM exits is killed.
 */
final class Child {

	private static final Set<Child> living = ConcurrentHashMap.newKeySet();

	static {
		Runtime.getRuntime().addShutdownHook(new Thread(() -> living.forEach(Child::kill)));
	}

	private final Process process;

	private final Path log;

	/**
	 * Start a process, with its output appended to the log.
	 */
	Child(List<String> command, Path log) throws IOException {
		this.log = log;
		this.process = new ProcessBuilder(command).redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
			.start();
		living.add(this);
	}

	long pid() {
		return this.process.pid();
	}

	boolean isAlive() {
		return this.process.isAlive();
	}

	/**
	 * Wait until the process has come up, and fail at once if it exits instead.
	 */
	void awaitReady(BooleanSupplier ready) {
		Waits.until(this + " is ready", () -> {
			if (!isAlive()) {
				throw new AssertionError(this + " exited with status " + awaitExit());
			}
			return ready.getAsBoolean();
		});
	}

	int awaitExit() {
		Waits.until(this + " has exited", () -> !isAlive());
		living.remove(this);
		return this.process.exitValue();
	}

	/**
	 * Send a signal, named as {@code kill -s} names it, unless the process has exited.
	 */
	void signal(String name) {
		if (!isAlive()) {
			return;
		}
		try {
			Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + this.process.pid()).start();
			if (kill.onExit().join().exitValue() != 0 && isAlive()) {
				throw new IllegalStateException("Could not send SIG" + name + " to " + this);
			}
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/**
	 * {@code kill -9} the process and its descendants.
	 */
	void kill() {
		if (isAlive()) {
			// Stopped, it neither forks again nor reacts to the death of its children.
			signal("STOP");
			this.process.descendants().forEach(ProcessHandle::destroyForcibly);
			this.process.destroyForcibly();
		}
		awaitExit();
	}

	@Override
	public String toString() {
		return "the process that logs to " + this.log;
	}

}
