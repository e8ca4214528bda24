package io.pgbroker.internal.schema;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import liquibase.integration.spring.SpringLiquibase;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.core.io.DefaultResourceLoader;

import static org.assertj.core.api.Assertions.assertThat;

class OwnMigrationTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@ParameterizedTest
	@ValueSource(strings = { "pgbroker", "jobs" })
	void applicationsLiquibaseIncludesTheChangelog(String schema, @TempDir Path folder) throws Exception {
		Files.writeString(folder.resolve("own.yaml"), """
				databaseChangeLog:
				  - include: { file: io/pgbroker/schema/changelog.yaml }
				""");
		try (URLClassLoader loader = new URLClassLoader(new URL[] { folder.toUri().toURL() },
				getClass().getClassLoader())) {
			SpringLiquibase liquibase = new SpringLiquibase();
			liquibase.setDataSource(this.cluster.database().dataSource());
			liquibase.setResourceLoader(new DefaultResourceLoader(loader));
			liquibase.setChangeLog("classpath:own.yaml");
			liquibase.setChangeLogParameters(schema.equals("pgbroker") ? Map.of() : Map.of("pgbrokerSchema", schema));
			liquibase.setAnalyticsEnabled(false);
			liquibase.afterPropertiesSet();
		}
		assertWorks(schema);
	}

	@Test
	void flywayRunsTheScriptThatTheJarPrintsWithNoOtherJar(@TempDir Path folder) throws Exception {
		assertThat(print(folder.resolve("V1__pgbroker.sql"), "Jobs")).isZero();
		assertThat(print(folder.resolve("V2__pgbroker.sql"), "Jobs", "1")).isZero();
		assertThat(folder.resolve("V2__pgbroker.sql")).content().doesNotContain("-- job/tables.sql");
		Flyway.configure()
			.dataSource(this.cluster.database().dataSource())
			.locations("filesystem:" + folder)
			.load()
			.migrate();
		assertWorks("jobs");
	}

	@ParameterizedTest
	@ValueSource(strings = { "one", "99" })
	void unknownVersionToUpgradeFromPrintsNoScript(String version, @TempDir Path folder) throws Exception {
		assertThat(print(folder.resolve("script.sql"), "pgbroker", version)).isEqualTo(2);
		assertThat(folder.resolve("script.sql")).isEmptyFile();
	}

	private static int print(Path output, String... arguments) throws Exception {
		Path classes = Path.of(SchemaScript.class.getProtectionDomain().getCodeSource().getLocation().toURI());
		ProcessBuilder java = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
				"-cp", classes.toString(), SchemaScript.class.getName());
		java.command().addAll(List.of(arguments));
		return java.redirectOutput(output.toFile()).start().waitFor();
	}

	private void assertWorks(String schema) {
		TestNode node = this.cluster.worker("pgbroker.schema=" + schema, "pgbroker.migration.mode=validate");
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
	}

}
