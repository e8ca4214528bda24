package io.pgbroker.internal.outbox;

import java.io.IOException;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import io.micrometer.core.instrument.MeterRegistry;
import io.pgbroker.OutboxAdmin;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.fixture.FaultyProxy;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestKafka;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.cluster.Node;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Stops a relay at each step of a batch, and has another node take over.
 */
class RecoveryTests {

	private static final int MESSAGES = 40;

	private static volatile IntConsumer onSend;

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final String topic = TestKafka.newTopic();

	private final Gate gate = new Gate();

	@AfterEach
	void letTheOldRelayGo() {
		this.gate.open();
	}

	@ParameterizedTest(name = "after {0} records")
	@ValueSource(ints = { 0, MESSAGES / 2 })
	void relayThatFreezesIsFencedInBothAndChangesNothingWhenItResumes(int sent) {
		TestNode old = frozenAfter(sent);
		old.bean(Node.class).stop();
		TestNode successor = node().start();
		awaitDrained();
		this.gate.open();
		send(successor, MESSAGES);
		awaitDrained();
		old.bean(Relay.class).stop();
		assertEachOnceAndInOrder(2 * MESSAGES);
		assertRecovered(successor, "aborted", "back to pending");
		assertThat(old.bean(MeterRegistry.class).counter("pgbroker.outbox.published").count()).isZero();
	}

	@Test
	void batchThatIsPublishingPastTheGraceIsTakenFromALiveNode() {
		frozenAfter(MESSAGES / 2);
		TestNode successor = node()
			.with("pgbroker.outbox.grace=3s", "spring.kafka.producer.properties.transaction.timeout.ms=3000")
			.start();
		awaitDrained();
		assertEachOnceAndInOrder(MESSAGES);
		assertRecovered(successor, "aborted", "back to pending");
	}

	@Test
	void batchThatKafkaCommittedIsNotSentAgainThoughTheRelayRecordedNothing() throws IOException {
		dieAfterKafkasCommit();
		TestNode successor = node().start();
		awaitDrained();
		assertEachOnceAndInOrder(MESSAGES);
		assertRecovered(successor, "committed", "had committed");
	}

	@Test
	void markersOfACopyOfTheDatabaseAreNeverTakenForOurs() throws Exception {
		dieAfterKafkasCommit();
		// A copy of the same template has the same installation id.
		try (TestCluster copy = new TestCluster()) {
			TestNode stranger = copy.node(TestKafka.Starter.class).with(TestKafka.properties()).start();
			stranger.bean(OutboxTemplate.class).send(TestKafka.newTopic(), "k", "v");
			await().until(() -> copy.database().count("pgbroker.outbox") == 0);
		}
		TestNode successor = node().start();
		awaitDrained();
		assertEachOnceAndInOrder(MESSAGES);
		assertRecovered(successor, "committed", "had committed");
	}

	private void dieAfterKafkasCommit() throws IOException {
		FaultyProxy database = this.cluster.closeLater(new FaultyProxy(this.cluster.database().url()));
		TestNode old = frozenAfter(MESSAGES, "spring.datasource.url=" + database.url(),
				"spring.datasource.hikari.connection-timeout=250");
		old.bean(Node.class).stop();
		database.refuse(true);
		database.cut();
		this.gate.open();
		await().until(() -> TestKafka.read(this.topic).size() == MESSAGES);
		old.close();
		assertThat(this.cluster.database().count("pgbroker.outbox")).isEqualTo(MESSAGES);
	}

	/**
	 * The marker is the first record.
	 */
	private TestNode frozenAfter(int sent, String... properties) {
		onSend = (before) -> {
			if (before == sent) {
				this.gate.passIgnoringInterrupts();
			}
		};
		TestNode node = node()
			.with("spring.kafka.producer.properties.interceptor.classes=" + Tripwire.class.getName(),
					"spring.kafka.producer.properties.linger.ms=0")
			.with(properties)
			.start();
		send(node, 0);
		this.gate.awaitArrivals(1);
		return node;
	}

	private TestCluster.Builder node() {
		return this.cluster.node(TestKafka.Starter.class)
			.with(TestKafka.properties())
			.with("pgbroker.worker.poll-interval=100ms");
	}

	private void send(TestNode node, int first) {
		OutboxTemplate outbox = node.bean(OutboxTemplate.class);
		new OpenTransaction<>(node, () -> outbox.send(this.topic, "0", "rolled back")).rollBack();
		node.transactions()
			.executeWithoutResult((status) -> IntStream.range(first, first + MESSAGES)
				.forEach((i) -> outbox.send(this.topic, "" + i % 4, "" + i)));
	}

	private void awaitDrained() {
		await().until(() -> this.cluster.database().count("pgbroker.outbox") == 0);
	}

	private void assertEachOnceAndInOrder(int count) {
		assertThat(TestKafka.readByKey(this.topic)).isEqualTo(IntStream.range(0, count)
			.boxed()
			.collect(Collectors.groupingBy((i) -> "" + i % 4,
					Collectors.mapping(String::valueOf, Collectors.toList()))));
	}

	private static void assertRecovered(TestNode node, String outcome, String note) {
		await().until(() -> node.bean(MeterRegistry.class)
			.counter("pgbroker.outbox.recoveries", "outcome", outcome)
			.count() == 1);
		assertThat(node.bean(OutboxAdmin.class).batches())
			.anyMatch((batch) -> batch.size() == MESSAGES && batch.note() != null && batch.note().contains(note));
	}

	/**
	 * Runs on the relay's thread, before each record is sent.
	 */
	public static class Tripwire implements ProducerInterceptor<byte[], byte[]> {

		private int sent;

		@Override
		public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
			onSend.accept(this.sent++);
			return record;
		}

		@Override
		public void configure(Map<String, ?> settings) {
		}

		@Override
		public void close() {
		}

	}

}
