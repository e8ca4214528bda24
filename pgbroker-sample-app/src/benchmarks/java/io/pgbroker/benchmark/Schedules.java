package io.pgbroker.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;

import io.pgbroker.benchmark.host.Setup;

import org.springframework.util.Assert;

/**
 * The workload in which many schedules fall due in the same second. Their jobs run
 * afterwards, off the clock.
 */
final class Schedules {

	private static final String DUE = "pgbroker.schedule where not paused and not dormant and next_at <= now()";

	private Schedules() {
	}

	static Map<Figure, Double> dueAtOnce(Trial trial) throws Exception {
		int count = trial.scaled(10_000);
		HostProcess worker = trial.open(Setup.WORKER);
		// Time enough to create them, which is not what is measured.
		Instant due = Instant.ofEpochSecond(Instant.now().getEpochSecond() + 3 + count / 1_500);
		worker.schedule(count, due);
		awaitNoneDue(trial);
		trial.database().settle();
		Assert.state(Instant.now().isBefore(due), "The schedules fell due before they were all stored");
		while (Instant.now().isBefore(due)) {
			Thread.sleep(1);
		}
		awaitNoneDue(trial);
		long nanos = Duration.between(due, Instant.now()).toNanos();
		trial.expectRows(trial.contender().unfinishedJobs(), count);
		trial.drain(worker, count);
		return Map.of(Figure.SCHEDULES, Trial.perSecond(count, nanos));
	}

	private static void awaitNoneDue(Trial trial) throws InterruptedException {
		Instant deadline = Instant.now().plusSeconds(60);
		while (trial.database().hasRows(DUE)) {
			Assert.state(Instant.now().isBefore(deadline), "Some schedules did not fire");
			Thread.sleep(5);
		}
	}

}
