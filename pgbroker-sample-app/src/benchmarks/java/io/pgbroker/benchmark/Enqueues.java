package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The workloads that time a producer while no worker runs. The jobs run afterwards, off
 * the clock, to prove that they were stored.
 */
final class Enqueues {

	static final int PER_CALL = 1_000;

	private Enqueues() {
	}

	static Map<Figure, Double> bulk(Trial trial) throws Exception {
		int jobs = trial.scaled(100_000);
		HostProcess producer = trial.open(Setup.PRODUCER);
		trial.database().settle();
		long nanos = producer.enqueue(jobs, PER_CALL);
		runAll(trial, jobs);
		return Map.of(Figure.BULK, Trial.perSecond(jobs, nanos));
	}

	static Map<Figure, Double> inTransactions(Trial trial) throws Exception {
		return Map.of(Figure.TRANSACTION, transactionRate(trial, Feature.NONE));
	}

	static Map<Figure, Double> inSql(Trial trial) throws Exception {
		return Map.of(Figure.SQL_ENQUEUE, transactionRate(trial, Feature.SQL_ENQUEUE));
	}

	private static double transactionRate(Trial trial, Feature feature) throws Exception {
		int jobs = trial.scaled(20_000);
		// Boot's default pool of 10 would keep six of the threads waiting.
		HostProcess producer = trial.open(new Setup(Setup.Handler.NONE, null, 26, feature));
		trial.database().settle();
		long nanos = producer.transact(jobs, 16);
		trial.expectRows("business", jobs);
		runAll(trial, jobs);
		return Trial.perSecond(jobs, nanos);
	}

	private static void runAll(Trial trial, int jobs) throws Exception {
		trial.expectRows(trial.contender().unfinishedJobs(), jobs);
		if (trial.contender() != Contender.PLAIN) {
			trial.closeApplications();
			trial.database().analyze();
			trial.drain(trial.open(Setup.WORKER), jobs);
		}
	}

}
