package io.pgbroker.benchmark;

import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The workload in which one application produces and works for ten minutes, while its
 * history is pruned. {@code bench.scale} scales each minute, and the retention with it.
 */
final class Sustained {

	private static final int MINUTES = 10;

	private static final int MIN_RETENTION_MILLIS = 1_000;

	/**
	 * The producer keeps no further ahead, or the tables would only show which side is
	 * faster.
	 */
	private static final int MAX_WAITING = 20_000;

	private static final String LIVE_MEGABYTES = """
			select sum(pg_total_relation_size(oid)) / 1e6 from pg_class
			where relnamespace = 'pgbroker'::regnamespace and relkind = 'r' and not relispartition""";

	private Sustained() {
	}

	static Map<Figure, Double> tenMinutes(Trial trial) throws Exception {
		int minuteMillis = trial.scaled(60_000);
		long minute = TimeUnit.MILLISECONDS.toNanos(minuteMillis);
		int retentionMillis = Math.max(MIN_RETENTION_MILLIS, minuteMillis);
		HostProcess both = trial.open(new Setup(Setup.Handler.NO_OP, null, null, Feature.NONE, retentionMillis));
		trial.database().settle();
		both.start();
		double[] rates = new double[MINUTES];
		double[] sizes = new double[MINUTES];
		int sent = 0;
		for (int i = 0; i < MINUTES; i++) {
			long start = System.nanoTime();
			long before = both.started();
			while (System.nanoTime() - start < minute) {
				trial.awaitStarts(List.of(both), sent - MAX_WAITING);
				both.enqueue(Enqueues.PER_CALL, Enqueues.PER_CALL);
				sent += Enqueues.PER_CALL;
			}
			rates[i] = Trial.perSecond((int) (both.started() - before), System.nanoTime() - start);
			sizes[i] = trial.database().number(LIVE_MEGABYTES);
			System.out.printf("    minute %2d: %s, live tables %s%n", i + 1, Figure.LAST_MINUTE.format(rates[i]),
					Figure.LIVE_AT_END.format(sizes[i]));
		}
		trial.awaitOutcomes(both, sent);
		return Map.of(Figure.FIRST_MINUTE, rates[0], Figure.LAST_MINUTE, rates[MINUTES - 1], Figure.LIVE_AT_MIDDLE,
				sizes[MINUTES / 2 - 1], Figure.LIVE_AT_END, sizes[MINUTES - 1], Figure.HISTORY_KEPT,
				100.0 * trial.database().count("pgbroker.history") / sent);
	}

}
