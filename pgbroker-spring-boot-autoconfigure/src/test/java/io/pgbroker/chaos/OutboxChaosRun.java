package io.pgbroker.chaos;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestKafka;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Sends 100,000 messages while whichever JVM relays them is killed or frozen in the
 * middle of a batch. Its name keeps it out of {@code mvn verify}.
 */
class OutboxChaosRun {

	private static final int SENDERS = 4;

	private static final int KEYS_PER_SENDER = 25;

	private static final int FAULTS = Integer.getInteger("chaos.faults", 10);

	private static final int PER_FAULT = 100_000 / FAULTS / SENDERS;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Random random = new Random(Long.getLong("chaos.seed", 1));

	private final String topic = TestKafka.newTopic();

	private final Map<String, List<String>> committed = new ConcurrentHashMap<>();

	@Test
	void everyCommittedMessageArrivesOnceAndInKeyOrder() throws Exception {
		try (Rig rig = new Rig("outbox")) {
			String[] properties = Stream
				.concat(Arrays.stream(TestKafka.properties()), Stream.of("pgbroker.worker.lease=4s"))
				.toArray(String[]::new);
			List<Worker> workers = List.of(rig.worker("a", rig.servers().url(), properties).start(),
					rig.worker("b", rig.servers().url(), properties).start());
			TestNode producer = this.cluster.producer("pgbroker.outbox.enabled=true",
					"spring.datasource.url=" + rig.servers().url());
			for (int fault = 0; fault < FAULTS; fault++) {
				Worker victim = Waits.forValue("a node relays",
						() -> workers.stream().filter((worker) -> relays(producer, worker)).findFirst());
				CompletableFuture<?>[] senders = IntStream.range(0, SENDERS)
					.mapToObj((sender) -> CompletableFuture.runAsync(() -> send(producer, sender),
							(task) -> new Thread(task).start()))
					.toArray(CompletableFuture<?>[]::new);
				// Every other fault waits until Kafka has committed, and the relay is
				// about to record that.
				if (fault % 2 == 0) {
					Waits.within(Duration.ofSeconds(5),
							() -> rig.count("pgbroker.outbox_relay WHERE batch_id IS NOT NULL") == 1);
					Waits.sleep(this.random.nextInt(10));
					strike(victim, producer, fault % 4 == 0);
				}
				else {
					killAfterKafkasCommit(rig, victim);
				}
				CompletableFuture.allOf(senders).join();
				Waits.until("the outbox is empty", () -> rig.count("pgbroker.outbox") == 0);
			}
			List<String> notes = rig.jdbc()
				.queryForList(
						"SELECT count(*) || ' x ' || coalesce(note, 'Acknowledged') FROM pgbroker.outbox_batch GROUP BY note",
						String.class);
			Map<String, List<String>> arrived = TestKafka.readByKey(this.topic);
			Console.print(arrived.values().stream().mapToInt(List::size).sum() + " messages arrived, after " + FAULTS
					+ " faults. Batches: " + notes);
			assertThat(arrived.equals(this.committed)).as("each key has what was committed, once and in order")
				.isTrue();
			assertThat(notes).anyMatch((note) -> note.contains("had committed"));
			this.cluster.close();
		}
	}

	private static boolean relays(TestNode producer, Worker worker) {
		return String.valueOf(producer.bean(OutboxAdmin.class).status().relay())
			.startsWith(worker.process().pid() + "@");
	}

	private static void strike(Worker victim, TestNode producer, boolean kill) throws IOException {
		if (kill) {
			victim.kill();
			victim.start();
			return;
		}
		victim.freeze();
		Waits.until("another node relays",
				() -> producer.bean(OutboxAdmin.class).status().relay() != null && !relays(producer, victim));
		victim.thaw();
	}

	private static void killAfterKafkasCommit(Rig rig, Worker victim) throws IOException, SQLException {
		try (Connection holder = DriverManager.getConnection(rig.servers().url())) {
			holder.setAutoCommit(false);
			holder.createStatement().execute("LOCK pgbroker.outbox_batch IN SHARE MODE");
			String waiting = "pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%outbox_settle%'";
			Waits.until("the relay is recording a batch", () -> rig.count(waiting) > 0);
			victim.kill();
			rig.jdbc().queryForList("SELECT pg_terminate_backend(pid) FROM " + waiting);
			Waits.until("its transaction has ended", () -> rig.count(waiting) == 0);
		}
		victim.start();
	}

	/**
	 * Each sender has keys of its own, so their order is known. Every tenth transaction
	 * rolls back.
	 */
	private void send(TestNode producer, int sender) {
		OutboxTemplate outbox = producer.bean(OutboxTemplate.class);
		for (int transaction = 0, sent = 0; sent < PER_FAULT; transaction++) {
			boolean commits = transaction % 10 != 9;
			producer.transactions().executeWithoutResult((status) -> {
				for (int i = 0; i < 2 * KEYS_PER_SENDER; i++) {
					String key = sender + "." + i % KEYS_PER_SENDER;
					List<String> values = this.committed.computeIfAbsent(key, (name) -> new ArrayList<>());
					String value = commits ? "" + values.size() : "rolled back";
					outbox.send(this.topic, key, value);
					if (commits) {
						values.add(value);
					}
				}
				if (!commits) {
					status.setRollbackOnly();
				}
			});
			sent += commits ? 2 * KEYS_PER_SENDER : 0;
		}
	}

}
