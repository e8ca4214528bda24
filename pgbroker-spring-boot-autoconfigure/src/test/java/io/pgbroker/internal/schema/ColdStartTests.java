package io.pgbroker.internal.schema;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * One of the nodes is a process of its own, so that it can be killed.
 */
class ColdStartTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@AutoClose("shutdownNow")
	private final ExecutorService threads = Executors.newCachedThreadPool();

	@Test
	void sevenNodesStartAfterTheEighthIsKilledWhileMigrating() throws Exception {
		DdlLog ddl = DdlLog.of(this.cluster.database());
		Connection hold = this.cluster.closeLater(ddl.holdMigrations());
		Process first = startProcess();
		ddl.awaitSessionsWaitingForLocks(1);
		List<Future<TestNode>> others = startWorkers(7);
		ddl.awaitSessionsWaitingForLocks(8);

		first.destroyForcibly().waitFor();
		hold.close();

		assertAllWork(others);
		assertThat(ddl.installations()).isOne();
	}

	@Test
	void concurrentColdStartsInstallOnceWhateverTheDefaultIsolation() throws Exception {
		TestDatabase database = this.cluster.database();
		database.jdbc()
			.execute("ALTER DATABASE " + database.name() + " SET default_transaction_isolation = serializable");
		DdlLog ddl = DdlLog.of(database);
		Connection hold = this.cluster.closeLater(ddl.holdMigrations());
		List<Future<TestNode>> first = startWorkers(3);
		ddl.awaitSessionsWaitingForLocks(3);
		Process second = startProcess();
		ddl.awaitSessionsWaitingForLocks(4);

		hold.close();

		assertAllWork(first);
		assertThat(second.onExit().get(2, TimeUnit.MINUTES).exitValue()).isZero();
		assertThat(ddl.installations()).isOne();
	}

	private Process startProcess() throws IOException {
		Process process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
				"-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), Installer.class.getName(),
				this.cluster.database().url())
			.redirectErrorStream(true)
			.redirectOutput(Path.of("target", "cold-start.log").toFile())
			.start();
		this.cluster.closeLater(process::destroyForcibly);
		return process;
	}

	private List<Future<TestNode>> startWorkers(int count) {
		return IntStream.range(0, count).mapToObj((i) -> this.threads.submit(this::startWorker)).toList();
	}

	/**
	 * Without {@code SpringApplication}, whose logging set-up is not thread-safe.
	 */
	private TestNode startWorker() {
		AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
		TestPropertyValues
			.of("spring.datasource.url=" + this.cluster.database().url(),
					"spring.datasource.hikari.maximum-pool-size=3")
			.applyTo(context);
		context.register(TestCluster.Application.class, ScriptedHandlers.class);
		context.refresh();
		return this.cluster.closeLater(new TestNode(context));
	}

	private static void assertAllWork(List<Future<TestNode>> nodes) throws Exception {
		for (Future<TestNode> starting : nodes) {
			TestNode node = starting.get(2, TimeUnit.MINUTES);
			node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		}
	}

	static final class Installer {

		private Installer() {
		}

		public static void main(String[] args) {
			new SchemaInstaller(new DriverManagerDataSource(args[0]), "pgbroker").install(MigrationMode.MIGRATE);
		}

	}

}
