package io.pgbroker.autoconfigure;

import java.util.List;
import java.util.stream.Stream;

import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

import static org.assertj.core.api.Assertions.assertThat;

class ApplicationMigrationTests {

	private static final String RESOURCES = "classpath:io/pgbroker/autoconfigure/";

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@Test
	void applicationWithoutMigrationsGetsNoTables() {
		start();
		assertThat(applicationTables()).isEmpty();
	}

	@Test
	void applicationsFlywayStillRuns() {
		start(WithFlyway.class);
		assertThat(applicationTables()).containsExactly("flyway_schema_history", "orders");
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void applicationsLiquibaseStillRunsAndKeepsItsOwnHistory(boolean oursFirst) {
		if (oursFirst) {
			start();
		}
		else {
			this.cluster.node(WithLiquibase.class)
				.with(migrations())
				.with("pgbroker.migration.mode=none", "pgbroker.worker.enabled=false")
				.start();
		}
		start(WithLiquibase.class);
		assertThat(applicationTables()).containsExactly("databasechangelog", "databasechangeloglock", "orders");
		JdbcTemplate jdbc = this.cluster.database().jdbc();
		assertThat(jdbc.queryForList("SELECT author FROM databasechangelog", String.class)).containsExactly("shop");
	}

	private void start(Class<?>... migrations) {
		TestNode node = this.cluster
			.node(Stream.concat(Stream.of(migrations), Stream.of(ScriptedHandlers.class)).toArray(Class<?>[]::new))
			.with(migrations())
			.start();
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
	}

	private static String[] migrations() {
		return new String[] { "spring.flyway.locations=" + RESOURCES + "flyway",
				"spring.liquibase.change-log=" + RESOURCES + "shop-changelog.sql",
				"spring.liquibase.analytics-enabled=false" };
	}

	private List<String> applicationTables() {
		return this.cluster.database()
			.jdbc()
			.queryForList("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1", String.class);
	}

	@ImportAutoConfiguration(FlywayAutoConfiguration.class)
	static class WithFlyway {

	}

	@ImportAutoConfiguration(LiquibaseAutoConfiguration.class)
	static class WithLiquibase {

	}

}
