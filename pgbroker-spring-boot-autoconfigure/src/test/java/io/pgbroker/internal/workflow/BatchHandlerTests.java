package io.pgbroker.internal.workflow;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobType;
import io.pgbroker.RetryAfterException;
import io.pgbroker.fixture.ScriptedHandlers;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestDatabase;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class BatchHandlerTests {

	private static final String LONG_WAIT = "pgbroker.handlers.row.batch-wait=1h";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final TestDatabase database = this.cluster.database();

	@Test
	void fullBatchesEachCommitAsOneBesideOtherTypes() {
		this.cluster.database().keepCompletions();
		TestNode node = start(LONG_WAIT);
		node.jobs()
			.enqueueAll(IntStream.range(0, 400)
				.mapToObj((i) -> (i % 2 == 0) ? (Object) new Row("fine") : TestNode.request("plain"))
				.toList());
		await().until(() -> this.database.count("pgbroker.history") == 400);
		assertThat(sizes(node)).containsExactly(50, 50, 50, 50);
		assertThat(this.database.count("effect WHERE xmin::text IN (SELECT xmin::text FROM completion)"))
			.isEqualTo(200);
	}

	@Test
	void batchThatIsNotFullRunsAfterItsWaitWithoutWhatWasCancelled() {
		TestNode node = start("pgbroker.handlers.row.batch-wait=1s");
		List<EnqueuedJob> jobs = node.jobs()
			.enqueueAll(List.of(new Row("fine"), new Row("cancelled"), new Row("fine")));
		node.jobs().cancel(jobs.get(1).id());
		assertThat(node.awaitState(jobs.get(2).id(), JobState.SUCCEEDED).attempt()).isOne();
		assertThat(sizes(node)).containsExactly(2);
	}

	@Test
	void badItemsUseOnlyTheirOwnAttempts() {
		TestNode node = start(LONG_WAIT);
		node.jobs().enqueueAll(IntStream.range(0, 50).mapToObj((i) -> switch (i) {
			case 7 -> new Row("bad");
			case 30 -> JobRequest.of("row", "not a row");
			default -> (Object) new Row("fine");
		}).toList());
		await().until(() -> this.database.count("pgbroker.failed") == 2 && this.database.count("pgbroker.job") == 2);
		assertThat(this.database.count("pgbroker.history WHERE attempt = 1 AND errors IS NULL")).isEqualTo(48);
		assertThat(this.database.count("effect")).isEqualTo(48);
		assertThat(node.job(8).attempt()).isEqualTo(2);
	}

	@Test
	void retryAfterAppliesToTheWholeBatch() {
		TestNode node = start(LONG_WAIT);
		node.jobs().enqueueAll(Collections.nCopies(50, new Row("later")));
		await().until(() -> this.database.count("pgbroker.job WHERE attempt = 1") == 50);
		assertThat(sizes(node)).containsExactly(50);
	}

	@Test
	void shutdownHandsBackABatchThatIsStillFilling() {
		TestNode node = start(LONG_WAIT);
		long id = node.awaitState(node.jobs().enqueue(new Row("fine")).id(), JobState.RUNNING).id();
		node.close();
		assertThat(start().awaitState(id, JobState.SUCCEEDED).attempt()).isOne();
	}

	@Test
	void batchHandlerMustTakeAList() {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> this.cluster.node(Single.class).start())
			.withMessageContainingAll("Single.handle", "only a List");
	}

	private TestNode start(String... properties) {
		return this.cluster.node(Importer.class, ScriptedHandlers.class).with(properties).start();
	}

	private static List<Integer> sizes(TestNode node) {
		return node.bean(Importer.class).sizes();
	}

	@JobType("row")
	record Row(String text) {
	}

	static class Importer {

		private final List<Integer> sizes = new CopyOnWriteArrayList<>();

		@Autowired
		JdbcTemplate jdbc;

		@JobHandler(batchSize = 50, maxAttempts = 2, backoff = "0")
		@Transactional
		public void handle(List<Row> rows) {
			this.sizes.add(rows.size());
			rows.forEach((row) -> this.jdbc.update("INSERT INTO effect VALUES (0, ?)", row.text()));
			if (rows.contains(new Row("later"))) {
				throw new RetryAfterException(Duration.ofHours(1));
			}
			assertThat(rows).doesNotContain(new Row("bad"));
		}

		List<Integer> sizes() {
			return this.sizes;
		}

	}

	static class Single {

		@JobHandler(batchSize = 10)
		void handle(Row row) {
		}

	}

}
