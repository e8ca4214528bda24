package io.pgbroker.benchmark;

import java.sql.Connection;
import java.util.Map;

import io.pgbroker.benchmark.host.Setup;

/**
 * The workloads in which workers start on a full queue and empty it.
 */
final class Drains {

	static final int JOBS = 300_000;

	private static final int WRITES = 40_000;

	static final Setup WRITER = new Setup(Setup.Handler.WRITE, 16, 26);

	private Drains() {
	}

	static Map<Figure, Double> plain(Trial trial) throws Exception {
		// The two slowest would need minutes for each round at full size.
		int jobs = trial.scaled(switch (trial.contender()) {
			case JOBRUNR -> 10_000;
			case QUARTZ -> 2_000;
			default -> JOBS;
		});
		HostProcess worker = fill(trial, Setup.WORKER, jobs);
		return Map.of(Figure.DRAIN, trial.drain(worker, jobs));
	}

	static Map<Figure, Double> behindOldSnapshot(Trial trial) throws Exception {
		int jobs = trial.scaled(JOBS);
		HostProcess worker = fill(trial, Setup.WORKER, jobs);
		try (Connection unused = trial.database().holdSnapshot()) {
			double rate = trial.drain(worker, jobs);
			Samples pickups = Pickups.sample(trial, worker, worker, jobs);
			return Map.of(Figure.SNAPSHOT_DRAIN, rate, Figure.SNAPSHOT_PICKUP, pickups.median());
		}
	}

	static Map<Figure, Double> writingRows(Trial trial) throws Exception {
		return Map.of(Figure.WRITE, writeRate(trial, WRITER));
	}

	static Map<Figure, Double> writingWithoutTransaction(Trial trial) throws Exception {
		return Map.of(Figure.WRITE_NO_TRANSACTION,
				writeRate(trial, new Setup(Setup.Handler.WRITE_NO_TRANSACTION, 16, 26)));
	}

	static Map<Figure, Double> writingEntities(Trial trial) throws Exception {
		return Map.of(Figure.WRITE_JPA, writeRate(trial, new Setup(Setup.Handler.WRITE_ENTITY, 16, 26)));
	}

	private static double writeRate(Trial trial, Setup setup) throws Exception {
		int jobs = trial.scaled(WRITES);
		double rate = trial.drain(fill(trial, setup, jobs), jobs);
		trial.expectRows("business", jobs);
		return rate;
	}

	static Map<Figure, Double> countingWal(Trial trial) throws Exception {
		int jobs = trial.scaled(50_000);
		HostProcess worker = trial.open(Setup.WORKER);
		trial.database().settle();
		long start = trial.database().walPosition();
		worker.enqueue(jobs, Enqueues.PER_CALL);
		// No checkpoint here: it would add an image of every page to the count.
		trial.database().analyze();
		trial.drain(worker, jobs);
		return Map.of(Figure.WAL, (double) (trial.database().walPosition() - start) / jobs);
	}

	static HostProcess fill(Trial trial, Setup setup, int jobs) throws Exception {
		return fill(trial, trial.open(setup), jobs);
	}

	static HostProcess fill(Trial trial, HostProcess worker, int jobs) throws Exception {
		worker.enqueue(jobs, Enqueues.PER_CALL);
		trial.database().settle();
		return worker;
	}

}
