package io.pgbroker.internal.enqueue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

import io.pgbroker.JobState;
import io.pgbroker.JobTenants;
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

class SqlSignalTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@RegisterExtension
	final TestCluster secured = new TestCluster(TestDatabase::empty);

	@Test
	void signalByIdOrByKeyWakesTheJob() {
		List<Object> seen = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker("pgbroker.worker.poll-interval=1h")
			.script((job) -> seen.add(job.awaitSignal("go", Object.class, Duration.ofDays(1)).orElseThrow()));
		for (String arguments : List.of("'{\"a\": 1}', id => 1", "value => 5, type => 'plain', key => 'k'")) {
			long id = node.enqueue(request("plain").key("k"));
			node.awaitState(id, JobState.BLOCKED);
			assertThat(signal(node.jdbc(), "'go', " + arguments)).isOne();
			node.awaitState(id, JobState.SUCCEEDED);
			assertThat(signal(node.jdbc(), "'go', " + arguments)).isZero();
		}
		assertThat(seen).containsExactly(Map.of("a", 1), 5);
	}

	@Test
	void badArgumentsAreRefused() {
		JdbcTemplate jdbc = this.cluster.database().jdbc();
		jdbc.execute("SELECT pgbroker.enqueue('plain')");
		jdbc.execute("SELECT pgbroker.signal('go', id => 1) FROM generate_series(1, 1000)");
		Map.of("'go'", "either an id", "'go', id => 1, key => 'k'", "either an id", "'go', type => 'a', key => NULL",
				"either an id", "'go', type => 'a', key => ' '", "blank key", "'go', id => 1, idempotency_key => ''",
				"blank key", "'go', type => 'a', key => repeat('k', 513)", "over 512", "' ', id => 1", "signal's name",
				"'go', 'null', id => 1", "null value", "'go', to_json(repeat('v', 1048576)), id => 1",
				"max-payload-size", "'go', id => 1", "1,000")
			.forEach((arguments, problem) -> assertThatThrownBy(() -> signal(jdbc, arguments))
				.hasMessageContaining(problem)
				.rootCause()
				.hasFieldOrPropertyWithValue("SQLState", "22023"));
	}

	@Test
	void producerSignalsOnlyItsTenantsJobsFromSqlAndJava() {
		TestRoles roles = new TestRoles(this.secured);
		TestNode node = roles.node("producer")
			.with("pgbroker.tenancy.rls=true", "pgbroker.worker.enabled=false")
			.start();
		JobTenants tenants = node.bean(JobTenants.class);
		long id = tenants.callAs("acme", () -> node.enqueue(request("plain").key("k")));
		for (String tenant : List.of("acme", "globex")) {
			int reached = tenant.equals("acme") ? 1 : 0;
			assertThat(tenants.callAs(tenant, () -> node.jobs().signal(id, "go", 1))).isEqualTo(reached == 1);
			assertThat(tenants.callAs(tenant, () -> node.jobs().withKey("plain", "k").signal("go", 1)))
				.isEqualTo(reached);
			assertThat(signal(node.jdbc(), "'go', id => 1, tenant => '" + tenant + "'")).isEqualTo(reached);
			node.transactions().executeWithoutResult((status) -> {
				node.jdbc().execute("SET LOCAL app.tenant = '" + tenant + "'");
				assertThat(signal(node.jdbc(), "'go', type => 'plain', key => 'k'")).isEqualTo(reached);
			});
		}
		assertThat(signal(node.jdbc(), "'go', id => 1")).isZero();
		assertThatThrownBy(() -> roles.as("producer")
			.execute("SET app.tenant = 'globex'; SELECT pgbroker.signal('go', id => 1, tenant => 'acme')"))
			.hasMessageContaining("another tenant");
		assertThat(this.secured.database().count("pgbroker.signal WHERE tenant = 'acme'")).isEqualTo(4);
	}

	private static Integer signal(JdbcTemplate jdbc, String arguments) {
		return jdbc.queryForObject("SELECT pgbroker.signal(" + arguments + ")", Integer.class);
	}

}
