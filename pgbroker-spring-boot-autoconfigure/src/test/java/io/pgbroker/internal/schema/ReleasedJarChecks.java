package io.pgbroker.internal.schema;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import javax.tools.ToolProvider;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/**
 * Upgrades what the released jar itself has written. It runs only on request, with that
 * jar's path in the system property {@code released.jar}, and leaves the rows in
 * {@code target/rows.sql}.
 */
class ReleasedJarChecks {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final Version1Shop shop = new Version1Shop(this.cluster);

	private String classPath;

	@BeforeEach
	void compileAgainstTheReleasedJar(@TempDir Path classes) {
		Path jar = Path.of(System.getProperty("released.jar", ""));
		assertThat(jar).as("The system property released.jar").isRegularFile();
		Stream<String> libraries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
			.filter((entry) -> entry.endsWith(".jar"));
		this.classPath = Stream.concat(Stream.of(classes.toString(), jar.toString()), libraries)
			.collect(Collectors.joining(File.pathSeparator));
		String source = "src/test/java/" + Version1Application.class.getName().replace('.', '/') + ".java";
		assertThat(ToolProvider.getSystemJavaCompiler()
			.run(null, null, null, "-proc:none", "-parameters", "-encoding", "UTF-8", "-cp", this.classPath, "-d",
					classes.toString(), source))
			.isZero();
	}

	@Test
	void upgradeWaitsForTheReleasedWorkerToDieAndThenFinishesItsWork() throws Exception {
		Released producer = start("producer", "pgbroker.worker.enabled=false").awaitReady();
		this.shop.setUp();
		Released worker = start("worker", "topic=" + this.shop.topic,
				"spring.kafka.producer.properties.max.request.size=2000",
				"spring.kafka.producer.properties.interceptor.classes="
						+ Version1Application.FreezingRelay.class.getName())
			.awaitReady();
		this.shop.publishAllTables();
		String name = this.cluster.database().jdbc().queryForObject("SELECT name FROM pgbroker.node", String.class);
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(this::upgrade)
			.withMessageContainingAll("alive", name);

		worker.process().destroyForcibly().waitFor();
		Files.writeString(Path.of("target", "rows.sql"), Version1Rows.freeze(this.cluster.database(), this.shop.topic));
		// Well within its lease of 30 seconds.
		await().atMost(Duration.ofSeconds(20))
			.ignoreException(InvalidSetupException.class)
			.untilAsserted(this::upgrade);
		this.shop.assertOpensWhole(MigrationMode.VALIDATE);
		TestNode node = this.shop.assertWorkIsFinished("first", "second");

		assertIsRefusedOrWorks(producer, node);
		Released restarted = start("worker");
		assertThat(restarted.process().waitFor(2, TimeUnit.MINUTES)).isTrue();
		assertThat(restarted.log()).content().contains("Upgrade pgbroker in this application");
		this.shop.roles.node("worker").with("pgbroker.tenancy.rls=true", "pgbroker.migration.mode=validate").start();
	}

	private void upgrade() {
		new SchemaInstaller(this.shop.roles.as("owner").getDataSource(), "pgbroker", null,
				new Tenancy("app.tenant", true))
			.install(MigrationMode.MIGRATE);
	}

	/**
	 * No upgrade can see a producer-only node, so one may outlive it.
	 */
	private static void assertIsRefusedOrWorks(Released producer, TestNode node) throws Exception {
		producer.process().getOutputStream().write('\n');
		producer.process().getOutputStream().close();
		assertThat(producer.process().waitFor(1, TimeUnit.MINUTES)).isTrue();
		assertThat(producer.lines("=== enqueued ").size() + producer.lines("=== refused ").size()).isEqualTo(7);
		for (String id : producer.lines("=== enqueued ")) {
			assertThat(node.awaitState(Long.parseLong(id), JobState.SUCCEEDED).payload().text())
				.isEqualTo("{\"text\":\"late\"}");
		}
	}

	private Released start(String role, String... properties) throws IOException {
		List<String> command = new ArrayList<>(
				List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1",
						"-cp", this.classPath, Version1Application.class.getName()));
		String[] logins = { "spring.datasource.url=" + this.cluster.database().url().replaceFirst("\\?.*", ""),
				"spring.datasource.username=" + this.shop.roles.name(role),
				"spring.datasource.password=" + TestRoles.PASSWORD,
				"pgbroker.migration.username=" + this.shop.roles.name("owner"),
				"pgbroker.migration.password=" + TestRoles.PASSWORD };
		Stream.of(logins, this.shop.properties(), properties)
			.flatMap(Stream::of)
			.forEach((it) -> command.add("--" + it));
		Path log = Files.createTempFile(Path.of("target"), "released-" + role + "-", ".log");
		Process process = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
		this.cluster.closeLater(() -> process.destroyForcibly().waitFor());
		return new Released(process, log);
	}

	private record Released(Process process, Path log) {

		Released awaitReady() {
			await("the released application, which logs to " + this.log).atMost(Duration.ofMinutes(2))
				.failFast(() -> !this.process.isAlive())
				.until(() -> !lines("=== ready").isEmpty());
			return this;
		}

		List<String> lines(String start) throws IOException {
			return Files.readAllLines(this.log)
				.stream()
				.filter((line) -> line.startsWith(start))
				.map((line) -> line.substring(start.length()))
				.toList();
		}

	}

}
