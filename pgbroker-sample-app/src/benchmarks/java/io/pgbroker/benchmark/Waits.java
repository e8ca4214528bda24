package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Feature;
import io.pgbroker.benchmark.host.Setup;

/**
 * The workloads with handlers that have gone to sleep, or wait for a signal.
 */
final class Waits {

	/**
	 * Copies the rows of each waiting job, each copy with a later end to its wait.
	 */
	private static final String COPY = """
			WITH copy AS (
			    SELECT nextval('pgbroker.job_id') AS new_id, id AS old_id, n * interval '1 second' AS later
			    FROM generate_series(1, ?) n, pgbroker.job
			), jobs AS (
			    INSERT INTO pgbroker.job (id, enqueued_at, scheduled_for, run_at, priority, token, type, payload, headers)
			    SELECT new_id, enqueued_at, scheduled_for, CASE WHEN run_at > now() THEN run_at + later ELSE run_at END,
			           priority, token, type, payload, headers
			    FROM copy JOIN pgbroker.job ON id = old_id
			), asleep AS (
			    INSERT INTO pgbroker.scheduled (run_at, id, rank, token, type)
			    SELECT run_at + later, new_id, rank, token, type FROM copy JOIN pgbroker.scheduled ON id = old_id
			), awaiting AS (
			    INSERT INTO pgbroker.blocked (id, type, reason, step_name, step_occurrence, until)
			    SELECT new_id, type, reason, step_name, step_occurrence, until + later
			    FROM copy JOIN pgbroker.blocked ON id = old_id
			)
			INSERT INTO pgbroker.step (job_id, kind, name, occurrence, number, state, started_at, until, signals)
			SELECT new_id, kind, name, occurrence, number, state, started_at, until + later, signals
			FROM copy JOIN pgbroker.step ON job_id = old_id""";

	private Waits() {
	}

	static Map<Figure, Double> drainBesideWaiters(Trial trial) throws Exception {
		Setup setup = new Setup(Setup.Handler.NO_OP, null, null, Feature.WAITERS);
		int jobs = trial.scaled(Drains.JOBS);
		int half = trial.scaled(500_000);
		HostProcess worker = Drains.fill(trial, trial.openWithSmallHeap(setup), jobs);
		double usual = trial.drain(worker, jobs);
		addWaiters(trial, worker, 1, 1);
		trial.closeApplications();
		trial.database().update(COPY, half - 1);
		String unfinished = Strains.laterJobs(trial);
		double rate = trial.drain(Drains.fill(trial, trial.openWithSmallHeap(setup), jobs), jobs, unfinished);
		trial.expectRows("pgbroker.scheduled", half);
		trial.expectRows("pgbroker.blocked", half);
		trial.expectRows("pgbroker.history", 2 * jobs);
		return Map.of(Figure.DRAIN_WITHOUT_WAITERS, usual, Figure.DRAIN_BESIDE_WAITERS, rate);
	}

	static Map<Figure, Double> signals(Trial trial) throws Exception {
		HostProcess both = trial.open(new Setup(Setup.Handler.NO_OP, null, null, Feature.SIGNALS));
		both.start();
		addWaiters(trial, both, 0, Pickups.burst(trial));
		int burst = Pickups.prime(trial, both, both);
		addWaiters(trial, both, 0, Pickups.jobsSent(trial));
		return Map.of(Figure.SIGNAL, Pickups.sample(trial, both, both, burst).median());
	}

	private static void addWaiters(Trial trial, HostProcess worker, int asleep, int awaitingSignal) throws Exception {
		worker.addWaiters(asleep, awaitingSignal);
		trial.awaitRows("pgbroker.scheduled", asleep);
		trial.awaitRows("pgbroker.blocked", awaitingSignal);
		trial.awaitRows("pgbroker.recheck", 0);
	}

}
