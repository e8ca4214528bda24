package io.pgbroker.internal.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

import io.pgbroker.JobState;
import io.pgbroker.JobTenants;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.jdbc.core.JdbcTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Made-up releases that come after this one, or just before it.
 */
class NextReleaseTests {

	private static final SchemaVersion CURRENT = SchemaVersion.CURRENT;

	private static final int NEXT = CURRENT.version() + 1;

	private static final String RLS = "pgbroker.tenancy.rls=true";

	private static final String NEW_TABLE_AND_COLUMN = """
			ALTER TABLE pgbroker.job ADD note text;
			CREATE TABLE pgbroker.memo (job_id bigint PRIMARY KEY, tenant text NOT NULL);
			""";

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	private final JdbcTemplate owner = this.roles.as("owner");

	@Test
	void additiveVersionRollsUnderABusyNode() {
		TestNode node = this.roles.node("worker", ScriptedHandlers.class)
			.with(RLS, "spring.datasource.hikari.maximum-pool-size=4")
			.start();
		long waiting = node.enqueue(request("unhandled").tenant("a"));
		List<Long> ids = new ArrayList<>(List.of(node.enqueue("plain")));
		this.roles.asSuperuser("ALTER ROLE $owner SET lock_timeout = '1 min'");
		CompletableFuture<Void> upgrade = CompletableFuture
			.runAsync(() -> this.owner.execute(nextVersion(CURRENT.version())), (task) -> new Thread(task).start());
		do {
			ids.add(node.enqueue("plain"));
			ids.add(node.awaitState(node.enqueue(request("atomic").uniqueKey("k")), JobState.SUCCEEDED).id());
		}
		while (!upgrade.isDone());
		upgrade.join();
		ids.add(node.enqueue("atomic"));
		assertThat(ids).allSatisfy((id) -> assertThat(node.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty());

		// The upgrade saw a tenant's job. The worker may use what is new, and policies
		// guard it.
		assertThat(this.cluster.database().count("pgbroker.memo WHERE job_id = ?", waiting)).isOne();
		assertThat(node.jdbc().queryForList("SELECT FROM pgbroker.memo")).isEmpty();
		assertThat(node.jdbc().queryForObject("SELECT pgbroker.claim('overload')", String.class)).isEqualTo("overload");

		node.close();
		DdlLog ddl = DdlLog.of(this.cluster.database());
		TestNode restarted = this.roles.node("worker", ScriptedHandlers.class).with(RLS).start();
		restarted.awaitState(restarted.enqueue("atomic"), JobState.SUCCEEDED);
		assertThat(restarted.bean(JobTenants.class).callAs("a", () -> restarted.jobs().find(waiting))).isPresent();
		assertThat(ddl.count()).isZero();
	}

	@Test
	void versionThatThisReleaseCannotUseWaitsForItsNodesToStop() {
		TestNode node = this.roles.node("worker", ScriptedHandlers.class).start();
		node.awaitState(node.enqueue("plain"), JobState.SUCCEEDED);
		assertThatThrownBy(() -> this.owner.execute(nextVersion(NEXT))).rootCause()
			.hasMessageContaining("These nodes are alive");
		node.close();
		this.owner.execute(nextVersion(NEXT));
	}

	@Test
	void functionsAreFixedChangedAndDroppedWithoutANewVersionAndNeverPutBack() throws Exception {
		migrate();
		this.roles.grant("worker");
		Catalog current = Catalog.of(this.cluster.database());
		this.roles.asSuperuser("DROP SCHEMA pgbroker CASCADE; CREATE SCHEMA pgbroker AUTHORIZATION $owner");

		String earlier = release(new SchemaVersion(CURRENT.version(), CURRENT
			.compatibleSince(), CURRENT.revision() - 1), Map.of("access/roles.sql",
					"""
							-- One with another body, one with another result, one with other arguments, and one that is gone.
							CREATE OR REPLACE FUNCTION pgbroker.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT to_timestamp(0)';
							DROP FUNCTION pgbroker.lock_key(text);
							CREATE FUNCTION pgbroker.lock_key(name text) RETURNS integer LANGUAGE sql AS 'SELECT 1';
							CREATE FUNCTION pgbroker.claim(at point) RETURNS integer LANGUAGE sql AS 'SELECT 1';
							CREATE FUNCTION pgbroker.obsolete() RETURNS integer LANGUAGE sql AS 'SELECT 1';
							"""));
		this.owner.execute(earlier);
		this.roles.grant("worker");
		assertThatThrownBy(
				() -> new SchemaInstaller(this.owner.getDataSource(), "pgbroker").install(MigrationMode.VALIDATE))
			.hasMessageContaining("needs revision " + CURRENT.revision());
		migrate();
		Catalog.of(this.cluster.database()).assertIsSameAs(current);
		this.owner.execute(earlier);
		Catalog.of(this.cluster.database()).assertIsSameAs(current);
	}

	private void migrate() {
		new SchemaInstaller(this.owner.getDataSource(), "pgbroker").install(MigrationMode.MIGRATE);
	}

	private static String nextVersion(int compatibleSince) {
		return release(new SchemaVersion(NEXT, compatibleSince, CURRENT.revision() + 1),
				Map.of("job/tables.sql", NEW_TABLE_AND_COLUMN, "upgrade/" + NEXT + ".sql",
						NEW_TABLE_AND_COLUMN + "INSERT INTO pgbroker.memo SELECT id, tenant FROM pgbroker.job;",
						"access/roles.sql", """
								CREATE OR REPLACE FUNCTION pgbroker.claim(note text) RETURNS text
								LANGUAGE sql SET enable_seqscan = off AS 'SELECT note';
								"""));
	}

	/**
	 * Return the script of a release that has these additions to today's files.
	 */
	private static String release(SchemaVersion version, Map<String, String> additions) {
		return new MigrationScript(version,
				(file) -> (file.equals("upgrade/" + NEXT + ".sql") ? "" : SchemaFiles.read(file))
						+ additions.getOrDefault(file, ""))
			.sql("pgbroker", 0);
	}

}
