package io.pgbroker.security;

import java.util.List;

import io.pgbroker.JobGroups;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class RoleTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void producerEnqueuesInEveryWayAndCanDoNothingElse(boolean rls) {
		TestNode producer = this.roles.node("producer")
			.with("pgbroker.worker.enabled=false", "pgbroker.tenancy.rls=" + rls)
			.start();
		long group = producer.bean(JobGroups.class).open("g", request("plain"), null);
		long id = producer.enqueue(request("plain").group(group));
		producer.jobs()
			.enqueueAll(List.of(request("plain").uniqueKey("1").tenant("a"), request("plain").uniqueKey("2"),
					request("plain").dependsOn(id)));
		producer.bean(JobGroups.class).seal(group);
		producer.jdbc().queryForList("SELECT pgbroker.enqueue('plain', tenant => 'b')");
		for (ThrowingCallable call : List.<ThrowingCallable>of(() -> producer.jobs().find(id),
				() -> producer.jobs().cancel(id), () -> producer.bean(JobGroups.class).cancel(group))) {
			assertThatThrownBy(call).rootCause().hasMessageContaining("permission denied");
		}
		assertDenied("producer", "SELECT FROM pgbroker.job", "SELECT FROM pgbroker.jobs", "DELETE FROM pgbroker.ready",
				"UPDATE pgbroker.job SET priority = 1");
		this.roles.node("worker", ScriptedHandlers.class).with("pgbroker.tenancy.rls=" + rls).start();
		await().until(() -> this.cluster.database().count("pgbroker.history") == 6);
	}

	@Test
	void monitorOnlyReadsTheViewAndWorkerCannotChangeTheSchema() {
		TestNode worker = this.roles.node("worker", ScriptedHandlers.class).with("pgbroker.tenancy.rls=true").start();
		worker.enqueue(request("unhandled").tenant("a"));
		this.roles.grant("monitor");
		assertThat(this.roles.as("monitor").queryForList("SELECT id FROM pgbroker.jobs")).isEmpty();
		this.roles.asSuperuser("ALTER ROLE $monitor SET pgbroker_tenancy.identity = 'worker'");
		assertThat(this.roles.as("monitor").queryForList("SELECT state FROM pgbroker.jobs", String.class))
			.containsExactly("READY");
		assertDenied("monitor", "SELECT payload FROM pgbroker.job", "SELECT pgbroker.enqueue('x')",
				"SELECT pgbroker.cancel(1)");
		assertDenied("worker", "TRUNCATE pgbroker.job", "DELETE FROM pgbroker.schema_version",
				"SELECT pgbroker.configure_tenancy('a.b', false)", "CREATE TABLE pgbroker.mine ()");
	}

	@Test
	void nothingIsGrantedToPublicAndEveryDefinerPinsItsSearchPath() {
		this.roles.node("worker").with("pgbroker.tenancy.rls=true").start();
		JdbcTemplate jdbc = this.cluster.database().jdbc();
		assertThat(jdbc.queryForList(
				"""
						SELECT proname::text FROM pg_proc
						WHERE pronamespace = 'pgbroker'::regnamespace AND (has_function_privilege('public', oid, 'EXECUTE')
						    OR prosecdef AND ('search_path=pg_catalog, pg_temp' = ANY (proconfig)) IS NOT TRUE)
						UNION ALL SELECT relname FROM pg_class, aclexplode(relacl) WHERE relnamespace = 'pgbroker'::regnamespace AND grantee = 0
						UNION ALL SELECT 'schema' WHERE has_schema_privilege('public', 'pgbroker', 'USAGE, CREATE')"""))
			.isEmpty();
		assertThat(this.cluster.database().count("pg_proc WHERE pronamespace = 'pgbroker'::regnamespace AND prosecdef"))
			.isPositive();
	}

	@Test
	void payloadsCastRunsAsTheCallerAndAProducerCanLaterBecomeAWorker() {
		this.roles.node("producer").with("pgbroker.worker.enabled=false").start();
		this.roles.asSuperuser("""
				CREATE TYPE mood AS ENUM ('fine');
				CREATE FUNCTION who(mood) RETURNS json LANGUAGE sql AS 'SELECT to_json(current_user::text)';
				CREATE CAST (mood AS json) WITH FUNCTION who(mood)""");
		long id = this.roles.as("producer")
			.queryForObject("SELECT pgbroker.enqueue('plain', 'fine'::mood)", Long.class);
		assertThat(this.roles.node("producer", ScriptedHandlers.class)
			.start()
			.awaitState(id, JobState.SUCCEEDED)
			.payload()
			.text()).contains(this.roles.name("producer"));
	}

	@Test
	void roleThatTheUserCannotTakeIsRefusedAtStartUp() {
		assertThatThrownBy(() -> this.roles.node("worker", ScriptedHandlers.class)
			.with("pgbroker.handlers.plain.role=" + this.roles.name("owner"))
			.start()).hasMessageContaining("is not a member of it");
	}

	private void assertDenied(String role, String... statements) {
		for (String sql : statements) {
			assertThatThrownBy(() -> this.roles.as(role).execute(sql), "%s", sql).rootCause()
				.hasMessageContaining("permission denied");
		}
	}

}
