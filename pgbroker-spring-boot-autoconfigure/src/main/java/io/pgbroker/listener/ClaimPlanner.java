package io.pgbroker.listener;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.ClaimStore.Gate;
import io.pgbroker.store.ClaimStore.Range;
import io.pgbroker.store.ClaimStore.Waiting;
import io.pgbroker.store.ClaimedJob;
import io.pgbroker.store.Lane;
import io.pgbroker.store.Position;

/**
 * Decides which jobs one queue claims next. It keeps a cursor for each lane that may have
 * ready jobs, so that a claim starts where the last one ended instead of wading through
 * dead rows. A lane that runs dry is not asked about again until a hint says so.
 * <p>
 * Tenants take turns, in equal shares. Room is counted in calls of a handler, of which a
 * batch handler's take many jobs.
 */
final class ClaimPlanner {

	private static final int MAX_BATCHED_JOBS = 2_000;

	private static final int MAX_TENANTS_PER_CLAIM = 100;

	private final ClaimStore store;

	private final QueueContainer queue;

	/**
	 * By tenant, the one whose turn it is first, and then by type.
	 */
	private final Map<String, Map<String, Position>> cursors = new LinkedHashMap<>();

	/**
	 * When each rate limit that has stopped a claim lets up, in
	 * {@link System#nanoTime()}.
	 */
	private final Map<Lane, Long> closedUntil = new HashMap<>();

	/**
	 * The last merged batch, divided by what its largest lane supplied.
	 */
	private int spread = 1;

	ClaimPlanner(ClaimStore store, QueueContainer queue) {
		this.store = store;
		this.queue = queue;
	}

	void rewind(Lane lane, Position position) {
		cursorsOf(lane).merge(lane.type(), position, Position::first);
	}

	private Map<String, Position> cursorsOf(Lane lane) {
		return this.cursors.computeIfAbsent(lane.tenant(), (tenant) -> new HashMap<>());
	}

	private void forget(Lane lane) {
		this.cursors.computeIfPresent(lane.tenant(), (tenant, types) -> {
			types.remove(lane.type());
			return types.isEmpty() ? null : types;
		});
	}

	/**
	 * Ask again about the types whose rate limit has let up.
	 * @return how long until the next one does, at most {@code limit}
	 */
	Duration reopenGates(Duration limit) {
		long now = System.nanoTime();
		this.closedUntil.forEach((lane, until) -> {
			if (until - now <= 0) {
				rewind(lane, Position.HEAD);
			}
		});
		this.closedUntil.values().removeIf((until) -> until - now <= 0);
		return Duration.ofNanos(this.closedUntil.values()
			.stream()
			.mapToLong((until) -> until - now)
			.reduce(limit.toNanos(), Math::min));
	}

	/**
	 * Return the first jobs of the next tenants that fit into {@code room}, and whose
	 * limited ones also fit into the node's room for transactional handlers.
	 */
	List<Range> plan(int room, int limitedRoom) {
		List<Range> plan = new ArrayList<>();
		// Tenants that turn out to have nothing give up their turn, or nobody would plan
		// again.
		while (plan.isEmpty()) {
			List<Turn> turns = nextTurns(room, limitedRoom);
			if (turns.isEmpty()) {
				break;
			}
			List<Turn> toMerge = new ArrayList<>();
			for (Turn turn : turns) {
				if (turn.ranges().size() == 1) {
					plan.addAll(turn.ranges());
				}
				else {
					toMerge.add(new Turn(turn.tenant(), turn.room(), turn.limitedRoom(), peekDepths(turn.ranges())));
				}
			}
			plan.addAll(peekAndMerge(toMerge));

		}
		return plan;
	}

	private List<Turn> nextTurns(int room, int limitedRoom) {
		List<Turn> turns = new ArrayList<>();
		int sharers = Math.min(this.cursors.size(), MAX_TENANTS_PER_CLAIM);
		int left = room;
		int limitedLeft = limitedRoom;
		for (Iterator<String> tenants = this.cursors.keySet().iterator(); tenants.hasNext() && left > 0
				&& sharers > 0;) {
			Turn turn = turn(tenants.next(), (left + sharers - 1) / sharers, (limitedLeft + sharers - 1) / sharers);
			if (!turn.ranges().isEmpty()) {
				turns.add(turn);
				sharers--;
				left -= turn.room();
				limitedLeft -= Math.min(turn.limitedRoom(), limitedCalls(turn.ranges()));
			}
		}
		// Those that had none of the room for transactional handlers come first next
		// time.
		turns.stream()
			.sorted(Comparator.comparing((turn) -> limitedCalls(turn.ranges()) > 0))
			.forEach((turn) -> this.cursors.put(turn.tenant(),
					Objects.requireNonNull(this.cursors.remove(turn.tenant()))));
		return turns;
	}

	private Turn turn(String tenant, int room, int limitedRoom) {
		List<Range> ranges = new ArrayList<>();
		Objects.requireNonNull(this.cursors.get(tenant)).forEach((type, cursor) -> {
			int calls = isLimited(type) ? Math.min(room, limitedRoom) : room;
			if (calls > 0) {
				ranges.add(range(new Lane(type, tenant), cursor, Math.max(calls, Math.min(calls * jobsPerCall(type),
						MAX_BATCHED_JOBS / Math.min(this.cursors.size(), MAX_TENANTS_PER_CLAIM)))));
			}
		});
		return new Turn(tenant, room, limitedRoom, ranges);
	}

