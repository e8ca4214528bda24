package io.pgbroker.chaos;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * What handlers did, in one file for each worker process. Lines are written unbuffered
 * and outside the database, so neither {@code kill -9} nor a rollback erases one.
 */
final class RunLog {

	private static final String SUFFIX = ".runs";

	private final Path directory;

	private FileOutputStream own;

	private Path haltFile;

	RunLog(Path directory) {
		this.directory = directory;
	}

	/**
	 * Begin this process's file.
	 */
	void open(String name) throws IOException {
		// Not a channel, which the interrupt of one handler would close for all.
		this.own = new FileOutputStream(this.directory.resolve(name + SUFFIX).toFile());
		this.haltFile = haltFile(this.directory, name);
	}

	/**
	 * Return the file that tells a process to halt after its next handler's commit.
	 */
	static Path haltFile(Path directory, String name) {
		return directory.resolve(name + ".halt");
	}

	boolean haltsAfterCommit() {
		return Files.exists(this.haltFile);
	}

	void write(Task task, long jobId, Event event) throws IOException {
		this.own.write((task.serial() + "\t" + jobId + "\t" + event + "\n").getBytes(StandardCharsets.US_ASCII));
	}

	/**
	 * Return the files, which are in the text format of {@code COPY}.
	 */
	List<Path> files() {
		try (Stream<Path> files = Files.list(this.directory)) {
			return files.filter((file) -> file.toString().endsWith(SUFFIX)).toList();
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	long bytes() {
		return files().stream().mapToLong((file) -> file.toFile().length()).sum();
	}

	long count(Event event) {
		long count = 0;
		for (Path file : files()) {
			try (Stream<String> lines = Files.lines(file)) {
				count += lines.filter((line) -> line.endsWith("\t" + event)).count();
			}
			catch (IOException ex) {
				throw new UncheckedIOException(ex);
			}
		}
		return count;
	}

	void await(int count, Event event) {
		Waits.until(count + " runs have " + event, () -> count(event) >= count);
	}

	/**
	 * Let the held tasks of every process end.
	 */
	void release() throws IOException {
		Files.createFile(this.directory.resolve("released"));
	}

	boolean isReleased() {
		return Files.exists(this.directory.resolve("released"));
	}

	enum Event {

		STARTED,

		/**
		 * The handler is about to throw, as its task asks.
		 */
		THROWN,

		/**
		 * The handler is about to return.
		 */
		RETURNED

	}

}
