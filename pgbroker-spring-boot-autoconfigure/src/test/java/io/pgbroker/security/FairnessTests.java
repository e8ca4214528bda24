package io.pgbroker.security;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import io.pgbroker.InvalidJobException;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.fixture.ThreadTenants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class FairnessTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@CsvSource({ "max-attempts=1, 500000", "max-concurrency=1, 20000", "ordered=true, 20000",
			"max-concurrency-per-key=1, 20000" })
	void backlogOfOneTenantDelaysAnothersFirstJobByAFewClaims(String limit, int backlog) {
		this.cluster.database()
			.jdbc()
			.queryForList(
					"""
							SELECT count(*) FROM (SELECT array_agg(n::text) AS keys FROM generate_series(1, ?) n) given,
							    pgbroker.enqueue_all(array_fill('plain'::text, ARRAY[?]), array_fill('{}'::bytea, ARRAY[?]),
							                         array_fill(9, ARRAY[?]), NULL, NULL, keys, NULL, array_fill('big'::text, ARRAY[?]))""",
					backlog, backlog, backlog, backlog, backlog);
		TestNode node = this.cluster.worker("pgbroker.handlers.plain." + limit, "pgbroker.queues.default.concurrency=2",
				"pgbroker.worker.auto-startup=false");
		AtomicInteger started = new AtomicInteger();
		CompletableFuture<Integer> before = new CompletableFuture<>();
		node.script((job) -> {
			if (job.tenant().equals("small")) {
				before.complete(started.get());
			}
			started.incrementAndGet();
			Thread.sleep(70);
		});
		node.container().start();
		await().until(() -> started.get() >= 3);
		node.enqueue(request("plain").tenant("small"));
		int enqueuedAfter = started.get();
		assertThat(before).succeedsWithin(Duration.ofSeconds(30)).matches((count) -> count - enqueuedAfter <= 6);
	}

	@Test
	void backlogOfOneLimitedTypeDoesNotHoldUpAnotherTenantsOtherType() {
		TestNode node = this.cluster
			.worker("pgbroker.handlers.plain.ordered=true", "pgbroker.handlers.other.ordered=true",
					"pgbroker.queues.default.concurrency=1")
			.script((job) -> Thread.sleep(50));
		node.jobs()
			.enqueueAll(IntStream.range(0, 2_000).mapToObj((i) -> request("plain").tenant("big").key("" + i)).toList());
		node.enqueue(request("other").tenant("big"));
		node.awaitState(
				this.cluster.database()
					.jdbc()
					.queryForObject("SELECT pgbroker.enqueue('other', tenant => 'small')", Long.class),
				JobState.SUCCEEDED);
		assertThat(this.cluster.database().count("pgbroker.history")).isLessThan(200);
	}

	@ParameterizedTest
	@ValueSource(strings = { "max-attempts=1", "max-concurrency=3", "ordered=true" })
	void manyTenantsWithTwoTypesAllFinish(String limit) {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain." + limit, "pgbroker.worker.poll-interval=1h");
		node.jobs()
			.enqueueAll(IntStream.range(0, 900)
				.mapToObj((i) -> request((i % 2 == 0) ? "plain" : "other").tenant("t" + i % 151))
				.toList());
		await().until(() -> this.cluster.database().count("pgbroker.history") == 900);
	}

	@ParameterizedTest
	@ValueSource(strings = { "max-attempts=1", "max-concurrency=3", "ordered=true" })
	void pausedTenantWaitsWhileOthersGoOn(String limit) {
		TestNode node = this.cluster.worker("pgbroker.handlers.plain." + limit);
		JobAdmin admin = node.bean(JobAdmin.class);
		admin.pauseTenant("a");
		long waiting = node.enqueue(request("plain").tenant("a"));
		node.awaitState(node.enqueue(request("plain").tenant("b")), JobState.SUCCEEDED);
		assertThat(node.job(waiting).state()).isEqualTo(JobState.READY);
		assertThat(admin.pausedTenants()).containsExactly("a");
		admin.resumeTenant("a");
		node.awaitState(waiting, JobState.SUCCEEDED);
	}

	@Test
	void anotherNodeIsWokenWithoutBeingToldTheTenant() throws SQLException {
		TestNode worker = this.cluster.worker("pgbroker.worker.poll-interval=1h");
		try (Connection listener = this.cluster.database().dataSource().getConnection()) {
			listener.createStatement().execute("LISTEN pgbroker_pgbroker");
			worker.awaitState(this.cluster.producer().enqueue(request("plain").tenant("secret")), JobState.SUCCEEDED);
			assertThat(listener.unwrap(PGConnection.class).getNotifications(10_000)).isNotEmpty()
				.noneMatch((it) -> it.getParameter().contains("secret"));
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "", " a", "a\n" })
	void tenantNameThatIsBlankOrPaddedIsRefused(String name) {
		TestNode node = this.cluster.node(ThreadTenants.class).start();
		assertThatExceptionOfType(InvalidJobException.class).isThrownBy(() -> node.enqueue(request("x").tenant(name)))
			.withMessageContaining("tenant's name");
		assertThatExceptionOfType(InvalidJobException.class)
			.isThrownBy(() -> ThreadTenants.as(name, () -> node.jobs().find(1)))
			.withMessageContaining("tenant's name");
	}

}
