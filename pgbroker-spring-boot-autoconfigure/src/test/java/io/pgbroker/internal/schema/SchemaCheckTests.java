package io.pgbroker.internal.schema;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class SchemaCheckTests {

	private static final int VERSION = SchemaVersion.CURRENT.version();

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '`',
			textBlock = """
					DROP TABLE failed CASCADE                         | table failed is missing
					ALTER TABLE ready SET UNLOGGED                    | table ready should be [logged] but is [unlogged]
					ALTER TABLE history DETACH PARTITION history_3    | table history_3 should be
					ALTER TABLE job DROP headers CASCADE              | column job.headers is missing
					ALTER TABLE job ADD extra int NOT NULL            | column job.extra is not expected
					ALTER TABLE key_queue ALTER key TYPE varchar(9)   | column key_queue.key should be [text not null] but is [character varying(9) not null]
					ALTER TABLE job ALTER priority DROP NOT NULL      | column job.priority should be [integer not null] but is [integer]
					ALTER TABLE job ALTER token SET DEFAULT 1         | but is [integer not null default 1]
					ALTER TABLE ready DROP CONSTRAINT ready_pkey      | constraint ready.ready_pkey is missing
					ALTER TABLE job ADD UNIQUE (key)                  | constraint job.job_key_key is not expected
					CREATE UNIQUE INDEX one_per_key ON job (key)      | index job.one_per_key is not expected
					DROP INDEX recheck_due                            | index recheck.recheck_due is missing
					ALTER VIEW jobs RENAME state TO status            | column jobs.state is missing
					ALTER VIEW jobs RESET (security_barrier)          | view jobs should be
					ALTER SEQUENCE job_id CACHE 20                    | sequence job_id should be
					DROP FUNCTION retry                               | function retry(bigint, text, interval) is missing
					ALTER FUNCTION claim RESET ALL                    | function claim(
					CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT pg_catalog.now()' | function now() should be
					CREATE POLICY hide ON job USING (false)           | policy job.hide is not expected
					ALTER TABLE job ENABLE ROW LEVEL SECURITY         | but is [logged with row-level security]
					""")
	void differenceIsNamed(String change, String difference) {
		change(change);
		assertRefused(MigrationMode.MIGRATE, difference, "Undo these changes");
	}

	@Test
	void viewThatShowsEveryTenantsJobsIsNamed() {
		String query = this.cluster.database()
			.jdbc()
			.queryForObject("SELECT pg_get_viewdef('pgbroker.jobs')", String.class);
		change("CREATE OR REPLACE VIEW jobs WITH (security_barrier) AS "
				+ query.replace("pgbroker.is_worker()", "true"));
		assertRefused(MigrationMode.VALIDATE, "in 1 place(s)", "view jobs should be");
	}

	@Test
	void everyDifferenceIsNamedAtOnce() {
		change("ALTER TABLE step DROP value; DROP FUNCTION retry");
		assertRefused(MigrationMode.VALIDATE, "in 2 place(s)", "step.value", "retry(bigint, text, interval)");
	}

	@Test
	void otherTablesFunctionsAndPlainIndexesAreNoConcern() {
		change("""
				CREATE TABLE orders (id int PRIMARY KEY);
				CREATE UNIQUE INDEX ON orders (id);
				CREATE FUNCTION answer() RETURNS int LANGUAGE sql AS 'SELECT 42';
				CREATE INDEX ON job (key)""");
		install(MigrationMode.VALIDATE);
	}

	@Test
	void newerSchemaThatIsDeclaredCompatibleIsUsedAsItIs() {
		change("ALTER TABLE job ADD note text; DROP INDEX recheck_due; ALTER FUNCTION claim SET work_mem = '8MB'");
		declareVersion(VERSION + 1, VERSION);
		DdlLog ddl = DdlLog.of(this.cluster.database());
		TestNode node = this.cluster.worker();
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThat(ddl.count()).isZero();
	}

	@Test
	void newerSchemaMustStillHaveEverything() {
		change("DROP FUNCTION retry");
		declareVersion(VERSION + 1, VERSION);
		assertRefused(MigrationMode.MIGRATE, "function retry(bigint, text, interval) is missing");
	}

	@Test
	void newerSchemaThatIsNotCompatibleIsRefused() {
		declareVersion(99, VERSION + 1);
		assertRefused(MigrationMode.MIGRATE, "has version 99", "Upgrade pgbroker");
	}

	@ParameterizedTest
	@CsvSource({ "DROP TABLE schema_version", "DELETE FROM schema_version" })
	void lostVersionIsNamedRatherThanTakenForAnEmptyDatabase(String change) {
		change(change);
		assertRefused(MigrationMode.MIGRATE, "schema_version", "Restore");
	}

	@Test
	void modeNoneTrustsTheSchema() {
		change("ALTER TABLE job ADD note text");
		TestNode node = this.cluster.worker("pgbroker.migration.mode=none");
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
	}

	@ParameterizedTest
	@ValueSource(strings = { "migrate", "validate" })
	void startOnAnUpToDateSchemaRunsNoDdlAndWaitsForNoProducer(String mode) {
		TestDatabase database = this.cluster.database();
		DdlLog ddl = DdlLog.of(database);
		// Turns a wait for the producer into a failure.
		database.jdbc().execute("ALTER DATABASE " + database.name() + " SET lock_timeout = '10s'");
		TestNode producer = this.cluster.producer();
		long cancelled = producer.enqueue("unhandled");
		producer.transactions().executeWithoutResult((status) -> {
			producer.enqueue("plain");
			producer.enqueue(TestNode.request("plain").delay(Duration.ofHours(1)));
			producer.jobs().cancel(cancelled);
			assertThat(CompletableFuture.runAsync(() -> {
				TestNode node = this.cluster.worker("pgbroker.migration.mode=" + mode);
				node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
			})).succeedsWithin(Duration.ofMinutes(1));
		});
		assertThat(ddl.count()).isZero();
	}

	private void change(String sql) {
		this.cluster.database().jdbc().execute("SET search_path = pgbroker; " + sql);
	}

	private void declareVersion(int version, int compatibleSince) {
		change("UPDATE schema_version SET (version, compatible_since) = (" + version + ", " + compatibleSince + ")");
	}

	private void install(MigrationMode mode) {
		new SchemaInstaller(this.cluster.database().dataSource(), "pgbroker").install(mode);
	}

	private void assertRefused(MigrationMode mode, String... parts) {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> install(mode))
			.withMessageContainingAll(parts);
	}

}
