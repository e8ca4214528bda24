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
		return open(setup, this.database.url());
	}

	/**
	 * Open an application that reaches the database through another URL.
	 */
	HostProcess open(Setup setup, String url) throws IOException, InterruptedException {
		return open(this.hosts.get(this.contender, this.open.size()), setup, url);
	}

	HostProcess openWithSmallHeap(Setup setup) throws IOException {
		return open(this.hosts.withSmallHeap(), setup, this.database.url());
	}

	private HostProcess open(HostProcess host, Setup setup, String url) throws IOException {
		host.openApplication(url, setup);
		this.open.add(host);
		return host;
	}

	/**
	 * Start the workers, and time them from the first handler's start until the database
	 * has every outcome.
	 * @return the jobs per second
	 */
	double drain(HostProcess worker, int jobs) throws IOException, InterruptedException {
		return drain(worker, jobs, this.contender.unfinishedJobs());
	}

	/**
	 * Drain until {@code from unfinished} selects nothing, where other jobs stay behind.
	 */
	double drain(HostProcess worker, int jobs, String unfinished) throws IOException, InterruptedException {
		worker.start();
		worker.await(jobs);
		long end = awaitNone(unfinished);
		long sinceEnd = System.nanoTime() - end;
		return perSecond(jobs, worker.elapsed() - sinceEnd);
	}

	/**
	 * Wait until every job has run and the database has its outcome, or fail.
	 * @return when the query that saw this began, since a scan of dead rows takes a while
	 */
	long awaitOutcomes(HostProcess worker, int jobs) throws IOException, InterruptedException {
		worker.await(jobs);
		return awaitNone(this.contender.unfinishedJobs());
	}

	/**
	 * As {@link #awaitOutcomes(HostProcess, int)}, for jobs that pgbroker's nodes share.
	 */
	long awaitOutcomes(List<HostProcess> nodes, int jobs) throws IOException, InterruptedException {
		awaitStarts(nodes, jobs);
		long end = awaitNone(this.contender.unfinishedJobs());
		expectRows("pgbroker.history where not cancelled", jobs);
		return end;
	}

	/**
	 * Wait until the nodes together have started this many jobs, in any order, or fail.
	 */
	void awaitStarts(List<HostProcess> nodes, int jobs) throws IOException, InterruptedException {
		long before = 0;
		long progressed = System.nanoTime();
		while (true) {
			long started = 0;
			for (HostProcess node : nodes) {
				started += node.started();
			}
			if (started >= jobs) {
				return;
			}
			if (started > before) {
				before = started;
				progressed = System.nanoTime();
			}
			Assert.state(System.nanoTime() - progressed < OUTCOME_TIMEOUT,
					"Only " + started + " of " + jobs + " jobs ran");
			Thread.sleep(10);
		}
	}

	private long awaitNone(String unfinished) throws InterruptedException {
		long first = System.nanoTime();
		long asked = first;
		while (this.database.hasRows(unfinished)) {
			Assert.state(asked - first < OUTCOME_TIMEOUT,
					() -> this.contender.title() + " ran every job but did not record every outcome");
			Thread.sleep(2);
			asked = System.nanoTime();
		}
		return asked;
	}

	/**
	 * Wait until there are this many rows, or fail once their number stands still.
	 */
	void awaitRows(String from, int expected) throws InterruptedException {
		long before = -1;
		long progressed = System.nanoTime();
		while (System.nanoTime() - progressed < OUTCOME_TIMEOUT) {
			long rows = this.database.count(from);
			if (rows == expected) {
				return;
			}
			if (rows != before) {
				before = rows;
				progressed = System.nanoTime();
			}
			Thread.sleep(100);
		}
		expectRows(from, expected);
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
