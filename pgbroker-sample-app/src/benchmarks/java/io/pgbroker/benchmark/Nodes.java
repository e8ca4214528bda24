package io.pgbroker.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import io.pgbroker.benchmark.host.Setup;
import io.pgbroker.benchmark.host.SleepingHandlers;

/**
 * The drains that are shared among nodes, each in a JVM of its own.
 */
final class Nodes {

	private static final Setup SLEEPER = new Setup(Setup.Handler.SLEEP, null, null);

	private static final int SLEEPS_PER_NODE = 800;

	private Nodes() {
	}

	static Map<Figure, Double> sleepingOnOne(Trial trial) throws Exception {
		return sleeping(trial, 1, Figure.SLEEP_ONE_NODE, Figure.IDEAL_ONE_NODE);
	}

	static Map<Figure, Double> sleepingOnFour(Trial trial) throws Exception {
		return sleeping(trial, 4, Figure.SLEEP_FOUR_NODES, Figure.IDEAL_FOUR_NODES);
	}

	static Map<Figure, Double> drainOnFour(Trial trial) throws Exception {
		return Map.of(Figure.FOUR_NODES, drain(trial, open(trial, Setup.WORKER, 4), trial.scaled(Drains.JOBS)));
	}

	private static Map<Figure, Double> sleeping(Trial trial, int count, Figure measured, Figure ideal)
			throws Exception {
		List<HostProcess> nodes = open(trial, SLEEPER, count);
		double workers = (double) count * nodes.get(0).workers();
		return Map.of(measured, drain(trial, nodes, count * trial.scaled(SLEEPS_PER_NODE)), ideal,
				workers * 1_000 / SleepingHandlers.STEADY_MILLIS);
	}

	static List<HostProcess> open(Trial trial, Setup setup, int count) throws Exception {
		List<HostProcess> nodes = new ArrayList<>();
		while (nodes.size() < count) {
			nodes.add(trial.open(setup));
		}
		return nodes;
	}

	private static double drain(Trial trial, List<HostProcess> nodes, int jobs) throws Exception {
		Drains.fill(trial, nodes.get(0), jobs);
		for (HostProcess node : nodes) {
			node.start();
		}
		long end = trial.awaitOutcomes(nodes, jobs);
		long longest = 0;
		for (HostProcess node : nodes) {
			if (node.started() > 0) {
				long sinceEnd = System.nanoTime() - end;
				longest = Math.max(longest, node.elapsed() - sinceEnd);
			}
		}
		return Trial.perSecond(jobs, longest);
	}

}
