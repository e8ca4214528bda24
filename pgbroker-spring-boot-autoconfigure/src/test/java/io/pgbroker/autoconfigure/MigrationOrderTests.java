package io.pgbroker.autoconfigure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import io.pgbroker.JobTemplate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import org.flywaydb.core.api.MigrationVersion;
import org.flywaydb.core.api.migration.Context;
import org.flywaydb.core.api.migration.JavaMigration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceInitializationAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;

class MigrationOrderTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@TempDir
	Path folder;

	@ParameterizedTest
	@CsvSource({ "FLYWAY, false, validate", "FLYWAY, true, validate", "FLYWAY, false, none" })
	void applicationsMigrationInstallsTheSchemaBeforeItIsUsed(Tool tool, boolean jpa, String mode) throws Exception {
		Path script = this.folder.resolve("script");
		Process print = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-cp",
				System.getProperty("java.class.path"), "io.pgbroker.internal.schema.SchemaScript", "pgbroker")
			.redirectOutput(script.toFile())
			.start();
		assertThat(print.waitFor()).isZero();
		application(tool, jpa, Files.readString(script)).with("pgbroker.migration.mode=" + mode).start();
		assertThat(jobs("pgbroker")).containsExactly("from a bean");
	}

	@Test
	void applicationsLiquibaseIncludesTheChangelogBeforeItIsChecked() throws IOException {
		application(Tool.LIQUIBASE, false, "")
			.with("spring.liquibase.change-log=classpath:io/pgbroker/autoconfigure/including-changelog.yaml",
					"pgbroker.migration.mode=validate")
			.start();
		assertThat(jobs("pgbroker")).containsExactly("from a bean");
	}

	@ParameterizedTest
	@CsvSource({ "FLYWAY, false, public", "FLYWAY, true, public", "FLYWAY, true, pgbroker", "LIQUIBASE, false, public",
			"LIQUIBASE, true, pgbroker", "SCRIPT, false, pgbroker", "SCRIPT, true, pgbroker" })
	void migrationCanEnqueue(Tool tool, boolean jpa, String schema) throws IOException {
		application(tool, jpa, "SELECT " + schema + ".enqueue('from a migration', '{}');")
			.with("pgbroker.schema=" + schema)
			.start();
		assertThat(jobs(schema)).containsExactly("from a migration", "from a bean");
	}

	@Test
	void poolThatFlywayFillsIsEnough() throws IOException {
		application(Tool.FLYWAY, false, "SELECT pgbroker.enqueue('from a migration', '{}');")
			.with("spring.datasource.hikari.maximum-pool-size=2")
			.start();
		assertThat(jobs("pgbroker")).containsExactly("from a migration", "from a bean");
	}

	@Test
	void poolThatFlywayFillsStillStartsOnASharedSchema() throws IOException {
		application(Tool.FLYWAY, false, "SELECT 1;")
			.with("spring.datasource.hikari.maximum-pool-size=2", "pgbroker.schema=public")
			.start();
		assertThat(jobs("public")).containsExactly("from a bean");
	}

	@Test
	void flywayCanCreateTheSchemaAsOneOfItsOwn() throws IOException {
		application(Tool.FLYWAY, false, "SELECT pgbroker.enqueue('from a migration', '{}');")
			.with("spring.flyway.schemas=public,pgbroker")
			.start();
		assertThat(jobs("pgbroker")).containsExactly("from a migration", "from a bean");
	}

	@Test
	void migrationCanCreateTheSchemaForAUserWhoMayNot() throws IOException {
		String user = "user_" + this.cluster.database().name();
		JdbcTemplate jdbc = this.cluster.database().jdbc();
		jdbc.execute("CREATE ROLE " + user);
		this.cluster.closeLater(() -> jdbc.execute("DROP OWNED BY " + user + " CASCADE; DROP ROLE " + user));
		application(Tool.FLYWAY, false, "CREATE SCHEMA pgbroker AUTHORIZATION " + user + ";")
			.with("spring.flyway.url=" + this.cluster.database().url(),
					"spring.datasource.hikari.connection-init-sql=SET ROLE " + user)
			.start();
		assertThat(jobs("pgbroker")).containsExactly("from a bean");
	}

	@Test
	void migrationCanCreateTheSchemaIfPgBrokerIsToldToInstallLast() throws IOException {
		application(Tool.FLYWAY, false, "CREATE SCHEMA pgbroker;").with("pgbroker.migration.install-first=false")
			.start();
		assertThat(jobs("pgbroker")).containsExactly("from a bean");
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void migrationBeanCanInjectTheTemplate(boolean jpa) throws IOException {
		application(Tool.FLYWAY, jpa, "SELECT 1;", EnqueuingMigration.class).start();
		assertThat(jobs("pgbroker")).containsExactlyInAnyOrder("from Java", "from a bean");
	}

	private TestCluster.Builder application(Tool tool, boolean jpa, String sql, Class<?>... beans) throws IOException {
		Path file = Files.writeString(this.folder.resolve("V1__shop.sql"), sql);
		List<Class<?>> sources = new ArrayList<>(List.of(EagerProducer.class, tool.configuration));
		sources.addAll(List.of(beans));
		if (jpa) {
			sources.add(WithJpa.class);
		}
		return this.cluster.node(sources.toArray(Class<?>[]::new))
			.with("pgbroker.worker.enabled=false", "spring.flyway.locations=filesystem:" + this.folder,
					"spring.liquibase.change-log=" + file.toUri(), "spring.liquibase.analytics-enabled=false",
					"spring.sql.init.mode=always", "spring.sql.init.data-locations=" + file.toUri());
	}

	private List<String> jobs(String schema) {
		return this.cluster.database()
			.jdbc()
			.queryForList("SELECT type FROM " + schema + ".job ORDER BY id", String.class);
	}

	enum Tool {

		FLYWAY(ApplicationMigrationTests.WithFlyway.class), LIQUIBASE(ApplicationMigrationTests.WithLiquibase.class),
		SCRIPT(WithScripts.class);

		private final Class<?> configuration;

		Tool(Class<?> configuration) {
			this.configuration = configuration;
		}

	}

	@ImportAutoConfiguration(DataSourceInitializationAutoConfiguration.class)
	static class WithScripts {

	}

	@AutoConfigurationPackage
	@ImportAutoConfiguration(HibernateJpaAutoConfiguration.class)
	static class WithJpa {

	}

	/**
	 * Without JPA, it is created before any migration.
	 */
	static class EagerProducer {

		EagerProducer(JobTemplate jobs) {
			jobs.enqueue(request("from a bean"));
		}

	}

	record EnqueuingMigration(JobTemplate jobs) implements JavaMigration {

		@Override
		public MigrationVersion getVersion() {
			return MigrationVersion.fromVersion("2");
		}

		@Override
		public String getDescription() {
			return "enqueue";
		}

		@Override
		public Integer getChecksum() {
			return null;
		}

		@Override
		public boolean canExecuteInTransaction() {
			return true;
		}

		@Override
		public void migrate(Context context) {
			this.jobs.enqueue(request("from Java"));
		}

	}

}
