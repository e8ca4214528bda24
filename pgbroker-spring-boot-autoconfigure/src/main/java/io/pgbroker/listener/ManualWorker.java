package io.pgbroker.listener;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

import io.pgbroker.cluster.Leases.Lease;
import io.pgbroker.cluster.Node;
import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.ClaimStore.Range;
import io.pgbroker.store.ClaimedJob;
import io.pgbroker.store.Lane;
import io.pgbroker.store.Outcome;
import io.pgbroker.store.Position;

/**
 * Runs one job at a time on the calling thread, for the test kit. It claims, invokes and
 * completes as the workers do.
 */
public final class ManualWorker {

	private final ClaimStore store;

	private final Node node;

	private final ContainerRegistry registry;

	private final JobInvoker invoker;

	private final Completer completer;

	public ManualWorker(ClaimStore store, Node node, ContainerRegistry registry, JobInvoker invoker,
			Completer completer) {
		this.store = store;
		this.node = node;
		this.registry = registry;
		this.invoker = invoker;
		this.completer = completer;
	}

	/**
	 * Run the first ready job, or batch, and return how many jobs that was.
	 */
	public int runNext() {
		for (Map.Entry<Lane, Position> head : this.store.poll(this.node.types())
			.ready()
			.entrySet()
			.stream()
			.sorted(Map.Entry.comparingByValue())
			.toList()) {
			int jobs = run(head.getKey());
			if (jobs > 0) {
				return jobs;
			}
		}
		return 0;
	}

	private int run(Lane lane) {
		QueueContainer container = this.registry.containers()
			.stream()
			.filter((queue) -> queue.getTypes().contains(lane.type()))
			.findFirst()
			.orElseThrow();
		JobEndpoint endpoint = container.endpoint(lane.type());
		Lease lease = this.node.leases().open();
		List<ClaimedJob> jobs = this.store
			.claim(this.node.id(), lease.number(),
					List.of(new Range(lane, container.getQueue(), Position.HEAD, endpoint.batching().jobsPerCall())))
			.jobs();
		lease.granted(jobs.size());
		Batcher batcher = new Batcher((handler, batch) -> execute(this.invoker.prepare(handler, batch)));
		jobs.stream()
			.sorted(Comparator.comparing(ClaimedJob::position))
			.forEach((job) -> batcher.add(endpoint, new Claimed(job, lease, false)));
		batcher.flush(true, Duration.ZERO);
		this.completer.stepNow();
		return jobs.size();
	}

	private void execute(JobRun run) {
		run.start();
		Outcome outcome;
		try {
			outcome = this.invoker.invoke(run);
		}
		finally {
			run.leave();
		}
		if (run.splitsOn(outcome)) {
			this.invoker.split(run).forEach(this::execute);
		}
		else {
			this.completer.report(run, outcome, 0);
		}
	}

}
