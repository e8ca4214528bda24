package io.pgbroker.internal.schema;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestRoles;
import liquibase.exception.LiquibaseException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/**
 * From an empty schema of version 1. {@link FrozenDatabaseTests} has one with rows.
 */
class UpgradeTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	private final TestDatabase database = this.cluster.database();

	private final JdbcTemplate owner = this.roles.as("owner");

	@BeforeEach
	void installVersion1() throws IOException {
		Version1Schema.install(this.owner.getDataSource(), "pgbroker");
	}

	@Test
	void upgradedSchemaIsIdenticalToAFreshOneEvenIfASuperuserUpgradedIt() throws IOException {
		grantAccessAndEnforceTenancy();
		this.database.jdbc().execute(MigrationScript.CURRENT.sql("pgbroker", 1));
		Catalog upgraded = Catalog.of(this.database);

		this.roles.asSuperuser("DROP SCHEMA pgbroker CASCADE; CREATE SCHEMA pgbroker AUTHORIZATION $owner");
		migrate();
		grantAccessAndEnforceTenancy();
		upgraded.assertIsSameAs(Catalog.of(this.database));
	}

	@Test
	void noTableIsRewrittenAndRunningItAgainChangesNothing() {
		String files = "SELECT oid, relfilenode FROM pg_class WHERE relnamespace = 'pgbroker'::regnamespace AND relkind = 'r'";
		List<Map<String, Object>> before = this.owner.queryForList(files);
		migrate();
		List<Map<String, Object>> after = this.owner.queryForList(files);
		assertThat(before).filteredOn((old) -> after.stream().anyMatch((now) -> now.get("oid").equals(old.get("oid"))))
			.isNotEmpty()
			.isSubsetOf(after);

		DdlLog ddl = DdlLog.of(this.database);
		for (int from = 0; from <= SchemaVersion.CURRENT.version(); from++) {
			this.database.jdbc().execute(MigrationScript.CURRENT.sql("pgbroker", from));
		}
		assertThat(ddl.count()).isZero();
	}

	@Test
	void wideKeyThatWasStoredWholeIsStillInUse() {
		String enqueue = "SELECT pgbroker.enqueue('plain', idempotency_key => repeat('語', 512), idempotency_period => '1h')";
		Long first = this.owner.queryForObject(enqueue, Long.class);
		migrate();
		assertThat(this.owner.queryForObject(enqueue, Long.class)).isEqualTo(first);
	}

	@Test
	void olderSchemaIsRefusedByModeValidateAndByAScriptThatStartsLater() {
		assertThatThrownBy(
				() -> new SchemaInstaller(this.owner.getDataSource(), "pgbroker").install(MigrationMode.VALIDATE))
			.hasMessageContainingAll("has version 1", "java -jar", "pgbroker 1");
		assertThatThrownBy(() -> this.owner.execute(MigrationScript.CURRENT.sql("pgbroker", 2))).rootCause()
			.hasMessageContaining("upgrades from version 2, but the schema has version 1");
		assertThatThrownBy(() -> this.owner.execute(MigrationScript.CURRENT.sql("other", 1))).rootCause()
			.hasMessageContaining("upgrades from version 1, but the schema is not installed");
	}

	@Test
	void userWhoDoesNotOwnTheSchemaIsToldWhoDoes() {
		this.roles.grant("worker");
		assertThatThrownBy(() -> new SchemaInstaller(this.roles.as("worker").getDataSource(), "pgbroker")
			.install(MigrationMode.MIGRATE))
			.hasMessageContainingAll(this.roles.name("owner"), "pgbroker.migration.username");
	}

	@Test
	void liveNodesAreNamedAndDeadOnesDoNotCount() throws SQLException {
		JdbcTemplate connected = session();
		addNode(connected, "connected", "10 s", true);
		addNode(this.owner, "behind-a-pooler", "10 s", false);
		addNode(this.owner, "lease-expired", "2 h", false);
		addNode(this.owner, "session-ended", "10 s", true);
		await().until(() -> this.database.count(
				"pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pgbroker node%'") == 1);
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(this::migrate)
			.withMessageContainingAll("connected", "behind-a-pooler", "Stop them")
			.withMessageNotContainingAny("lease-expired", "session-ended");
		assertThat(version()).isOne();

		this.owner.execute("DELETE FROM pgbroker.node WHERE name IN ('connected', 'behind-a-pooler')");
		migrate();
		// So one that was only frozen cannot come back.
		assertThatThrownBy(() -> addNode(connected, "thawed", "0 s", false)).rootCause()
			.hasMessageContaining("does not exist");
	}

	@Test
	void transactionThatStaysInTheWayIsNamedAndNothingIsChanged() throws SQLException {
		JdbcTemplate report = session();
		int process = report.queryForObject("SELECT pg_backend_pid()", Integer.class);
		report.execute("SET application_name = 'monthly report'; BEGIN; SELECT FROM pgbroker.failed");
		this.roles.asSuperuser("ALTER ROLE $owner SET lock_timeout = '300 ms'");
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(this::migrate)
			.withMessageContainingAll("process " + process, "monthly report", "has locks on failed", "Upgrade again");
		assertThat(version()).isOne();
	}

	@Test
	void transactionThatNeedsWhatTheUpgradeHasLockedGoesOnAndTheUpgradeFollows() throws Exception {
		JdbcTemplate producer = session();
		producer.execute("BEGIN; SELECT FROM pgbroker.large_payload");
		this.roles.asSuperuser("ALTER ROLE $owner SET lock_timeout = '1 min'");
		CompletableFuture<Void> upgrade = CompletableFuture.runAsync(this::migrate, (task) -> new Thread(task).start());
		await().until(() -> this.database
			.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'") == 1);
		producer.execute("SELECT pgbroker.enqueue('plain'); COMMIT");
		upgrade.get(1, TimeUnit.MINUTES);
		assertThat(this.database.count("pgbroker.jobs WHERE state = 'READY'")).isOne();
	}

	@Test
	void grantsByHandSurviveButMakeNobodyAWorkerAndRevokedAccessStaysSo() {
		this.roles.grant("producer");
		this.roles.asSuperuser("""
				REVOKE USAGE ON SCHEMA pgbroker FROM $producer;
				GRANT USAGE ON SCHEMA pgbroker TO $clerk;
				GRANT SELECT ON ALL TABLES IN SCHEMA pgbroker TO $clerk;
				GRANT EXECUTE ON FUNCTION pgbroker.enqueue TO $clerk""");
		migrate();
		assertThat(this.roles.as("clerk")
			.queryForList(
					"""
							SELECT has_table_privilege('pgbroker.jobs', 'SELECT') AND NOT has_table_privilege('pgbroker.job', 'DELETE')
							   AND has_function_privilege(oid, 'EXECUTE') FROM pg_proc WHERE proname = 'enqueue'""",
					Boolean.class))
			.containsExactly(true);
		assertThat(this.roles.as("producer")
			.queryForObject("SELECT has_schema_privilege('pgbroker', 'USAGE')", Boolean.class)).isFalse();
	}

	@Test
	void applicationsObjectsInASharedSchemaAreLeftAloneEvenUnderPgBrokersNames() throws IOException {
		JdbcTemplate jdbc = this.database.jdbc();
		Version1Schema.install(this.database.dataSource(), "public");
		jdbc.execute("""
				CREATE TABLE orders (tenant text);
				CREATE FUNCTION claim(amount numeric) RETURNS text LANGUAGE sql AS $$ SELECT 'ours' $$;
				CREATE FUNCTION enqueue(at point) RETURNS text LANGUAGE sql AS $$ SELECT 'ours' $$;
				CREATE FUNCTION enqueue_one(at point) RETURNS text LANGUAGE sql AS $$ SELECT 'ours' $$""");
		if (jdbc.queryForObject("SHOW server_version_num", Integer.class) >= 140000) {
			jdbc.execute("CREATE FUNCTION remind() RETURNS bigint RETURN public.enqueue('reminder'::text)");
		}
		String theirs = "SELECT p::text FROM pg_proc p WHERE pronamespace = 'public'::regnamespace AND (prosrc LIKE '%''ours''%' OR proname = 'remind') ORDER BY 1";
		List<String> before = jdbc.queryForList(theirs, String.class);
		new SchemaInstaller(this.database.dataSource(), "public").install(MigrationMode.MIGRATE);
		this.roles.asSuperuser(
				"SELECT public.grant_access('$worker', 'worker'), public.configure_tenancy('app.tenant', true)");
		assertThat(jdbc.queryForList(theirs, String.class)).hasSizeGreaterThanOrEqualTo(3).isEqualTo(before);
		assertThat(this.database.count("pg_class WHERE relname = 'orders' AND NOT relrowsecurity AND relacl IS NULL"))
			.isOne();
	}

	@Test
	void applicationsFunctionIsNotReplacedByANewOneOfTheSameSignature() {
		this.owner.execute(
				"CREATE FUNCTION pgbroker.own_tables_and_partitions() RETURNS SETOF regclass LANGUAGE sql AS 'SELECT 1::regclass'");
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(this::migrate)
			.withMessageContainingAll("own_tables_and_partitions()", "Rename that function");
		assertThat(version()).isOne();
	}

	@Test
	void releasedChangelogCannotPutItsFunctionsBack() throws Exception {
		migrate();
		Catalog before = Catalog.of(this.database);
		assertThatExceptionOfType(LiquibaseException.class)
			.isThrownBy(() -> OwnLiquibase.runReleased(this.database.dataSource()))
			.withMessageContaining("already exists");
		// With tables-1 marked as run, it goes on to the change set that has the
		// functions.
		this.database.jdbc().execute("""
				INSERT INTO databasechangelog (id, author, filename, dateexecuted, orderexecuted, exectype)
				VALUES ('tables-1', 'pgbroker', 'io/pgbroker/schema/changelog.yaml', now(), 1, 'MARK_RAN')""");
		assertThatExceptionOfType(LiquibaseException.class)
			.isThrownBy(() -> OwnLiquibase.runReleased(this.database.dataSource()))
			.withMessageContaining("::functions::");
		OwnLiquibase.runCurrent(this.database.dataSource());
		Catalog.of(this.database).assertIsSameAs(before);
	}

	private void migrate() {
		new SchemaInstaller(this.owner.getDataSource(), "pgbroker").install(MigrationMode.MIGRATE);
	}

	private void grantAccessAndEnforceTenancy() {
		Stream.of("worker", "producer", "monitor").forEach(this.roles::grant);
		this.owner.execute("SELECT pgbroker.configure_tenancy('shop.tenant', true)");
	}

	private int version() {
		return this.owner.queryForObject("SELECT max(version) FROM pgbroker.schema_version", Integer.class);
	}

	private JdbcTemplate session() throws SQLException {
		Connection connection = this.cluster.closeLater(this.database.dataSource().getConnection());
		return new JdbcTemplate(new SingleConnectionDataSource(connection, true));
	}

	/**
	 * Send the heartbeat of a released node that has a lease of an hour.
	 */
	private static void addNode(JdbcTemplate session, String name, String silence, boolean attached) {
		session.execute("""
				SELECT pgbroker.renew(md5('%1$s')::uuid, true, '%1$s', '1 h', '{}', '{}', '{}', '{}', '[]');
				UPDATE pgbroker.node SET renewed_at = now() - interval '%2$s' WHERE name = '%1$s';
				SELECT pgbroker.attach(md5('%1$s')::uuid) WHERE %3$s""".formatted(name, silence, attached));
	}

}
