package io.pgbroker.chaos;

import java.time.Duration;
import java.util.List;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobRequest;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

/**
 * A handler that takes transactional steps, sleeps, reads what {@link Signaller} sends,
 * and has a child.
 */
class DurableFlows {

	static final String TYPE = "flow-durable";

	/**
	 * The signal that each workflow gets twice.
	 */
	static final String GO = "go";

	/**
	 * The signal that races a time-out, if it comes at all.
	 */
	static final String EXTRA = "extra";

	/**
	 * Longer than any run, so that no time-out hides a waiter that was never woken.
	 */
	private static final Duration FOR_EVER = Duration.ofDays(30);

	private final JdbcTemplate jdbc;

	DurableFlows(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@JobHandler(value = TYPE, backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	public void run(JobContext job) {
		job.transactionalStep("first", () -> {
			enter(job, "first", null);
			Assert.state(job.id() % 7 != 0 || job.attempt() > 1, "The first attempt fails, as planned");
		});
		job.sleep("nap", Duration.ofMillis(100));
		read(job, "early", FOR_EVER, GO);
		read(job, "timed", Duration.ofMillis(300), EXTRA);
		read(job, "late", FOR_EVER, GO);
		// Every signal is sent by now, so one that missed its time-out must be here.
		read(job, "leftover", Duration.ZERO, GO, EXTRA);
		Long answer = job.call("child", JobRequest.of("flow-spawned", job.id()), Long.class);
		Assert.state(answer == job.id(), "The answer of another workflow's child");
		job.transactionalStep("last", () -> enter(job, "last", null));
	}

	@JobHandler(value = "flow-spawned", backoff = "100ms", maxBackoff = "1s", timeout = "6s")
	@Transactional
	public Long child(Long parent, JobContext job) {
		this.jdbc.update("INSERT INTO ledger.durable_child VALUES (?, ?)", parent, job.id());
		return parent;
	}

	private void read(JobContext job, String step, Duration timeout, String... signals) {
		Long serial = job.awaitAnySignal(step, List.of(signals), timeout)
			.map((signal) -> signal.value(Long.class))
			.orElse(null);
		job.transactionalStep(step, () -> enter(job, step, serial));
	}

	private void enter(JobContext job, String step, Long signal) {
		this.jdbc.update("INSERT INTO ledger.durable_step VALUES (?, ?, ?::bigint)", job.id(), step, signal);
	}

}
