package io.pgbroker.benchmark;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

import io.pgbroker.autoconfigure.PgBrokerAutoConfiguration;
import io.pgbroker.benchmark.host.Host;
import io.pgbroker.benchmark.host.StartingApplication;

import org.springframework.util.Assert;

/**
 * The workload that starts one application in three new JVMs: without pgbroker, on an
 * empty database, and on the schema that this has installed.
 */
final class StartUps {

	private StartUps() {
	}

	static Map<Figure, Double> withAndWithout(Trial trial) throws Exception {
		Start without = start(trial, "--spring.autoconfigure.exclude=" + PgBrokerAutoConfiguration.class.getName());
		trial.expectRows("pg_namespace where nspname = 'pgbroker'", 0);
		Start first = start(trial);
		trial.expectRows("pgbroker.installation", 1);
		Start later = start(trial);
		return Map.of(Figure.START_WITHOUT, without.millis(), Figure.START_ADDED, later.millis() - without.millis(),
				Figure.FIRST_START_ADDED, first.millis() - without.millis(), Figure.HEAP_ADDED,
				(later.heap() - without.heap()) / 1e6, Figure.NON_HEAP_ADDED,
				(later.nonHeap() - without.nonHeap()) / 1e6);
	}

	private static Start start(Trial trial, String... arguments) throws Exception {
		List<String> command = new ArrayList<>(Hosts.java(List.of(), StartingApplication.class));
		command.addAll(List.of("--spring.config.name=benchmark", "--spring.main.web-application-type=none",
				"--spring.datasource.url=jdbc:" + trial.database().url()));
		command.addAll(List.of(arguments));
		Process process = HostProcess.builder(command).start();
		List<String> output = process.inputReader(StandardCharsets.UTF_8).lines().toList();
		Assert.state(process.waitFor() == 0, () -> "The application did not start: " + String.join("\n", output));
		String answer = output.stream().filter((line) -> line.startsWith(Host.ANSWER)).findFirst().orElseThrow();
		double[] numbers = Arrays.stream(answer.split(" ")).skip(1).mapToDouble(Double::parseDouble).toArray();
		return new Start(numbers[0], numbers[1], numbers[2]);
	}

	private record Start(double millis, double heap, double nonHeap) {
	}

}
