package io.pgbroker.security;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import io.pgbroker.JobFailedException;
import io.pgbroker.JobState;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.TestRoles;
import io.pgbroker.fixture.ThreadTenants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.pgbroker.fixture.TestNode.request;
import static io.pgbroker.fixture.ThreadTenants.as;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * Workflows on the restricted worker role, under row-level security.
 */
class WorkflowTenancyTests {

	private static final Duration MONTH = Duration.ofDays(30);

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final TestRoles roles = new TestRoles(this.cluster);

	private final List<Object> seen = new CopyOnWriteArrayList<>();

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void workflowSleepsWaitsAndCallsChildrenAsItsTenant(boolean handlerHasARole) {
		TestNode node = handlerHasARole ? start("pgbroker.handlers.plain.role=" + this.roles.name("clerk")) : start();
		node.script((job) -> {
			if (job.type().equals("other")) {
				job.completeWithResult(() -> job.tenant() + Integer.parseInt(job.key()));
				return;
			}
			job.step("plain", () -> this.seen.add(ThreadTenants.get()));
			job.sleep("nap", Duration.ofMillis(50));
			assertThat(job.awaitSignal("never", String.class, Duration.ofMillis(50))).isEmpty();
			String answer = job.call("good", request("other").key("7"), String.class);
			assertThatExceptionOfType(JobFailedException.class)
				.isThrownBy(() -> job.call("bad", request("other").key("x"), String.class));
			this.seen.add(answer + " " + job.awaitSignal("go", String.class, MONTH).orElseThrow());
		});
		long id = as("a", () -> node.enqueue("plain"));
		assertThat(as("a", () -> node.jobs().signal(id, "go", "yes"))).isTrue();
		assertThat(as("a", () -> node.awaitState(id, JobState.SUCCEEDED)).errors()).isEmpty();
		assertThat(this.seen).containsExactly("a", "a7 yes");
		assertThat(this.cluster.database().jdbc().queryForList("""
				SELECT tenant FROM pgbroker.step UNION SELECT tenant FROM pgbroker.signal
				UNION SELECT tenant FROM pgbroker.jobs""", String.class)).containsExactly("a");
	}

	@Test
	void onlyItsOwnTenantCanSignalAWaiterOrSeeItsSignals() {
		TestNode node = start()
			.script((job) -> this.seen.add(job.awaitSignal("go", String.class, MONTH).orElseThrow()));
		long id = as("a", () -> node.awaitState(node.enqueue("plain"), JobState.BLOCKED).id());
		assertThat(as("b", () -> node.jobs().signal(id, "go", "from b"))).isFalse();
		assertThat(as("a", () -> node.jobs().signal(id, "go", "from a"))).isTrue();
		as("a", () -> node.awaitState(id, JobState.SUCCEEDED));
		assertThat(this.seen).containsExactly("from a");
		assertThat(stepsAndSignalsSeenBy(node, "a")).isEqualTo(2);
		assertThat(stepsAndSignalsSeenBy(node, "b")).isZero();
	}

	private int stepsAndSignalsSeenBy(TestNode node, String tenant) {
		return node.transactions().execute((status) -> {
			node.jdbc().queryForList("SELECT set_config('app.tenant', ?, true)", tenant);
			return node.jdbc().queryForList("SELECT FROM pgbroker.step UNION ALL SELECT FROM pgbroker.signal").size();
		});
	}

	private TestNode start(String... properties) {
		return this.roles.node("worker", ScriptedHandlers.class, ThreadTenants.class)
			.with("pgbroker.tenancy.rls=true", "pgbroker.handlers.other.max-attempts=1")
			.with(properties)
			.start();
	}

}
