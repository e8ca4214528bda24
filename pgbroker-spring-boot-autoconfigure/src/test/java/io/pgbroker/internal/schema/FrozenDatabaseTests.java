package io.pgbroker.internal.schema;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

import javax.sql.DataSource;

import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestKafka;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Upgrades, by each route, the database that the released jar left when it was killed.
 */
class FrozenDatabaseTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster(TestDatabase::empty);

	private final Version1Shop shop = new Version1Shop(this.cluster);

	private final DataSource owner = this.shop.roles.as("owner").getDataSource();

	@Test
	void modeMigrateUpgradesIt() throws Exception {
		OwnLiquibase.runAsTheReleasedMigrateModeDid(this.owner);
		loadRows();
		// The census is a cache, which is filled only for a large backlog.
		assertThat(Version1Rows.tables(this.cluster.database().jdbc()))
			.filteredOn((table) -> this.cluster.database().count(table) == 0)
			.isSubsetOf("pgbroker.census");
		this.shop.assertOpensWhole(MigrationMode.MIGRATE);
		this.shop.assertWorkIsFinished("first", "second");
	}

	@Test
	void applicationsLiquibaseUpgradesIt() throws Exception {
		OwnLiquibase.runReleased(this.owner);
		loadRows();
		OwnLiquibase.runCurrent(this.owner);
		// As a node that was rolled back would.
		OwnLiquibase.runReleased(this.owner);
		this.shop.assertOpensWhole(MigrationMode.VALIDATE);
		this.shop.assertWorkIsFinished("first", "second");
	}

	@Test
	void flywayUpgradesItAsASuperuserAndABatchThatKafkaHadCommittedIsNotSentAgain(@TempDir Path folder)
			throws Exception {
		Version1Schema.install(this.owner, "pgbroker");
		loadRows();
		commitTheMarkerOfTheBatchInDoubt();
		Files.writeString(folder.resolve("V8__pgbroker_2.sql"), MigrationScript.CURRENT.sql("pgbroker", 1));
		Flyway.configure()
			.dataSource(this.cluster.database().dataSource())
			.baselineOnMigrate(true)
			.locations("filesystem:" + folder)
			.load()
			.migrate();
		this.shop.assertOpensWhole(MigrationMode.VALIDATE);
		this.shop.assertWorkIsFinished("second");
	}

	private void loadRows() throws Exception {
		this.shop.setUp();
		Version1Rows.load(this.cluster.database(), this.shop.topic);
		this.shop.publishAllTables();
	}

	private void commitTheMarkerOfTheBatchInDoubt() throws Exception {
		String batch = this.cluster.database()
			.jdbc()
			.queryForObject("SELECT batch_id::text FROM pgbroker.outbox_relay", String.class);
		try (KafkaProducer<String, String> kafka = new KafkaProducer<>(
				Map.of("bootstrap.servers", TestKafka.broker().getBrokersAsString()), new StringSerializer(),
				new StringSerializer())) {
			kafka.send(new ProducerRecord<>(this.shop.markerTopic, 0, "the killed relay", batch)).get();
		}
	}

}
