package io.pgbroker.autoconfigure;

import java.util.Set;

import io.pgbroker.JobSchedules;
import io.pgbroker.ScheduleRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestKafka;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * A JVM without a web server exits once it has only daemon threads.
 */
class KeepAliveTests {

	private static final String[] SCHEDULE = { "pgbroker.schedules.nightly.type=report",
			"pgbroker.schedules.nightly.cron=@daily", "pgbroker.schedules.nightly.zone=UTC" };

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Set<Thread> earlier = Thread.getAllStackTraces().keySet();

	@Test
	void workerThatOnlyDeclaresSchedulesStaysUpUntilItIsClosed() {
		TestNode node = this.cluster.node().with(SCHEDULE).start();
		assertThat(keepsJvmAlive()).isTrue();
		node.close();
		await().until(() -> !keepsJvmAlive());
	}

	@Test
	void workerThatOnlyRelaysTheOutboxStaysUpUntilItIsClosed() {
		TestNode node = this.cluster.node(TestKafka.Starter.class).with(TestKafka.properties()).start();
		assertThat(keepsJvmAlive()).isTrue();
		node.close();
		await().until(() -> !keepsJvmAlive());
	}

	@Test
	void producerAndCommandLineApplicationExitWhateverSchedulesAreStored() {
		this.cluster.node()
			.with(SCHEDULE)
			.with("pgbroker.worker.enabled=false", "pgbroker.outbox.enabled=true")
			.start();
		TestNode command = this.cluster.node().with(SCHEDULE).with("pgbroker.schedules.nightly.cron=-").start();
		command.bean(JobSchedules.class).create(ScheduleRequest.cron("weekly", "@weekly", request("x")).zone("UTC"));
		assertThat(keepsJvmAlive()).isFalse();
	}

	private boolean keepsJvmAlive() {
		return Thread.getAllStackTraces()
			.keySet()
			.stream()
			.anyMatch((thread) -> thread.getName().startsWith("pgbroker-") && !thread.isDaemon()
					&& !this.earlier.contains(thread));
	}

}
