package io.pgbroker.benchmark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import io.pgbroker.benchmark.host.Host;
import io.pgbroker.benchmark.host.PgBrokerAdapter;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Starts each system's processes when they are first needed, and keeps them to the end so
 * that their warm-up carries over.
 */
final class Hosts implements AutoCloseable {

	private final Options options;

	private final Map<Contender, List<HostProcess>> processes = new EnumMap<>(Contender.class);

	private @Nullable HostProcess smallHeap;

	Hosts(Options options) {
		this.options = options;
	}

	HostProcess get(Contender contender, int index) throws IOException, InterruptedException {
		List<HostProcess> started = this.processes.computeIfAbsent(contender, (key) -> new ArrayList<>());
		while (started.size() <= index) {
			Class<?> adapter = contender.adapter();
			started.add(new HostProcess(contender.title(), (adapter != null) ? host(adapter) : node()));
		}
		return started.get(index);
	}

	/**
	 * Return a process of pgbroker's that has a heap of 256 MB, and ends if that runs
	 * out.
	 */
	HostProcess withSmallHeap() throws IOException {
		if (this.smallHeap == null) {
			this.smallHeap = new HostProcess(Contender.PGBROKER.title(),
					host(PgBrokerAdapter.class, "-Xmx256m", "-XX:+ExitOnOutOfMemoryError"));
		}
		return this.smallHeap;
	}

	private List<String> host(Class<?> adapter, String... jvmArgs) {
		return java(Stream.concat(this.options.jvmArgs().stream(), Stream.of(jvmArgs)).toList(), Host.class,
				adapter.getName());
	}

	static List<String> java(List<String> jvmArgs, Class<?> main, String... arguments) {
		List<String> command = new ArrayList<>();
		command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
		command.addAll(jvmArgs);
		command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
		command.addAll(List.of(arguments));
		return command;
	}

	private List<String> node() throws IOException, InterruptedException {
		File folder = this.options.nodeFolder().toFile();
		long installed = new File(folder, "node_modules/.package-lock.json").lastModified();
		if (installed < new File(folder, "package-lock.json").lastModified()) {
			Process npm = new ProcessBuilder("npm", "ci", "--loglevel=error").directory(folder).inheritIO().start();
			Assert.state(npm.waitFor() == 0, () -> "'npm ci' failed in " + folder);
		}
		return List.of("node", new File(folder, "host.js").getPath());
	}

	@Override
	public void close() throws IOException, InterruptedException {
		if (this.smallHeap != null) {
			this.smallHeap.exit();
		}
		for (List<HostProcess> started : this.processes.values()) {
			for (HostProcess process : started) {
				process.exit();
			}
		}
	}

}
