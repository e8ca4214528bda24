package io.pgbroker.chaos;

import java.io.IOException;
import java.util.List;

import io.pgbroker.JobContext;
import io.pgbroker.JobHandler;
import io.pgbroker.JobTemplate;
import io.pgbroker.chaos.RunLog.Event;
import io.pgbroker.chaos.Task.Trait;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The handlers of every worker.
 */
class Handlers {

	static final int FATAL_ATTEMPTS = 2;

	static final int HALT_STATUS = 42;

	private final JobTemplate jobs;

	private final JdbcTemplate jdbc;

	private final RunLog runs;

	Handlers(JobTemplate jobs, JdbcTemplate jdbc, RunLog runs) {
		this.jobs = jobs;
		this.jdbc = jdbc;
		this.runs = runs;
	}

	@JobHandler(value = Task.PLAIN, backoff = "100ms", maxBackoff = "1s")
	public void plain(Task task, JobContext job) throws Exception {
		this.runs.write(task, job.id(), Event.STARTED);
		work(task, job);
	}

	@JobHandler(value = Task.ATOMIC, backoff = "100ms", maxBackoff = "1s")
	@Transactional
	public void atomic(Task task, JobContext job) throws Exception {
		this.runs.write(task, job.id(), Event.STARTED);
		this.jdbc.update("INSERT INTO ledger.effect (serial) VALUES (?)", task.serial());
		if (task.traits().contains(Trait.HAS_CHILD)) {
			Task child = Task.of(-task.serial(), (task.serial() % 2 == 0) ? Task.PLAIN : Task.ATOMIC);
			Ledger.enter(this.jdbc, List.of(child), List.of(this.jobs.enqueue(child.request())));
		}
		if (this.runs.haltsAfterCommit()) {
			TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

				@Override
				public void afterCommit() {
					Runtime.getRuntime().halt(HALT_STATUS);
				}

			});
		}
		work(task, job);
	}

	@JobHandler(value = Task.FATAL, maxAttempts = FATAL_ATTEMPTS, backoff = "100ms")
	public void fatal(Task task, JobContext job) throws IOException {
		this.runs.write(task, job.id(), Event.STARTED);
		Waits.until("a later job is prefetched", () -> this.runs.isReleased() || isLeasedAfter(job.id()));
		Runtime.getRuntime().halt(HALT_STATUS);
	}

	private boolean isLeasedAfter(long id) {
		return !this.jdbc.queryForList("SELECT FROM pgbroker.lease WHERE ? < ANY (job_ids)", id).isEmpty();
	}

	private void work(Task task, JobContext job) throws IOException, InterruptedException {
		if (task.millis() > 0) {
			Thread.sleep(task.millis());
		}
		while (task.traits().contains(Trait.HELD) && !this.runs.isReleased()) {
			Thread.sleep(20);
		}
		if (task.traits().contains(Trait.FAILS_FIRST) && job.attempt() == 1) {
			this.runs.write(task, job.id(), Event.THROWN);
			throw new IOException("The first attempt fails, as planned");
		}
		this.runs.write(task, job.id(), Event.RETURNED);
	}

}
