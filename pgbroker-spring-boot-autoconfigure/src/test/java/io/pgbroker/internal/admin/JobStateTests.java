package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobQuery;
import io.pgbroker.JobRequest;
import io.pgbroker.JobState;
import io.pgbroker.JobSummary;
import io.pgbroker.fixture.Gate;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.internal.maintenance.Promoter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every reader of a job's state agrees, in every state.
 */
class JobStateTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final Map<Long, JobState> expected = new LinkedHashMap<>();

	@ParameterizedTest
	@ValueSource(ints = { 0, 1_100 })
	void everyReaderAgrees(int moreReadyAndScheduled) {
		TestNode node = jobsInEveryState();
		for (JobState state : List.of(JobState.READY, JobState.SCHEDULED)) {
			JobRequest request = TestNode.request("unhandled")
				.delay(Duration.ofDays((state == JobState.READY) ? 0 : 1));
			node.jobs()
				.enqueueAll(Collections.nCopies(moreReadyAndScheduled, request))
				.forEach((job) -> this.expected.put(job.id(), state));
		}
		JobAdmin admin = node.bean(JobAdmin.class);
		assertThat(this.expected.values()).contains(JobState.values());

		this.expected.entrySet().stream().limit(12).forEach((job) -> {
			long id = job.getKey();
			assertThat(List.of(node.job(id).state(), admin.inspect(id).orElseThrow().job().state(),
					admin.search(JobQuery.ALL.id(id), 1).jobs().get(0).state(),
					node.jdbc().queryForObject("SELECT pgbroker.state_of(?)", JobState.class, id),
					node.jdbc().queryForObject("SELECT state FROM pgbroker.jobs WHERE id = ?", JobState.class, id)))
				.containsOnly(job.getValue());
		});
		for (JobState state : JobState.values()) {
			List<Long> ids = this.expected.keySet().stream().filter((id) -> this.expected.get(id) == state).toList();
			assertThat(search(admin, JobQuery.ALL.state(state))).as("search for %s", state)
				.containsExactlyInAnyOrderElementsOf(ids);
			assertThat(
					node.jdbc().queryForList("SELECT id FROM pgbroker.jobs WHERE state = ?", Long.class, state.name()))
				.as("view of %s", state)
				.containsExactlyInAnyOrderElementsOf(ids);
			if (state != JobState.SUCCEEDED && state != JobState.CANCELLED) {
				assertThat(
						admin.counts().types().stream().mapToLong((type) -> type.jobs().getOrDefault(state, 0L)).sum())
					.as("count of %s", state)
					.isEqualTo(ids.size());
			}
		}
	}

	@Test
	void blockedJobsSayWhatBlocksThem() {
		assertThat(jobsInEveryState().jdbc()
			.queryForList("SELECT blocked_by FROM pgbroker.waiting_job WHERE state = 'BLOCKED' ORDER BY id",
					String.class))
			.containsExactly("KEY", "PARENTS");
	}

	@Test
	void cancellingLeavesNoRowBehindInAnyState() {
		TestNode node = jobsInEveryState();
		node.transactions().executeWithoutResult((status) -> this.expected.keySet().forEach(node.jobs()::cancel));
		assertThat(this.cluster.database().count("pgbroker.waiting_job")).isZero();
		// Only a running job counts the attempt that it was in.
		assertThat(node.jdbc()
			.queryForList(
					"SELECT type FROM pgbroker.jobs WHERE state = 'CANCELLED' AND attempt = 1 AND error_type IS NULL",
					String.class))
			.containsExactly("plain");
	}

	private TestNode jobsInEveryState() {
		Gate gate = this.cluster.closeLater(new Gate());
		TestNode node = this.cluster.worker("pgbroker.handlers.plain.ordered=true",
				"pgbroker.handlers.other.max-attempts=1");
		node.script((job) -> {
			assertThat(job.type()).isNotEqualTo("other");
			if (job.type().equals("plain")) {
				gate.pass();
			}
		});
		long running = expect(node, node.enqueue("plain"), JobState.RUNNING);
		expect(node, node.enqueue("plain"), JobState.BLOCKED);
		expect(node, node.enqueue(TestNode.request("unhandled").dependsOn(running)), JobState.BLOCKED);
		expect(node, node.enqueue("unhandled"), JobState.READY);
		expect(node, node.enqueue(TestNode.request("unhandled").delay(Duration.ofDays(1))), JobState.SCHEDULED);
		expect(node, node.enqueue("other"), JobState.FAILED);
		expect(node, node.enqueue("atomic"), JobState.SUCCEEDED);
		long cancelled = node.enqueue("unhandled");
		node.jobs().cancel(cancelled);
		expect(node, cancelled, JobState.CANCELLED);
		// A job that is due is ready, even before a node has moved it.
		node.bean(Promoter.class).stop();
		expect(node, node.enqueue(TestNode.request("unhandled").delay(Duration.ofMillis(1))), JobState.READY);
		return node;
	}

	private long expect(TestNode node, long id, JobState state) {
		this.expected.put(node.awaitState(id, state).id(), state);
		return id;
	}

	private static List<Long> search(JobAdmin admin, JobQuery query) {
		JobAdmin.Page page = admin.search(query, 1_000);
		return Stream
			.concat(page.jobs().stream().map(JobSummary::id),
					(page.next() != null) ? search(admin, page.next()).stream() : Stream.empty())
			.toList();
	}

}
