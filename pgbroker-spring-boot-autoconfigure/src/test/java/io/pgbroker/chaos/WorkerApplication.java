package io.pgbroker.chaos;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestKafka;

import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

/**
 * The main class of a worker JVM. It takes the run's directory, a name, and Boot's usual
 * arguments.
 */
public final class WorkerApplication {

	private WorkerApplication() {
	}

	public static void main(String[] args) throws IOException {
		Path directory = Path.of(args[0]);
		RunLog runs = new RunLog(directory);
		runs.open(args[1]);
		Thread orphanWatch = new Thread(WorkerApplication::haltWithTheHarness, "orphan-watch");
		orphanWatch.setDaemon(true);
		orphanWatch.start();
		new SpringApplicationBuilder(TestCluster.Application.class, Handlers.class, Ticks.class, Flows.class,
				DurableFlows.class)
			.sources(Arrays.stream(args)
				.filter("--pgbroker.outbox.enabled=true"::equals)
				.map((arg) -> TestKafka.Starter.class)
				.toArray(Class<?>[]::new))
			.initializers((context) -> context.getBeanFactory().registerSingleton("runs", runs))
			.web(WebApplicationType.NONE)
			.bannerMode(Banner.Mode.OFF)
			.run(args);
		Files.createFile(readyFile(directory, args[1]));
	}

	static Path readyFile(Path directory, String name) {
		return directory.resolve(name + ".ready");
	}

	/**
	 * The harness never writes to standard input, which ends only when it dies.
	 */
	private static void haltWithTheHarness() {
		try {
			System.in.transferTo(OutputStream.nullOutputStream());
		}
		catch (IOException ex) {
			// As good as its end.
		}
		Runtime.getRuntime().halt(1);
	}

}
