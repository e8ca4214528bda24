package io.pgbroker.chaos;

import io.pgbroker.JobContext;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.fixture.TestNode;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

import static io.pgbroker.fixture.TestNode.request;

/**
 * A steady stream of small workflows, and their handlers. Each is a group with both
 * callbacks: an ordered job and a limited one, and a child of the two.
 */
class Flows {

	private final JdbcTemplate jdbc;

	Flows(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	/**
	 * Enqueue workflows, one after the other, until the result is closed.
	 */
	static AutoCloseable start(TestNode producer) {
		return new Repeater(100, () -> enqueue(producer));
	}

	private static void enqueue(TestNode producer) {
		JobGroups groups = producer.bean(JobGroups.class);
		producer.transactions().executeWithoutResult((status) -> {
			long group = groups.open("flow", request("flow-success"), request("flow-completion"));
			long ordered = producer.enqueue(request("flow-ordered").key("k" + group % 3).group(group));
			long limited = producer.enqueue(request("flow-limited").group(group));
			long child = producer.enqueue(request("flow-child").dependsOn(ordered, limited).group(group));
			groups.seal(group);
			producer.jdbc().update("INSERT INTO ledger.flow VALUES (?, ?, ?, ?)", group, ordered, limited, child);
		});
	}

	@JobHandler(value = "flow-ordered", ordered = true, backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void ordered(JobContext job) {
		enter(job);
		if (job.id() % 7 == 0 && job.attempt() == 1) {
			throw new IllegalStateException("The first attempt fails, as planned");
		}
	}

	@JobHandler(value = "flow-limited", maxConcurrency = 1, backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void limited(JobContext job) {
		enter(job);
	}

	@JobHandler(value = "flow-child", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void child(JobContext job) {
		enter(job);
	}

	@JobHandler(value = "flow-success", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void success(JobContext job) {
		enter(job);
	}

	@JobHandler(value = "flow-completion", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public void completion(JobContext job) {
		enter(job);
	}

	/**
	 * A callback is entered under its group's id.
	 */
	private void enter(JobContext job) {
		this.jdbc
			.update("""
					INSERT INTO ledger.step SELECT ?, ?, ?, statement_timestamp(), clock_timestamp() FROM pg_sleep(0.005)""",
					Long.valueOf(job.headers().getOrDefault(JobGroups.GROUP_HEADER, "" + job.id())), job.type(),
					job.key());
	}

}
