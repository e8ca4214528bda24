package io.pgbroker.internal.schema;

import java.util.Locale;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

class SchemaNameTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	@ParameterizedTest
	@ValueSource(strings = { "Shop_Jobs", "user", "public",
			"a_name_of_sixty_three_characters_which_is_the_most_that_can_fit" })
	void jobsRunInASchemaOfAnyValidName(String name) {
		TestNode worker = this.cluster.worker("pgbroker.schema=" + name);
		worker.awaitState(worker.enqueue("atomic"), JobState.SUCCEEDED);
		assertThat(this.cluster.database().jdbc().queryForList("""
				SELECT DISTINCT schemaname FROM pg_tables
				WHERE schemaname NOT IN ('pg_catalog', 'information_schema')""", String.class))
			.containsExactly(name.toLowerCase(Locale.ROOT));
	}

	@Test
	void twoSchemasInOneDatabaseAreSeparateNamespaces() {
		TestNode one = this.cluster.producer("pgbroker.schema=one");
		TestNode other = this.cluster.worker("pgbroker.schema=other");
		long waiting = one.enqueue("plain");
		other.awaitState(other.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(one.job(waiting).state()).isEqualTo(JobState.READY);

		this.cluster.worker("pgbroker.schema=one").awaitState(waiting, JobState.SUCCEEDED);
	}

	@Test
	void lookAlikeTablesEarlierOnTheSearchPathAreNeverUsed() {
		TestDatabase database = this.cluster.database();
		new SchemaInstaller(database.dataSource(), "decoy").install(MigrationMode.MIGRATE);
		database.jdbc().execute("ALTER DATABASE " + database.name() + " SET search_path = decoy, pgbroker");
		// Any use of them now fails.
		database.jdbc()
			.execute(
					"""
							DO $$
							DECLARE c record;
							BEGIN
							    FOR c IN SELECT table_name, column_name FROM information_schema.columns
							             WHERE table_schema = 'decoy' AND table_name <> 'jobs' AND table_name !~ '^history_[0-9]' LOOP
							        EXECUTE format('ALTER TABLE decoy.%I RENAME %I TO %I', c.table_name, c.column_name, 'not_' || c.column_name);
							    END LOOP;
							END $$""");
		TestNode node = this.cluster.worker().script((job) -> assertThat(job.attempt()).isEqualTo(2));
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
		assertThat(node.jobs().cancel(node.enqueue("unhandled"))).isTrue();
		assertThat(database.count("decoy.job_id WHERE is_called")).isZero();
	}

	@Test
	void propertyOrVariableCalledSchemaDoesNotRedirectTheMigration() {
		System.setProperty("schema", "public");
		try {
			new SchemaInstaller(this.cluster.database().dataSource(), "pgbroker").install(MigrationMode.MIGRATE);
		}
		finally {
			System.clearProperty("schema");
		}
		assertThat(this.cluster.database().count("pg_tables WHERE schemaname = 'public'")).isZero();
	}

}
