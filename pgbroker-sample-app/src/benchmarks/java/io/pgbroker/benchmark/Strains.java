package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The plain drain, in a database that makes it hard.
 */
final class Strains {

	private Strains() {
	}

	static Map<Figure, Double> twoMillion(Trial trial) throws Exception {
		int jobs = trial.scaled(2_000_000);
		HostProcess worker = Drains.fill(trial, trial.openWithSmallHeap(Setup.WORKER), jobs);
		return Map.of(Figure.TWO_MILLION, trial.drain(worker, jobs));
	}

	static Map<Figure, Double> behindBacklog(Trial trial) throws Exception {
		int quarter = trial.scaled(250_000);
		int jobs = trial.scaled(Drains.JOBS);
		HostProcess worker = trial.open(new Setup(Setup.Handler.NO_OP, null, null, Feature.BACKLOG));
		worker.backlog(quarter);
		String unfinished = laterJobs(trial);
		Drains.fill(trial, worker, jobs);
		double rate = trial.drain(worker, jobs, unfinished);
		trial.expectRows("pgbroker.job", 4 * quarter);
		trial.expectRows("pgbroker.blocked", quarter);
		trial.expectRows("pgbroker.history", jobs);
		return Map.of(Figure.BACKLOG, rate);
	}

	/**
	 * Return the SQL that, after {@code from}, selects a row while any job that is
	 * enqueued from now on has no outcome.
	 */
	static String laterJobs(Trial trial) {
		long last = (long) trial.database().number("select max(id) from pgbroker.job");
		// Asking for the highest id spares each look a scan of the backlog.
		return "(select max(id) as id from pgbroker.job) newest where id > " + last;
	}

	static Map<Figure, Double> emptyStatistics(Trial trial) throws Exception {
		int jobs = trial.scaled(Drains.JOBS);
		HostProcess worker = trial.open(Setup.WORKER);
		trial.database().freezeStatistics();
		worker.enqueue(jobs, Enqueues.PER_CALL);
		trial.database().checkpoint();
		double rate = trial.drain(worker, jobs);
		trial.expectRows("pg_class where oid = 'pgbroker.job'::regclass and reltuples = 0", 1);
		return Map.of(Figure.EMPTY_STATISTICS, rate);
	}

}
