package io.pgbroker.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A worker as the harness sees it: one JVM after another, with the same settings.
 */
final class Worker implements AutoCloseable {

	private static final int TERMINATED_STATUS = 128 + 15;

	private final Path directory;

	private final String name;

	private final List<String> properties;

	private int starts;

	private Child process;

	Worker(Path directory, String name, List<String> properties) {
		this.directory = directory;
		this.name = name;
		this.properties = properties;
	}

	/**
	 * Start a JVM, without waiting for it.
	 */
	Worker launch() throws IOException {
		this.starts++;
		List<String> command = WorkerJvm.command();
		command.addAll(List.of(this.directory.toString(), processName(),
				"--spring.threads.virtual.enabled=" + Boolean.getBoolean("test.virtual-threads")));
		this.properties.forEach((property) -> command.add("--" + property));
		this.process = new Child(command, this.directory.resolve(this.name + ".log"));
		return this;
	}

	Worker awaitReady() {
		this.process.awaitReady(() -> Files.exists(WorkerApplication.readyFile(this.directory, processName())));
		return this;
	}

	Worker start() throws IOException {
		return launch().awaitReady();
	}

	private String processName() {
		return this.name + "." + this.starts;
	}

	Child process() {
		return this.process;
	}

	void kill() {
		living().kill();
	}

	/**
	 * Have the JVM halt as soon as a transactional handler has committed, and wait for
	 * that.
	 */
	void haltAfterACommit() throws IOException {
		Child doomed = living();
		Files.createFile(RunLog.haltFile(this.directory, processName()));
		assertThat(doomed.awaitExit()).as("exit status of %s", doomed).isEqualTo(Handlers.HALT_STATUS);
	}

	void freeze() {
		living().signal("STOP");
	}

	void thaw() {
		living().signal("CONT");
	}

	/**
	 * Send {@code SIGTERM}, and wait for the shutdown.
	 */
	void stop() {
		living().signal("TERM");
		assertThat(this.process.awaitExit()).as("exit status of %s", this.process).isEqualTo(TERMINATED_STATUS);
	}

	/**
	 * No fault may make a worker exit, and a restart must not hide that one did.
	 */
	private Child living() {
		if (!this.process.isAlive()) {
			throw new AssertionError(this.process + " exited by itself, with status " + this.process.awaitExit());
		}
		return this.process;
	}

	@Override
	public void close() {
		if (this.process != null) {
			this.process.kill();
		}
	}

}
