package io.pgbroker.benchmark;

import java.util.Map;

import io.pgbroker.benchmark.host.Setup;
import io.pgbroker.benchmark.host.Workflow;

/**
 * The workloads that run durable workflows. The clock includes the enqueue, since DBOS
 * stores a workflow as it starts it.
 */
final class Workflows {

	private static final int POOL = 26;

	private static final double SLEEP_LIMIT_SECONDS = 3.5;

	private Workflows() {
	}

	static Map<Figure, Double> steps(Trial trial) throws Exception {
		int workflows = trial.scaled(5_000);
		long nanos = run(trial, new Setup(Setup.Handler.STEPS, 16, POOL), workflows, Workflow.STEPS);
		return Map.of(Figure.STEPS, Trial.perSecond(workflows, nanos));
	}

	static Map<Figure, Double> transactionalSteps(Trial trial) throws Exception {
		int workflows = trial.scaled(3_000);
		long nanos = run(trial, new Setup(Setup.Handler.TRANSACTIONAL_STEPS, 16, POOL), workflows, Workflow.STEPS);
		trial.expectRows("business", workflows * Workflow.STEPS);
		trial.expectRows("(select from business group by number having count(*) = " + Workflow.STEPS + ") complete",
				workflows);
		return Map.of(Figure.TRANSACTIONAL_STEPS, Trial.perSecond(workflows, nanos));
	}

	static Map<Figure, Double> sleeping(Trial trial) throws Exception {
		long nanos = run(trial, new Setup(Setup.Handler.DURABLE_SLEEP, 10, POOL), trial.scaled(1_000), 1);
		return (trial.contender() == Contender.PGBROKER)
				? Map.of(Figure.DURABLE_SLEEP, nanos / 1e9, Figure.DURABLE_SLEEP_LIMIT, SLEEP_LIMIT_SECONDS)
				: Map.of(Figure.DURABLE_SLEEP, nanos / 1e9);
	}

	private static long run(Trial trial, Setup setup, int workflows, int stepsOfEach) throws Exception {
		HostProcess worker = trial.open(setup);
		worker.start();
		// No analyze here: statistics of empty tables invite plans that scan them.
		trial.database().checkpoint();
		long start = System.nanoTime();
		worker.enqueue(workflows, Enqueues.PER_CALL);
		long nanos = trial.awaitOutcomes(worker, workflows) - start;
		boolean dbos = trial.contender() == Contender.DBOS;
		trial.expectRows(
				dbos ? "dbos.workflow_status where status = 'SUCCESS'" : "pgbroker.history where not cancelled",
				workflows);
		trial.expectRows(dbos ? "dbos.operation_outputs" : "pgbroker.step", workflows * stepsOfEach);
		return nanos;
	}

}
