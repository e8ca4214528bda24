package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Setup;

/**
 * The drains of large payloads. pgbroker has a heap of 256 MB; the peers have no such
 * bound.
 */
final class Payloads {

	private static final int BYTES_PER_CALL = 5_000_000;

	private Payloads() {
	}

	static Map<Figure, Double> tenKilobytes(Trial trial) throws Exception {
		return Map.of(Figure.PAYLOAD_10_KB, rate(trial, 10_000, 10_000));
	}

	static Map<Figure, Double> halfMegabyte(Trial trial) throws Exception {
		// Together they are more than the heap.
		return Map.of(Figure.PAYLOAD_500_KB, rate(trial, 600, 500_000));
	}

	private static double rate(Trial trial, int count, int bytes) throws Exception {
		int jobs = trial.scaled(count);
		HostProcess worker = (trial.contender() == Contender.PGBROKER) ? trial.openWithSmallHeap(Setup.WORKER)
				: trial.open(Setup.WORKER);
		worker.enqueue(jobs, BYTES_PER_CALL / bytes, bytes);
		trial.database().settle();
		// By the first handler's start, one fetch may have read most of these few jobs.
		long start = System.nanoTime();
		worker.start();
		return Trial.perSecond(jobs, trial.awaitOutcomes(worker, jobs) - start);
	}

}
