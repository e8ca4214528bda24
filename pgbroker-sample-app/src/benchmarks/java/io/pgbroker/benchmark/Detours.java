package io.pgbroker.benchmark;

import java.time.Duration;
import java.util.Map;

import io.pgbroker.benchmark.host.Setup;

/**
 * The drains in which something stands between the node and the database.
 */
final class Detours {

	private static final Duration ROUND_TRIP = Duration.ofMillis(2);

	private static final int POOLED_WRITES = 20_000;

	private static final int DELAYED_WRITES = 10_000;

	private Detours() {
	}

	static Map<Figure, Double> pooledDrain(Trial trial) throws Exception {
		return Map.of(Figure.POOLED_DRAIN, pooled(trial, Setup.WORKER, Drains.JOBS));
	}

	static Map<Figure, Double> pooledWrite(Trial trial) throws Exception {
		return Map.of(Figure.WRITE_POOLED, pooled(trial, Drains.WRITER, POOLED_WRITES));
	}

	static Map<Figure, Double> delayedDrain(Trial trial) throws Exception {
		return Map.of(Figure.DELAYED_DRAIN, delayed(trial, Setup.WORKER, Drains.JOBS));
	}

	static Map<Figure, Double> delayedWrite(Trial trial) throws Exception {
		return Map.of(Figure.WRITE_DELAYED, delayed(trial, Drains.WRITER, DELAYED_WRITES));
	}

	private static double pooled(Trial trial, Setup setup, int count) throws Exception {
		try (PgBouncer pooler = new PgBouncer(trial.database())) {
			return rate(trial, setup, count, pooler.url());
		}
	}

	private static double delayed(Trial trial, Setup setup, int count) throws Exception {
		try (Proxy proxy = new Proxy(trial.database().port(), ROUND_TRIP, () -> Proxy::ignore)) {
			return rate(trial, setup, count, trial.database().urlThrough(proxy.port()));
		}
	}

	private static double rate(Trial trial, Setup setup, int count, String url) throws Exception {
		int jobs = trial.scaled(count);
		double rate = trial.drain(Drains.fill(trial, trial.open(setup, url), jobs), jobs);
		trial.expectRows("business", (setup.handler() == Setup.Handler.WRITE) ? jobs : 0);
		// The node needs the detour to sign off.
		trial.closeApplications();
		return rate;
	}

}
