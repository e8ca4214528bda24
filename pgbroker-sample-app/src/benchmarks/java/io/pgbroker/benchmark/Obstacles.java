package io.pgbroker.benchmark;

import java.sql.Connection;
import java.util.Map;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The workloads that time a healthy job's pickup twice in one application: with nothing
 * in its way, and beside something that should cost it nothing.
 */
final class Obstacles {

	private final Trial trial;

	private final HostProcess worker;

	private final double usualPickup;

	/**
	 * How many healthy jobs have been sent.
	 */
	private int sent;

	private Obstacles(Trial trial, Feature feature) throws Exception {
		this.trial = trial;
		this.worker = trial.open(new Setup(Setup.Handler.NO_OP, null, null, feature));
		this.sent = Pickups.prime(trial, this.worker, this.worker);
		this.usualPickup = pickup();
	}

	static Map<Figure, Double> keysAtTheirRate(Trial trial) throws Exception {
		Obstacles run = new Obstacles(trial, Feature.RATE_PER_KEY);
		int keys = trial.scaled(100_000);
		run.addAndAwait(keys);
		Map<Figure, Double> figures = run.compare(Figure.PICKUP_WITH_RATE, Figure.PICKUP_BESIDE_KEYS_AT_RATE);
		trial.awaitRows("pgbroker.job", keys);
		return figures;
	}

	static Map<Figure, Double> stuckKeys(Trial trial) throws Exception {
		Obstacles run = new Obstacles(trial, Feature.STUCK_KEYS);
		int keys = trial.scaled(50_000);
		run.worker.obstruct(keys);
		trial.awaitRows("pgbroker.job where attempt = 1", keys);
		trial.expectRows("pgbroker.failed", keys / 2);
		Map<Figure, Double> figures = run.compare(Figure.PICKUP_WITH_ORDER, Figure.PICKUP_BESIDE_STUCK_KEYS);
		trial.awaitRows("pgbroker.job", 2 * keys);
		return figures;
	}

	static Map<Figure, Double> snapshotAfterOrderedJobs(Trial trial) throws Exception {
		return behindSnapshot(trial, Feature.ORDERED_KEYS, Figure.ORDERED_PICKUP, Figure.ORDERED_SNAPSHOT_PICKUP);
	}

	static Map<Figure, Double> snapshotWithPriorities(Trial trial) throws Exception {
		return behindSnapshot(trial, Feature.PRIORITIES, Figure.URGENT_PICKUP, Figure.URGENT_SNAPSHOT_PICKUP);
	}

	static Map<Figure, Double> pauses(Trial trial) throws Exception {
		Obstacles run = new Obstacles(trial, Feature.PAUSES);
		run.worker.obstruct(trial.scaled(100));
		return run.compare(Figure.PICKUP_WITHOUT_PAUSES, Figure.PICKUP_BESIDE_PAUSES);
	}

	private static Map<Figure, Double> behindSnapshot(Trial trial, Feature feature, Figure usual, Figure obstructed)
			throws Exception {
		Obstacles run = new Obstacles(trial, feature);
		try (Connection unused = trial.database().holdSnapshot()) {
			run.addAndAwait(trial.scaled(100_000));
			return run.compare(usual, obstructed);
		}
	}

	/**
	 * Add the feature's obstacle, and wait until this many of its jobs have run.
	 */
	private void addAndAwait(int count) throws Exception {
		this.worker.obstruct(count);
		this.trial.awaitRows("pgbroker.history", this.sent + count);
	}

	private Map<Figure, Double> compare(Figure usual, Figure obstructed) throws Exception {
		this.trial.database().settle();
		return Map.of(usual, this.usualPickup, obstructed, pickup());
	}

	private double pickup() throws Exception {
		Samples pickups = Pickups.time(this.trial, this.worker, this.worker, this.sent);
		this.sent += Pickups.jobsSent(this.trial);
		return pickups.median();
	}

}
