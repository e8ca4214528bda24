package io.pgbroker.listener;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

import io.pgbroker.cluster.Leases.Lease;
import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Meters;
import io.pgbroker.cluster.Node;
import io.pgbroker.cluster.NodeSession;
import io.pgbroker.cluster.Phase;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.ClaimStore.Claim;
import io.pgbroker.store.ClaimStore.Range;
import io.pgbroker.store.ClaimedJob;
import io.pgbroker.store.Hints;
import io.pgbroker.store.Lane;
import io.pgbroker.store.Position;

/**
 * Claims jobs for all of a node's queues, in one statement. It runs when a hint arrives,
 * workers have room or a rate limit lets up, and otherwise sends nothing.
 */
public final class Claimer extends Loop implements Node.Listener {

	private static final Duration BEHIND_PAUSE = Duration.ofMillis(2);

	private final ClaimStore store;

	private final Node node;

	private final JobInvoker invoker;

	private final Completer completer;

	private final Meters meters;

	private final SharedLimits limits;

	private final List<Queue> queues = new ArrayList<>();

	private final Map<String, Queue> queueOfType = new ConcurrentHashMap<>();

	private final Map<Lane, Position> rewinds = new ConcurrentHashMap<>();

	/**
	 * Create a claimer.
	 * @param transactionalWorkers how many transactional handlers may run at once in the
	 * queues whose concurrency is not set
	 */
	public Claimer(ClaimStore store, Node node, WakeUps wakeUps, JobInvoker invoker, Completer completer, Meters meters,
			int transactionalWorkers) {
		super("claim", Phase.CLAIM);
		this.store = store;
		this.node = node;
		this.invoker = invoker;
		this.completer = completer;
		this.meters = meters;
		this.limits = new SharedLimits(transactionalWorkers);
		node.addListener(this);
		wakeUps.subscribe(this::hinted);
	}

	/**
	 * Create the workers for a queue that this claimer is to serve.
	 */
	WorkerPool newWorkers(QueueSettings settings, ThreadFactory threads) {
		return new WorkerPool(settings, threads, this.limits, this.invoker, this.completer, this::wake);
	}

	/**
	 * Add a queue, before starting.
	 */
	void serve(QueueContainer container) {
		Queue queue = new Queue(container, new ClaimPlanner(this.store, container),
				new Batcher((endpoint, jobs) -> submit(container, this.invoker.prepare(endpoint, jobs))));
		this.queues.add(queue);
		container.getTypes().forEach((type) -> this.queueOfType.put(type, queue));
	}

	@Override
	protected boolean keepsJvmAlive() {
		return !this.queueOfType.isEmpty();
	}

	private void hinted(Hints hints) {
		hints.ready().forEach((lane, position) -> {
			if (this.queueOfType.containsKey(lane.type())) {
				this.rewinds.merge(lane, position, Position::first);
				wake();
			}
		});
	}

	@Override
	public void renewed(NodeSession session) {
		wake();
	}

	@Override
	protected Duration step() {
		for (Lane lane : List.copyOf(this.rewinds.keySet())) {
			queueOf(lane.type()).planner().rewind(lane, Objects.requireNonNull(this.rewinds.remove(lane)));
		}
		Duration pause = UNTIL_WOKEN;
		for (Queue queue : this.queues) {
			pause = queue.batcher().flush(!queue.container().takesJobs(), queue.planner().reopenGates(pause));
		}
		if (this.completer.isBehind()) {
			return BEHIND_PAUSE;
		}
		List<Range> ranges = this.node.isLive() ? plan() : List.of();
		if (ranges.isEmpty()) {
			return pause;
		}
		claim(ranges);
		return Duration.ZERO;
	}

	@Override
	protected void finish() {
		this.queues.forEach((queue) -> queue.batcher().flush(true, Duration.ZERO));
	}

	private List<Range> plan() {
		List<Range> ranges = new ArrayList<>();
		int limitedRoom = this.limits.transactionalCapacity().room();
		for (Queue queue : this.queues) {
			int room = queue.container().takesJobs() ? queue.container().workers().room() : 0;
			List<Range> planned = queue.planner().plan(room, limitedRoom);
			ranges.addAll(planned);
			limitedRoom -= queue.planner().limitedCalls(planned);
		}
		if (!ranges.isEmpty()) {
			// The first to be served goes last, or it would always take all of the shared
			// room.
			Queue served = queueOf(ranges.get(0).lane().type());
			this.queues.remove(served);
			this.queues.add(served);
		}
		return ranges;
	}

	private void claim(List<Range> ranges) {
		Lease lease = this.node.leases().open();
		Claim claim = Claim.NOTHING;
		try {
			claim = this.store.claim(this.node.id(), lease.number(), ranges);
		}
		finally {
			lease.granted(claim.jobs().size());
		}
		claim.jobs().sort(Comparator.comparing(ClaimedJob::position));
		for (ClaimedJob job : claim.jobs()) {
			this.meters.waited(job.type(),
					TimeUnit.MICROSECONDS.toNanos(job.position().runAt().until(claim.at(), ChronoUnit.MICROS)));
			Queue queue = queueOf(job.type());
			queue.batcher()
				.add(queue.container().endpoint(job.type()),
						new Claimed(job, lease, claim.gates().containsKey(job.type())));
		}
		moveCursors(ranges, claim);
	}

	private void moveCursors(List<Range> ranges, Claim claim) {
		Map<Lane, List<ClaimedJob>> byLane = claim.jobs().stream().collect(Collectors.groupingBy(ClaimedJob::lane));
		for (Range range : ranges) {
			if (!claim.gates().containsKey(range.lane().type())) {
				queueOf(range.lane().type()).planner().claimed(range, byLane.getOrDefault(range.lane(), List.of()));
			}
		}
		claim.gates()
			.forEach((type, gate) -> queueOf(type).planner()
				.admitted(ranges.stream().filter((range) -> range.lane().type().equals(type)).toList(),
						claim.jobs().stream().filter((job) -> job.type().equals(type)).count(), gate));
	}

	private void submit(QueueContainer container, JobRun run) {
		container.workers().submit(run);
		// The claim may have been under way for a long time.
		if (!this.node.hasLease() || (container.isExclusive() && !container.ownsQueue())) {
			container.workers().recall(run);
		}
	}

	private Queue queueOf(String type) {
		return Objects.requireNonNull(this.queueOfType.get(type));
	}

	private record Queue(QueueContainer container, ClaimPlanner planner, Batcher batcher) {
	}

}
