package io.pgbroker.benchmark;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.pgbroker.OutboxTemplate;
import io.pgbroker.benchmark.host.Payload;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/**
 * The workload in which the relay empties the outbox, and a bare transactional producer
 * then sends the same records in transactions of the same size. Both run in the driver's
 * process, with the broker.
 */
final class Outbox {

	private static final int PER_TRANSACTION = 10_000;

	private static final int KEYS = 1_000;

	private Outbox() {
	}

	static Map<Figure, Double> relay(Trial trial) throws Exception {
		int count = trial.scaled(200_000);
		EmbeddedKafkaKraftBroker broker = new EmbeddedKafkaKraftBroker(1, 3, "relayed", "bare");
		broker.brokerProperties(Map.of("transaction.state.log.replication.factor", "1", "transaction.state.log.min.isr",
				"1", "transaction.state.log.num.partitions", "1"));
		broker.afterPropertiesSet();
		try (ConfigurableApplicationContext application = new SpringApplicationBuilder(Application.class)
			.web(WebApplicationType.NONE)
			.properties("spring.config.name=benchmark", "spring.datasource.url=jdbc:" + trial.database().url(),
					"pgbroker.outbox.enabled=true", "spring.kafka.bootstrap-servers=" + broker.getBrokersAsString())
			.run()) {
			List<ProducerRecord<String, String>> records = new ArrayList<>();
			double relayed = relayed(trial, application, count, records);
			double bare = bare(broker, records);
			for (String topic : List.of("relayed", "bare")) {
				expectRecords(broker, topic, count);
			}
			return Map.of(Figure.OUTBOX, relayed, Figure.BARE_PRODUCER, bare);
		}
		finally {
			broker.destroy();
		}
	}

	/**
	 * Timed from the commit that shows the relay all messages at once, after one that has
	 * it connect.
	 */
	private static double relayed(Trial trial, ConfigurableApplicationContext application, int count,
			List<ProducerRecord<String, String>> records) throws InterruptedException {
		OutboxTemplate outbox = application.getBean(OutboxTemplate.class);
		outbox.send("relayed", "first", "");
		awaitEmpty(trial);
		application.getBean(TransactionTemplate.class).executeWithoutResult((status) -> {
			for (int i = 0; i < count; i++) {
				ProducerRecord<String, String> record = new ProducerRecord<>("bare", "customer" + i % KEYS,
						JsonMapper.shared().writeValueAsString(Payload.of(i)));
				UUID id = outbox.send("relayed", record.key(), record.value());
				record.headers().add(OutboxTemplate.MESSAGE_ID_HEADER, id.toString().getBytes(StandardCharsets.UTF_8));
				records.add(record);
			}
		});
		long start = System.nanoTime();
		String acknowledged = "(select sum(size) as total from pgbroker.outbox_batch where acknowledged) batches where total > "
				+ count;
		while (!trial.database().hasRows(acknowledged)) {
			Assert.state(System.nanoTime() - start < TimeUnit.MINUTES.toNanos(5), "The outbox was not emptied");
			Thread.sleep(5);
		}
		return Trial.perSecond(count, System.nanoTime() - start);
	}

	private static void awaitEmpty(Trial trial) throws InterruptedException {
		for (int waits = 0; trial.database().hasRows("pgbroker.outbox"); waits++) {
			Assert.state(waits < 6_000, "The relay did not start");
			Thread.sleep(10);
		}
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	private static double bare(EmbeddedKafkaKraftBroker broker, List<ProducerRecord<String, String>> records) {
		try (KafkaProducer<String, String> producer = new KafkaProducer<>(
				Map.of("bootstrap.servers", broker.getBrokersAsString(), "transactional.id", "bare"),
				new StringSerializer(), new StringSerializer())) {
			producer.initTransactions();
			producer.beginTransaction();
			producer.send(new ProducerRecord<>("bare", "first", ""));
			producer.commitTransaction();
			long start = System.nanoTime();
			for (int first = 0; first < records.size(); first += PER_TRANSACTION) {
				producer.beginTransaction();
				records.subList(first, Math.min(first + PER_TRANSACTION, records.size())).forEach(producer::send);
				producer.commitTransaction();
			}
			return Trial.perSecond(records.size(), System.nanoTime() - start);
		}
	}

	private static void expectRecords(EmbeddedKafkaKraftBroker broker, String topic, int count) {
		try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(Map.of("bootstrap.servers",
				broker.getBrokersAsString(), "isolation.level", "read_committed", "auto.offset.reset", "earliest"),
				new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
			consumer
				.assign(IntStream.range(0, 3).mapToObj((partition) -> new TopicPartition(topic, partition)).toList());
			int found = KafkaTestUtils.getRecords(consumer, Duration.ofMinutes(1), count + 1).count();
			Assert.state(found == count + 1,
					() -> "Topic '" + topic + "' has " + found + " records instead of " + (count + 1));
		}
	}

	@EnableAutoConfiguration
	@Import(SimpleMeterRegistry.class)
	static class Application {

	}

}
