package io.pgbroker.benchmark;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.NumberedHandlers;
import io.pgbroker.benchmark.host.Setup;

import org.springframework.util.Assert;

/**
 * The workload that counts what a node with 200 handlers and no jobs sends to the
 * database.
 */
final class Idle {

	private static final int SETTLING_MILLIS = 2_000;

	private Idle() {
	}

	static Map<Figure, Double> statements(Trial trial) throws Exception {
		AtomicLong statements = new AtomicLong();
		try (Proxy proxy = new Proxy(trial.database().port(), Duration.ZERO, () -> new StatementCounter(statements))) {
			HostProcess node = trial.open(new Setup(Setup.Handler.NO_OP, null, null, Feature.TYPES),
					trial.database().urlThrough(proxy.port()));
			node.start();
			Thread.sleep(SETTLING_MILLIS);
			long start = System.nanoTime();
			long before = statements.get();
			Thread.sleep(trial.scaled(30_000));
			double rate = Trial.perSecond((int) (statements.get() - before), System.nanoTime() - start);
			long afterIdling = statements.get();
			// One job for each handler proves that they were all listening.
			node.enqueue(NumberedHandlers.COUNT, NumberedHandlers.COUNT);
			trial.awaitOutcomes(node, NumberedHandlers.COUNT);
			trial.expectRows("(select distinct type from pgbroker.history) types", NumberedHandlers.COUNT);
			Assert.state(statements.get() > afterIdling, "The statements of those jobs were not counted");
			trial.closeApplications();
			return Map.of(Figure.IDLE, rate);
		}
	}

}
