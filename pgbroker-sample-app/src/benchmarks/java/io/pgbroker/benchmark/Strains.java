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
		long lastOfBacklog = (long) trial.database().number("select max(id) from pgbroker.job");
		Drains.fill(trial, worker, jobs);
		// Asking for the highest id spares each look a scan of the backlog.
		double rate = trial.drain(worker, jobs,
				"(select max(id) as id from pgbroker.job) newest where id > " + lastOfBacklog);
		trial.expectRows("pgbroker.job", 4 * quarter);
		trial.expectRows("pgbroker.blocked", quarter);
		trial.expectRows("pgbroker.history", jobs);
		return Map.of(Figure.BACKLOG, rate);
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