	/**
	 * Return how much of the room for transactional handlers these ranges take.
	 */
	int limitedCalls(List<Range> ranges) {
		return ranges.stream()
			.filter((range) -> isLimited(range.lane().type()))
			.mapToInt((range) -> (range.count() - 1) / jobsPerCall(range.lane().type()) + 1)
			.sum();
	}

	/**
	 * Reading a whole batch of every type would cost types times batch. But the type
	 * whose lane starts n-th rarely supplies more than an n-th of the batch, whether the
	 * types take turns or come in runs. If they took turns last time, it will be less.
	 */
	private List<Range> peekDepths(List<Range> candidates) {
		candidates.sort(Comparator.comparing(Range::from));
		List<Range> depths = new ArrayList<>();
		for (Range range : candidates) {
			depths.add(range(range.lane(), range.from(), range.count() / Math.max(depths.size() + 1, this.spread) + 1));
		}
		return depths;
	}

	private List<Range> peekAndMerge(List<Turn> turns) {
		if (turns.isEmpty()) {
			return List.of();
		}
		Map<String, List<Waiting>> seen = this.store
			.peek(turns.stream().flatMap((turn) -> turn.ranges().stream()).toList())
			.stream()
			.sorted(Comparator.comparing(Waiting::position))
			.collect(Collectors.groupingBy((job) -> job.lane().tenant()));
		List<List<Range>> plans = turns.stream()
			.map((turn) -> merge(turn, seen.getOrDefault(turn.tenant(), List.of())))
			.toList();
		this.spread = plans.stream().mapToInt(ClaimPlanner::spread).min().orElseThrow();
		return plans.stream().flatMap(List::stream).toList();
	}

	private static int spread(List<Range> plan) {
		IntSummaryStatistics counts = plan.stream().mapToInt(Range::count).summaryStatistics();
		return plan.isEmpty() ? 1 : (int) (counts.getSum() / counts.getMax());
	}

	private List<Range> merge(Turn turn, List<Waiting> seen) {
		Map<Lane, Position> heads = new HashMap<>();
		seen.forEach((job) -> heads.putIfAbsent(job.lane(), job.position()));
		heads.forEach((lane, head) -> cursorsOf(lane).put(lane.type(), head));
		Map<Lane, Integer> depths = new HashMap<>();
		for (Range range : turn.ranges()) {
			depths.put(range.lane(), range.count());
			if (!heads.containsKey(range.lane())) {
				forget(range.lane());
			}
		}
		Map<Lane, Integer> counts = new HashMap<>();
		int left = turn.room();
		int limitedLeft = turn.limitedRoom();
		for (Waiting job : seen) {
			String type = job.lane().type();
			boolean needsACall = counts.getOrDefault(job.lane(), 0) % jobsPerCall(type) == 0;
			if (needsACall && (left == 0 || (isLimited(type) && limitedLeft-- <= 0))) {
				continue;
			}
			left -= needsACall ? 1 : 0;
			// Past a lane's last seen job, its unseen ones might be due first.
			if (counts.merge(job.lane(), 1, Integer::sum).equals(depths.get(job.lane()))) {
				break;
			}
		}
		List<Range> plan = new ArrayList<>();
		counts.forEach((lane, count) -> plan.add(range(lane, Objects.requireNonNull(heads.get(lane)), count)));
		return plan;
	}

	/**
	 * Move on past what a range brought.
	 * @param jobs in the order of their positions
	 */
	void claimed(Range range, List<ClaimedJob> jobs) {
		if (jobs.size() == range.count()) {
			cursorsOf(range.lane()).put(range.lane().type(), jobs.get(jobs.size() - 1).position().next());
		}
		else {
			forget(range.lane());
		}
	}

	/**
	 * Move on after a claim of a type that has limits, which has no cursor.
	 * @param ranges those of that type
	 */
	void admitted(List<Range> ranges, long jobs, Gate gate) {
		Lane standIn = ranges.stream().map(Range::lane).max(Comparator.comparing(Lane::tenant)).orElseThrow().gate();
		boolean filled = jobs == ranges.stream().mapToInt(Range::count).sum();
		for (String tenant : List.copyOf(this.cursors.keySet())) {
			if (!filled || !tenant.equals(standIn.tenant())) {
				forget(new Lane(standIn.type(), tenant));
			}
		}
		if (filled) {
			rewind(standIn, Position.HEAD);
		}
		else if (gate.opensIn() != null) {
			this.closedUntil.put(standIn, System.nanoTime() + gate.opensIn().toNanos());
		}
	}

	private Range range(Lane lane, Position from, int count) {
		return new Range(lane, this.queue.getQueue(), from, count);
	}

	private boolean isLimited(String type) {
		return this.queue.workers().isLimited(this.queue.endpoint(type));
	}

	private int jobsPerCall(String type) {
		return this.queue.endpoint(type).batching().jobsPerCall();
	}

	/**
	 * One tenant's share of a claim, and the lanes that may fill it.
	 */
	private record Turn(String tenant, int room, int limitedRoom, List<Range> ranges) {
	}

}
