package io.pgbroker.chaos;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobTemplate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class PhysicalCopyTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@Test
	void connectionToAPhysicalCopyIsRefusedButOneToTheRestartedServerIsNot(@TempDir Path folder) throws Exception {
		PostgresServer server = this.cluster.closeLater(new PostgresServer(folder, "server"));
		PostgresServer copy = this.cluster.closeLater(new PostgresServer(folder, "copy"));
		server.initialize();
		server.start();
		JobTemplate jobs = this.cluster.producer("spring.datasource.url=" + server.url()).jobs();
		enqueue(jobs, server);
		server.stop();
		copy.copyAsStandbyOf(server);
		Files.delete(folder.resolve("copy/standby.signal"));
		copy.start();
		server.start();
		assertThatThrownBy(() -> enqueue(jobs, copy)).hasMessageContaining("or to a copy");
		assertThat(enqueue(jobs, server).created()).isTrue();
		this.cluster.close();
	}

	private static EnqueuedJob enqueue(JobTemplate jobs, PostgresServer server) throws SQLException {
		try (Connection connection = DriverManager.getConnection(server.url())) {
			return jobs.enqueue(connection, request("plain"));
		}
	}

}
