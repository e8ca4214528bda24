package io.pgbroker.chaos;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * A worker with a heap of 128 MB, whose JVM exits if any thread runs out of memory.
 */
class SmallHeapTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@TempDir
	Path directory;

	@Test
	void backlogsLargerThanTheHeapRunAndAPayloadThatCannotFitFails() throws IOException {
		TestNode producer = this.cluster.producer("pgbroker.max-payload-size=64MB");
		enqueue(producer, "large", 200, 1_000_000);
		enqueue(producer, "prefetched", 4_000, 16_000);
		long huge = producer.enqueue(JobRequest.of("large", "x".repeat(40_000_000)));
		Path log = this.directory.resolve("worker.log");
		Child worker = new Child(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx128m",
				"-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
				System.getProperty("java.class.path"), Application.class.getName(),
				"--spring.datasource.url=" + this.cluster.database().url()), log);
		this.cluster.closeLater(worker::kill);

		BooleanSupplier done = () -> this.cluster.database().count("pgbroker.history") == 4_200
				&& this.cluster.database().count("pgbroker.failed") == 1;
		await().atMost(Duration.ofMinutes(2))
			.pollInterval(Duration.ofMillis(200))
			.until(() -> !worker.isAlive() || done.getAsBoolean());
		assertThat(worker.isAlive()).as("The worker is alive. Its log:%n%s", Files.readString(log)).isTrue();
		assertThat(this.cluster.database().count("pgbroker.history WHERE attempt > 1")).isZero();
		assertThat(producer.awaitState(huge, JobState.FAILED).errors()).hasSize(2)
			.allSatisfy((error) -> assertThat(error.message()).contains("40000002 bytes", "heap"));
	}

	private static void enqueue(TestNode producer, String type, int jobs, int length) {
		producer.jdbc()
			.queryForObject("""
					WITH payload AS MATERIALIZED (SELECT to_jsonb(repeat('x', ?)) AS value)
					SELECT count(pgbroker.enqueue(?, value)) FROM payload, generate_series(1, ?)""", Long.class, length,
					type, jobs);
	}

	public static class Application {

		public static void main(String[] args) throws IOException {
			new SpringApplicationBuilder(TestCluster.Application.class, Application.class).web(WebApplicationType.NONE)
				.run(args);
			// Standard input ends when the test's JVM does.
			System.in.transferTo(OutputStream.nullOutputStream());
			Runtime.getRuntime().halt(1);
		}

		@JobHandler(value = "large", batchSize = 200, maxAttempts = 2, backoff = "10ms")
		void large(List<String> payloads) {
		}

		@JobHandler(value = "prefetched", queue = "other", batchSize = 2_000)
		void prefetched(List<String> payloads) {
		}

	}

}
