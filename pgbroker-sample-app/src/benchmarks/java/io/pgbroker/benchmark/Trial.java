package io.pgbroker.benchmark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

import io.pgbroker.benchmark.host.Setup;

import org.springframework.util.Assert;

/**
 * One system's turn at one workload, on a database of its own.
 */
final class Trial implements AutoCloseable {

	private static final long OUTCOME_TIMEOUT = TimeUnit.SECONDS.toNanos(60);

	private final Contender contender;

	private final Database database;

	private final Hosts hosts;

	private final double scale;

	private final List<HostProcess> open = new ArrayList<>();

	Trial(Contender contender, Database database, Hosts hosts, double scale) {
		this.contender = contender;
		this.database = database;
		this.hosts = hosts;
		this.scale = scale;
	}

	static double perSecond(int count, long nanos) {
		return count * 1e9 / nanos;
	}

	Contender contender() {
		return this.contender;
	}

	Database database() {
		return this.database;
	}

	int scaled(int count) {
		return Math.max(1, (int) Math.round(count * this.scale));
	}

	/**
	 * Open an application with its workers stopped. Each one that is open has a process
	 * of its own.
	 */
	HostProcess open(Setup setup) throws IOException, InterruptedException {
		HostProcess host = this.hosts.get(this.contender, this.open.size());
		host.openApplication(this.database.url(), setup);
		this.open.add(host);
		return host;
	}

	/**
	 * Start the workers, and time them from the first handler's start until the database
	 * has every outcome.
	 * @return the jobs per second
	 */
	double drain(HostProcess worker, int jobs) throws IOException, InterruptedException {
		worker.start();
		long end = awaitOutcomes(worker, jobs);
		long sinceEnd = System.nanoTime() - end;
		return perSecond(jobs, worker.elapsed() - sinceEnd);
	}

	/**
	 * Wait until every job has run and the database has its outcome, or fail.
	 * @return when the query that saw this began, since a scan of dead rows takes a while
	 */
	long awaitOutcomes(HostProcess worker, int jobs) throws IOException, InterruptedException {
		worker.await(jobs);
		long first = System.nanoTime();
		long asked = first;
		while (this.database.hasRows(this.contender.unfinishedJobs())) {
			Assert.state(asked - first < OUTCOME_TIMEOUT,
					() -> this.contender.title() + " ran every job but did not record every outcome");
			Thread.sleep(2);
			asked = System.nanoTime();
		}
		return asked;
	}

	void expectRows(String from, int expected) {
		long actual = this.database.count(from);
		Assert.state(actual == expected,
				() -> this.contender.title() + " left " + actual + " rows in " + from + " instead of " + expected);
	}

	void closeApplications() throws IOException {
		while (!this.open.isEmpty()) {
			this.open.remove(0).closeApplication();
		}
	}

	@Override
	public void close() throws IOException {
		closeApplications();
	}

}
