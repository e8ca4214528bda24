package io.pgbroker.benchmark;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;
import io.pgbroker.benchmark.host.SleepingHandlers;

import org.springframework.util.Assert;

/**
 * The workload in which two nodes have learnt to prefetch 1 ms jobs, and then get a burst
 * that begins with 10 s jobs: more than one node has workers, and fewer than both have.
 */
final class FastAndSlow {

	private static final int BURST = SleepingHandlers.SLOW_JOBS + 2_000;

	private static final int JOBS = SleepingHandlers.FIRST_SLOW_JOB + BURST;

	private static final String LATENESS = """
			select percentile_cont(%s) within group (order by extract(epoch from finished_at - enqueued_at) * 1000)
			from pgbroker.history where id > %d and type <> '%s'""";

	private FastAndSlow() {
	}

	static Map<Figure, Double> inOneQueue(Trial trial) throws Exception {
		List<HostProcess> nodes = Nodes.open(trial,
				new Setup(Setup.Handler.FAST_AND_SLOW, null, null, Feature.SLOW_JOBS), 2);
		for (HostProcess node : nodes) {
			node.start();
		}
		nodes.get(0).enqueue(SleepingHandlers.FIRST_SLOW_JOB, Enqueues.PER_CALL);
		trial.awaitOutcomes(nodes, SleepingHandlers.FIRST_SLOW_JOB);
		long before = (long) trial.database().number("select max(id) from pgbroker.history");
		nodes.get(0).enqueue(BURST, BURST);
		double idle = longestIdle(nodes);
		trial.awaitOutcomes(nodes, JOBS);
		return Map.of(Figure.FAST_P50, lateness(trial, 0.5, before), Figure.FAST_LATEST, lateness(trial, 1, before),
				Figure.LONGEST_IDLE, idle);
	}

	private static double lateness(Trial trial, double fraction, long afterId) {
		return trial.database().number(LATENESS.formatted(fraction, afterId, SleepingHandlers.SLOW_TYPE));
	}

	/**
	 * Watch until every job has started.
	 * @return the most milliseconds in which a node had a free worker and started nothing
	 */
	private static double longestIdle(List<HostProcess> nodes) throws Exception {
		long workers = nodes.get(0).workers();
		long begin = System.nanoTime();
		long[] started = new long[nodes.size()];
		long[] lastBusy = new long[nodes.size()];
		Arrays.fill(lastBusy, begin);
		long longest = 0;
		while (Arrays.stream(started).sum() < JOBS) {
			Assert.state(System.nanoTime() - begin < TimeUnit.MINUTES.toNanos(2), "Not every job of the mix started");
			Thread.sleep(10);
			for (int i = 0; i < nodes.size(); i++) {
				long count = nodes.get(i).started();
				long now = System.nanoTime();
				if (count > started[i] || nodes.get(i).sleeping() >= workers) {
					lastBusy[i] = now;
				}
				started[i] = count;
				longest = Math.max(longest, now - lastBusy[i]);
			}
		}
		return longest / 1e6;
	}

}
