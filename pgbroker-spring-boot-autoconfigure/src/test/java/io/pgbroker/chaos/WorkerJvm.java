package io.pgbroker.chaos;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The command that starts a worker's JVM. A run starts dozens on a busy machine, so they
 * share an archive of the libraries' classes, made from what the first one loaded.
 */
final class WorkerJvm {

	private static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms128m",
			"-Xmx256m", "-XX:-UsePerfData");

	private static final String JARS = classPath(true);

	/**
	 * An archive fits one JDK and one list of jars.
	 */
	private static final String NAME = "classes-" + Integer.toHexString((Runtime.version() + JARS).hashCode());

	private static final Path ARCHIVE = Rig.HOME.resolve(NAME + ".jsa");

	private static final Path CLASS_LIST = Rig.HOME.resolve(NAME + ".txt");

	private WorkerJvm() {
	}

	static List<String> command() {
		// Directories cannot be archived, and so have to come last.
		return java(
				Files.exists(ARCHIVE) ? "-XX:SharedArchiveFile=" + ARCHIVE : "-XX:DumpLoadedClassList=" + CLASS_LIST,
				"-cp", JARS + File.pathSeparator + classPath(false), WorkerApplication.class.getName());
	}

	/**
	 * Make the archive with the help of this worker, unless an earlier run has.
	 */
	static void prepare(Worker trainee) throws IOException {
		// Tests run in two JVMs at once.
		try (FileChannel file = FileChannel.open(Rig.HOME.resolve(NAME + ".lock"), StandardOpenOption.CREATE,
				StandardOpenOption.WRITE); FileLock unused = file.lock()) {
			if (!Files.exists(ARCHIVE)) {
				makeArchive(trainee);
			}
		}
	}

	private static void makeArchive(Worker trainee) throws IOException {
		trainee.start().stop();
		Path unfinished = Rig.HOME.resolve(NAME + ".tmp");
		Child dump = new Child(java("-Xshare:dump", "-XX:SharedClassListFile=" + CLASS_LIST,
				"-XX:SharedArchiveFile=" + unfinished, "-cp", JARS), Rig.HOME.resolve(NAME + ".log"));
		assertThat(dump.awaitExit()).as("exit status of %s", dump).isZero();
		Files.move(unfinished, ARCHIVE);
	}

	private static List<String> java(String... arguments) {
		List<String> command = new ArrayList<>();
		command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
		command.addAll(QUICK_START);
		command.addAll(List.of(arguments));
		return command;
	}

	private static String classPath(boolean jars) {
		return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
			.filter((entry) -> !entry.isEmpty() && entry.endsWith(".jar") == jars)
			.collect(Collectors.joining(File.pathSeparator));
	}

}
