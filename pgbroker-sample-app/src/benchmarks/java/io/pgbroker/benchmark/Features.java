package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The drains in which every job uses one of pgbroker's features.
 */
final class Features {

	private Features() {
	}

	static Map<Figure, Double> jobKeys(Trial trial) throws Exception {
		double rate = rate(trial, Feature.JOB_KEYS, Drains.JOBS);
		trial.expectRows("pgbroker.history where key is not null", trial.scaled(Drains.JOBS));
		return Map.of(Figure.JOB_KEYS, rate);
	}

	static Map<Figure, Double> uniqueKeys(Trial trial) throws Exception {
		return Map.of(Figure.UNIQUE_KEYS, rate(trial, Feature.UNIQUE_KEYS, 50_000));
	}

	static Map<Figure, Double> group(Trial trial) throws Exception {
		double rate = rate(trial, Feature.GROUP, 100_000);
		trial.expectRows("pgbroker.history", trial.scaled(100_000) + 1);
		return Map.of(Figure.GROUP, rate);
	}

	static Map<Figure, Double> failingOnce(Trial trial) throws Exception {
		double rate = rate(trial, Feature.FAIL_ONCE, 30_000);
		trial.expectRows("pgbroker.history where attempt = 2", trial.scaled(30_000));
		return Map.of(Figure.FAIL_ONCE, rate);
	}

	static Map<Figure, Double> orderedKeys(Trial trial) throws Exception {
		return Map.of(Figure.ORDERED_KEYS, rate(trial, Feature.ORDERED_KEYS, 50_000));
	}

	static Map<Figure, Double> clusterLimit(Trial trial) throws Exception {
		return Map.of(Figure.CLUSTER_LIMIT, rate(trial, Feature.CLUSTER_LIMIT, 50_000));
	}

	static Map<Figure, Double> tenants(Trial trial) throws Exception {
		double rate = rate(trial, Feature.TENANTS, 200_000);
		trial.expectRows("pg_class where oid = 'pgbroker.job'::regclass and relforcerowsecurity", 1);
		return Map.of(Figure.TENANTS, rate);
	}

	static Map<Figure, Double> types(Trial trial) throws Exception {
		return Map.of(Figure.TYPES, rate(trial, Feature.TYPES, 100_000));
	}

	static Map<Figure, Double> chain(Trial trial) throws Exception {
		return Map.of(Figure.CHAIN, 1e3 / rate(trial, Feature.CHAIN, 1_000));
	}

	static Map<Figure, Double> batchesWritingRows(Trial trial) throws Exception {
		int jobs = trial.scaled(100_000);
		double rate = trial.drain(Drains.fill(trial, new Setup(Setup.Handler.WRITE_BATCH, 16, 26), jobs), jobs);
		trial.expectRows("business", jobs);
		return Map.of(Figure.BATCH_WRITE, rate);
	}

	private static double rate(Trial trial, Feature feature, int count) throws Exception {
		int jobs = trial.scaled(count);
		return trial.drain(Drains.fill(trial, new Setup(Setup.Handler.NO_OP, null, null, feature), jobs), jobs);
	}

}
