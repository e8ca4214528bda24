package io.pgbroker.internal.enqueue;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

import javax.sql.DataSource;

import io.pgbroker.JobState;
import io.pgbroker.JobTemplate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.dao.InvalidDataAccessApiUsageException;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class CallerConnectionTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void jobCommitsOrRollsBackWithTheCallersConnectionAndWakesWorkers() throws SQLException {
		TestNode node = this.cluster.worker("pgbroker.worker.poll-interval=1h");
		try (Connection connection = DriverManager
			.getConnection(this.cluster.database().url().replace("127.0.0.1", "localhost"))) {
			connection.setAutoCommit(false);
			long undone = node.jobs().enqueue(connection, request("plain")).id();
			connection.rollback();
			long id = node.jobs()
				.enqueueAll(connection, List.of(request("plain").uniqueKey("1"), request("plain").uniqueKey("2")))
				.get(1)
				.id();
			assertThat(node.jobs().find(id)).isEmpty();
			connection.commit();
			node.awaitState(id, JobState.SUCCEEDED);
			assertThat(node.jobs().find(undone)).isEmpty();
		}
	}

	@Test
	void lastConnectionOfThePoolCanBePassed() throws SQLException {
		TestNode node = this.cluster.producer("spring.datasource.hikari.maximum-pool-size=1");
		try (Connection connection = node.bean(DataSource.class).getConnection()) {
			node.jobs().enqueue(connection, request("plain").tenant("a"));
		}
		assertThat(this.cluster.database().count("pgbroker.job WHERE tenant = 'a'")).isOne();
	}

	@Test
	void copyOrOtherDatabaseIsRefusedAndItsTransactionGoesOn() throws SQLException {
		JobTemplate jobs = this.cluster.producer().jobs();
		for (TestDatabase other : List.of(TestDatabase.installed(), TestDatabase.empty())) {
			try (other; Connection connection = other.dataSource().getConnection()) {
				connection.setAutoCommit(false);
				assertThatExceptionOfType(InvalidDataAccessApiUsageException.class)
					.isThrownBy(() -> jobs.enqueue(connection, request("plain")))
					.withMessageContaining("or to a copy");
				assertThat(connection.createStatement().execute("SELECT")).isTrue();
			}
		}
		try (Connection h2 = DriverManager.getConnection("jdbc:h2:mem:")) {
			assertThatThrownBy(() -> jobs.enqueue(h2, request("plain"))).hasMessageContaining("not to PostgreSQL");
		}
	}

}
