package io.pgbroker.benchmark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import org.slf4j.bridge.SLF4JBridgeHandler;

import org.springframework.boot.logging.LoggingSystem;

/**
 * Runs the benchmarks and prints the report. {@code docs/performance.md} has the options.
 */
public final class Benchmarks {

	private final Options options;

	private final Server server;

	private final Hosts hosts;

	private final Results results = new Results();

	private Benchmarks(Options options, Server server, Hosts hosts) {
		this.options = options;
		this.server = server;
		this.hosts = hosts;
	}

	public static void main(String[] args) throws Exception {
		Options options = Options.fromSystemProperties();
		// Spring Boot would reset logback-driver.xml for each application in this
		// process.
		System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
		SLF4JBridgeHandler.removeHandlersForRootLogger();
		SLF4JBridgeHandler.install();
		if (options.workloads().contains(Workload.POOLED_DRAIN) && options.systems().contains(Contender.PGBROKER)) {
			PgBouncer.requireInstalled();
		}
		try (Server server = new Server(); Hosts hosts = new Hosts(options)) {
			Benchmarks benchmarks = new Benchmarks(options, server, hosts);
			for (Workload workload : options.workloads()) {
				benchmarks.measure(workload);
			}
			System.out.println(new Report(options, benchmarks.results).render(server.version()));
			Files.writeString(Path.of("target", "benchmarks.svg"), new Chart(benchmarks.results).svg());
		}
	}

	private void measure(Workload workload) throws Exception {
		List<Contender> turns = new ArrayList<>(this.options.contenders(workload));
		if (workload.runsOnce()) {
			for (Contender contender : turns) {
				this.results.add(contender, run(workload, contender, "once", 1));
			}
			return;
		}
		for (Contender contender : turns) {
			run(workload, contender, "warm-up", workload.warmUpSize());
		}
		for (int round = 1; round <= this.options.rounds(); round++) {
			for (Contender contender : turns) {
				this.results.add(contender, run(workload, contender, "round " + round, 1));
			}
			Collections.rotate(turns, -1);
		}
	}

	private Map<Figure, Double> run(Workload workload, Contender contender, String label, double size)
			throws Exception {
		try (Database database = this.server.createDatabase();
				Trial trial = new Trial(contender, database, this.hosts, this.options.scale() * size)) {
			Map<Figure, Double> figures = workload.run(trial);
			String summary = figures.entrySet()
				.stream()
				.sorted(Map.Entry.comparingByKey())
				.map((entry) -> entry.getKey().format(entry.getValue()))
				.collect(Collectors.joining(", "));
			System.out.printf("%-16s %-8s %-16s %s%n", Options.id(workload), label, contender.title(), summary);
			return figures;
		}
	}

}
