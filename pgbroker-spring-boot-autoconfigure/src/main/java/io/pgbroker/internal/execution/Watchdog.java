package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.List;
import java.util.Set;

import io.pgbroker.JobTimeoutException;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.NodeSession;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.execution.Execution.State;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.RunId;

/**
 * Ends the runs that should not go on: those that wait too long for a worker, outlive
 * their time-out or the node's lease, or whose job was cancelled or rescued. Looking over
 * them all costs a run less than a timer of its own would.
 */
public final class Watchdog extends Loop implements Node.Listener {

	private static final Duration INTERVAL = Duration.ofMillis(50);

	/**
	 * How long an interrupted handler gets to leave before its job goes on without it.
	 */
	private static final Duration PATIENCE = Duration.ofSeconds(5);

	private final Node node;

	private final Workers workers;

	public Watchdog(Node node, Workers workers, WakeUps wakeUps) {
		super("watchdog", Phase.CLAIM);
		this.node = node;
		this.workers = workers;
		node.addListener(this);
		wakeUps.subscribe((hints) -> {
			if (hints.has(Hints.Event.RUNNING_JOB_CANCELLED)) {
				node.wake();
			}
		});
	}

	@Override
	protected Duration step() {
		for (WorkerPool pool : this.workers.pools()) {
			pool.runs().forEach((run) -> check(run, pool));
		}
		return INTERVAL;
	}

	private void check(Execution run, WorkerPool workers) {
		if (run.hasBeen(State.INTERRUPTED, PATIENCE)) {
			this.logger.warn("The handler of " + run + " ignores its interrupt, and keeps its worker taken");
			workers.giveUpOn(run);
		}
		else if (!this.node.hasLease()) {
			if (run.isIn(State.RUNNING)) {
				this.logger.warn("Stopping " + run + ", since this node could not renew its lease");
			}
			workers.recall(run);
		}
		else if (run.hasWaitedTooLong()) {
			workers.handBack(run);
		}
		else if (run.hasBeen(State.RUNNING, run.endpoint().timeout())) {
			JobTimeoutException timeout = new JobTimeoutException(run.job().type(), run.endpoint().timeout());
			timeout.setStackTrace(run.stackTrace());
			run.interrupt(JobInvoker.failed(run, timeout));
		}
	}

	/**
	 * On the node's own session, so that it works while handlers hold the whole pool.
	 */
	@Override
	public void renewed(NodeSession session) {
		for (WorkerPool pool : this.workers.pools()) {
			List<Execution> runs = List.copyOf(pool.runs());
			Set<RunId> open = runs.isEmpty() ? Set.of() : new RunStore(session.sql())
				.stillOpen(runs.stream().flatMap((run) -> run.runs().stream()).toList());
			for (Execution run : runs) {
				if (!open.containsAll(run.runs())) {
					pool.handBack(run);
					if (run.interruptAsTaken()) {
						this.logger.info("Stopping " + run + ", which was cancelled or has passed to another node");
					}
				}
			}
		}
	}

}
