package io.pgbroker.internal.workflow;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;

import static io.pgbroker.fixture.TestNode.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * One worker runs jobs that are too slow to be claimed ahead, so their order is exact.
 */
class LimitedPriorityTests {

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@ValueSource(strings = { "ordered=true", "max-concurrency-per-key=1" })
	void urgentJobsOfOneKeyGoOnThroughAFloodOfAnotherType(String limit) {
		List<JobRequest> jobs = new ArrayList<>(Collections.nCopies(10, request("plain").key("k").priority(10)));
		jobs.addAll(Collections.nCopies(1_500, request("other")));
		jobs.add(request("plain").key("late"));
		List<Long> runs = run(limit, jobs, 30);
		// While one of them is being recorded, its key is full and another job may start.
		assertThat(runs.subList(0, 30)).contains(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L);
	}

	@ParameterizedTest
	@ValueSource(
			strings = { "ordered=true", "max-concurrency-per-key=1", "rate-limit-per-key=9/h", "max-concurrency=9" })
	void priorityAndThenAgeDecideAcrossLimitedAndPlainTypes(String limit) {
		List<JobRequest> jobs = IntStream.range(0, 12)
			.mapToObj((i) -> request((i % 2 == 0) ? "plain" : "other").key("k" + i).priority(i % 3))
			.toList();
		assertThat(run(limit, jobs, 12)).containsExactly(3L, 6L, 9L, 12L, 2L, 5L, 8L, 11L, 1L, 4L, 7L, 10L);
	}

	private List<Long> run(String limit, List<JobRequest> jobs, int count) {
		List<Long> runs = new CopyOnWriteArrayList<>();
		TestNode node = this.cluster.worker("pgbroker.handlers.plain." + limit, "pgbroker.queues.default.concurrency=1")
			.script((job) -> {
				runs.add(job.id());
				Thread.sleep(35);
			});
		node.jobs().enqueueAll(jobs);
		await().until(() -> runs.size() >= count);
		return List.copyOf(runs);
	}

}
