package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Setup;

/**
 * The workloads that time one job at a time on an idle system, from the start of the
 * enqueue call to the start of the handler.
 */
final class Pickups {

	private static final int SAMPLES = 200;

	// The first calls on a connection still prepare their statements.
	private static final int DISCARDED = 20;

	private static final int QUIET_MILLIS = 10;

	private Pickups() {
	}

	static Map<Figure, Double> inOneProcess(Trial trial) throws Exception {
		HostProcess both = trial.open(Setup.WORKER);
		Samples pickups = primeAndSample(trial, both, both);
		return Map.of(Figure.PICKUP_P50, pickups.median(), Figure.PICKUP_P99, pickups.percentile(99));
	}

	static Map<Figure, Double> acrossTwoProcesses(Trial trial) throws Exception {
		HostProcess worker = trial.open(Setup.WORKER);
		Samples pickups = primeAndSample(trial, trial.open(Setup.PRODUCER), worker);
		return Map.of(Figure.REMOTE_PICKUP_P50, pickups.median(), Figure.REMOTE_PICKUP_P99, pickups.percentile(99));
	}

	/**
	 * Time an application's first job, which waits for the workers, and after a quiet
	 * second its next. These two are timed to their outcomes.
	 */
	static Map<Figure, Double> oneJob(Trial trial) throws Exception {
		HostProcess both = Drains.fill(trial, Setup.WORKER, 1);
		long start = System.nanoTime();
		both.start();
		long waiting = trial.awaitOutcomes(both, 1) - start;
		Thread.sleep(1_000);
		long sent = both.send(0);
		return Map.of(Figure.ONE_JOB_WAITING, waiting / 1e6, Figure.ONE_JOB_SENT,
				(trial.awaitOutcomes(both, 2) - sent) / 1e6);
	}

	private static Samples primeAndSample(Trial trial, HostProcess producer, HostProcess worker) throws Exception {
		return sample(trial, producer, worker, prime(trial, producer, worker));
	}

	/**
	 * Start the workers, run a burst of jobs, and return how many.
	 */
	static int prime(Trial trial, HostProcess producer, HostProcess worker) throws Exception {
		int burst = burst(trial);
		worker.start();
		producer.enqueue(burst, 1);
		trial.awaitOutcomes(worker, burst);
		trial.database().settle();
		return burst;
	}

	/**
	 * Take samples from running workers that have already run {@code earlierJobs} of this
	 * producer's jobs.
	 * @return the latencies in milliseconds
	 */
	static Samples sample(Trial trial, HostProcess producer, HostProcess worker, int earlierJobs) throws Exception {
		Samples samples = time(trial, producer, worker, earlierJobs);
		trial.awaitOutcomes(worker, earlierJobs + jobsSent(trial));
		return samples;
	}

	static int burst(Trial trial) {
		// The samples alone are too few for a JIT compiler to warm up on.
		return trial.scaled(2_000);
	}

	static int jobsSent(Trial trial) {
		return DISCARDED + trial.scaled(SAMPLES);
	}

	/**
	 * As {@link #sample}, where other jobs stay behind.
	 */
	static Samples time(Trial trial, HostProcess producer, HostProcess worker, int earlierJobs) throws Exception {
		Samples samples = new Samples();
		for (int i = 1; i <= jobsSent(trial); i++) {
			Thread.sleep(QUIET_MILLIS);
			long sent = producer.send(QUIET_MILLIS);
			long started = worker.await(earlierJobs + i);
			if (i > DISCARDED) {
				samples.add((started - sent) / 1e6);
			}
		}
		return samples;
	}

}
