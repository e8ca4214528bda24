package io.pgbroker.internal.enqueue;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import io.pgbroker.Job;
import io.pgbroker.JobState;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGConnection;

import org.springframework.jdbc.core.JdbcTemplate;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class SqlEnqueueTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final JdbcTemplate jdbc = this.cluster.database().jdbc();

	@Test
	void payloadMayBeALiteralJsonJsonbOrARowAndOptionsAreNamed() {
		TestNode node = this.cluster.producer();
		assertThat(Stream
			.of("'{\"a\": 1}'", "'{\"a\": 1}'::json", "jsonb_build_object('a', 1)", "(SELECT r FROM (SELECT 1 AS a) r)")
			.map((payload) -> node.job(enqueue("'t', " + payload)).payload().text().replace(" ", "")))
			.containsOnly("{\"a\":1}");
		Job job = node.job(
				enqueue("' t ', delay => '1h', priority => 3, key => 'k', headers => '{\"h\": \"v\"}', tenant => 'a'"));
		assertThat(job).extracting(Job::type, Job::state, Job::priority, Job::key, Job::headers, Job::tenant)
			.containsExactly("t", JobState.SCHEDULED, 3, "k", Map.of("h", "v"), "a");
		assertThat(enqueue("'t', unique_key => 'u'")).isEqualTo(node.enqueue(request("t").uniqueKey("u")));
		assertThat(enqueue("'t', debounce_key => 'd', delay => '1s', max_wait => '1m'"))
			.isEqualTo(enqueue("'t', unique_key => 'd'"));
		assertThat(enqueue("'t', idempotency_key => 'i', idempotency_period => '1h'"))
			.isEqualTo(node.enqueue(request("t").idempotencyKey("i", Duration.ofHours(1))));
		assertThat(node.job(enqueue("'t', depends_on => ARRAY[1, 1], after_end_of => '{1, 2}'")).state())
			.isEqualTo(JobState.BLOCKED);
	}

	@Test
	void badArgumentsThatNoJobRequestCanExpressAreRefused() {
		"""
				NULL | type name
				't', '{' | invalid input syntax for type json
				't', NULL | null payload
				't', ' null' | null payload
				't', run_at => 'infinity' | years 1 to 9999
				't', delay => '1s', run_at => now() | both a delay and a run_at
				't', headers => '[]' | not a JSON object
				't', headers => '{"a": 1}' | not a string
				't', unique_key => 'u', idempotency_key => 'i' | only one of
				't', debounce_key => 'd' | max_wait
				't', depends_on => '{NULL}' | parent job null does not exist
				""".lines()
			.map((line) -> line.split(" \\| ", 2))
			.forEach((line) -> assertThatThrownBy(() -> enqueue(line[0]), "%s", line[0]).rootCause()
				.hasMessageContaining(line[1]));
		assertThatThrownBy(() -> this.jdbc.execute("SET app.tenant = 'a'; SELECT pgbroker.enqueue('t', tenant => 'b')"))
			.rootCause()
			.hasMessageContaining("another tenant");
		assertThat(this.cluster.database().count("pgbroker.job")).isZero();
	}

	@Test
	void payloadLimitIsThatOfTheWorkers() {
		this.cluster.worker("pgbroker.max-payload-size=1KB");
		enqueue("'t', to_json(repeat('x', 1022))");
		assertThatThrownBy(() -> enqueue("'t', to_json(repeat('x', 1023))")).rootCause()
			.hasMessageContaining("pgbroker.max-payload-size");
	}

	@Test
	void triggerWakesWorkersWithFewAndEmptyNotifications() throws SQLException {
		this.cluster.worker("pgbroker.worker.poll-interval=1h");
		this.jdbc.execute("""
				CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN PERFORM pgbroker.enqueue('plain', NEW); RETURN NULL; END $$;
				CREATE TRIGGER announce AFTER INSERT ON effect FOR EACH ROW EXECUTE FUNCTION announce()""");
		try (Connection connection = this.cluster.database().dataSource().getConnection()) {
			connection.createStatement().execute("LISTEN pgbroker_pgbroker");
			long start = System.nanoTime();
			for (int i = 0; i < 200; i++) {
				connection.createStatement().execute("INSERT INTO effect VALUES (1, 'secret')");
			}
			int ticks = (int) ((System.nanoTime() - start) / 20_000_000) + 2;
			assertThat(connection.unwrap(PGConnection.class).getNotifications()).hasSizeBetween(1, ticks)
				.allMatch((it) -> it.getParameter().isEmpty());
		}
		await().until(() -> this.cluster.database().count("pgbroker.history") == 200);
	}

	@Test
	void viewAgreesWithFindInEveryStateAndCannotBeWritten() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster
			.worker("pgbroker.handlers.other.max-attempts=1", "pgbroker.handlers.plain.ordered=true")
			.script((job) -> {
				assertThat(job.type()).isNotEqualTo("other");
				if (job.type().equals("plain")) {
					gate.pass();
				}
			});
		node.awaitState(node.enqueue("atomic"), JobState.SUCCEEDED);
		node.awaitState(node.enqueue("other"), JobState.FAILED);
		node.awaitState(node.enqueue("plain"), JobState.RUNNING);
		node.awaitState(node.enqueue("plain"), JobState.BLOCKED);
		node.enqueue(request("x").dependsOn(node.enqueue("x")));
		node.enqueue(request("x").delay(Duration.ofHours(1)));
		node.jobs().cancel(node.enqueue("x"));
		List<String> found = LongStream.rangeClosed(1, 8)
			.mapToObj(node::job)
			.map((job) -> job.state() + " " + job.attempt())
			.toList();
		assertThat(
				this.jdbc.queryForList("SELECT state || ' ' || attempt FROM pgbroker.jobs ORDER BY id", String.class))
			.isEqualTo(found);
		assertThatThrownBy(() -> this.jdbc.execute("DELETE FROM pgbroker.jobs")).rootCause()
			.hasMessageContaining("cannot delete from view");
	}

	private long enqueue(String arguments) {
		return this.jdbc.queryForObject("SELECT pgbroker.enqueue(" + arguments + ")", Long.class);
	}

}
