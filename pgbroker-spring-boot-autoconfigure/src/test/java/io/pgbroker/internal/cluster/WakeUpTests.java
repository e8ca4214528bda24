package io.pgbroker.internal.cluster;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class WakeUpTests {

	private static final String NO_POLLING = "pgbroker.worker.poll-interval=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@Test
	void firstNotificationIsNotDelayedAndLaterOnesAreMerged() throws Exception {
		try (Connection connection = this.cluster.database().dataSource().getConnection()) {
			connection.createStatement().execute("LISTEN pgbroker_pgbroker");
			TestNode producer = this.cluster.producer("pgbroker.notify.throttle=1h");
			producer.enqueue(JobRequest.of("first", "secret"));
			assertThat(awaitNotifications(connection)).singleElement()
				.asString()
				.contains("first")
				.doesNotContain("secret");

			for (int i = 0; i < 20; i++) {
				producer.enqueue("later." + (i % 2));
			}
			assertThat(connection.unwrap(PGConnection.class).getNotifications(200)).isEmpty();
			producer.close();
			assertThat(awaitNotifications(connection)).singleElement().asString().contains("later.0", "later.1");
		}
	}

	@Test
	void callersTransactionSendsNoNotificationItself() throws Exception {
		try (Connection connection = this.cluster.database().dataSource().getConnection()) {
			connection.createStatement().execute("LISTEN pgbroker_pgbroker");
			TestNode producer = this.cluster.producer();
			producer.context().stop();
			producer.transactions().executeWithoutResult((status) -> producer.enqueue("plain"));
			assertThat(connection.unwrap(PGConnection.class).getNotifications(200)).isEmpty();
			producer.context().start();
			assertThat(awaitNotifications(connection)).hasSize(1);
		}
	}

	@Test
	void notificationsComeBackAfterEverySessionHasEnded() {
		this.cluster.worker(NO_POLLING);
		TestDatabase.server()
			.queryForList("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ?",
					this.cluster.database().name());
		TestNode producer = this.cluster.producer();
		for (int i = 0; i < 3; i++) {
			producer.awaitState(producer.enqueue("plain"), JobState.SUCCEEDED);
		}
	}

	@Test
	void strayNotificationsDoNoHarm() {
		TestNode worker = this.cluster.worker(NO_POLLING);
		for (String line : List.of("", "ready", "ready x y z plain", "ready 0 +1000000-01-01T00:00:00Z 1 plain",
				"ready -5 -1000000-01-01T00:00:00Z 1 plain", "scheduled -9999-01-01T00:00:00Z")) {
			worker.jdbc().queryForList("SELECT pg_notify('pgbroker_pgbroker', ?)", "someone\n" + line);
		}
		JobRequest delayed = TestNode.request("plain").delay(Duration.ofMillis(100));
		worker.awaitState(this.cluster.producer().enqueue(delayed), JobState.SUCCEEDED);
	}

	@Test
	void hintsAboutManyLongTypesFitIntoNotifications() {
		Hints hints = new Hints();
		for (int i = 100; i < 400; i++) {
			hints.addReady(Lane.of("€ ".repeat(2) + "€".repeat(121) + i),
					new Position(Integer.MIN_VALUE, Instant.parse("2030-01-01T00:00:00.123456Z"), Long.MAX_VALUE - i));
		}
		hints.addScheduled(Instant.parse("2031-01-01T00:00:00Z"));
		Hints received = new Hints();
		for (String message : new HintFormat().print(hints)) {
			assertThat(message.getBytes(StandardCharsets.UTF_8)).hasSizeLessThan(8_000);
			received.addAll(new HintFormat().parse(message));
		}
		assertThat(received).usingRecursiveComparison().isEqualTo(hints);
	}

	@Test
	void directUrlToAnotherDatabaseIsRefused() {
		TestDatabase other = this.cluster.closeLater(TestDatabase.installed());
		assertThatExceptionOfType(RuntimeException.class)
			.isThrownBy(() -> this.cluster.worker("pgbroker.direct-url=" + other.url()))
			.withCauseInstanceOf(InvalidSetupException.class)
			.withStackTraceContaining("another database");
	}

	private static List<String> awaitNotifications(Connection connection) {
		List<String> messages = new ArrayList<>();
		await().until(() -> {
			for (PGNotification notification : connection.unwrap(PGConnection.class).getNotifications(100)) {
				messages.add(notification.getParameter());
			}
			return !messages.isEmpty();
		});
		return messages;
	}

}
