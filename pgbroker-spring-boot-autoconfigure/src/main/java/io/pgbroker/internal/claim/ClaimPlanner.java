package io.pgbroker.internal.claim;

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
import java.util.function.Function;
import java.util.stream.Collectors;

import io.pgbroker.internal.claim.ClaimStore.Range;
import io.pgbroker.internal.claim.ClaimStore.TypeLimit;
import io.pgbroker.internal.claim.ClaimStore.Waiting;
import io.pgbroker.internal.job.Claimable;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.LimitedType;
import io.pgbroker.internal.job.Position;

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

	private final Function<List<Range>, List<Waiting>> peek;

	private final Queue queue;

	/**
	 * In the order of the parties' turns.
	 */
	private final Map<Party, Map<Claimable, Position>> cursors = new LinkedHashMap<>();

	/**
	 * When each rate limit that has stopped a claim lets up, in
	 * {@link System#nanoTime()}.
	 */
	private final Map<Claimable, Long> closedUntil = new HashMap<>();

	/**
	 * The last merged batch, divided by what its largest lane supplied.
	 */
	private int spread = 1;

	/**
	 * Create a planner.
	 * @param peek tells which jobs a claim of these ranges would take
	 */
	ClaimPlanner(Function<List<Range>, List<Waiting>> peek, Queue queue) {
		this.peek = peek;
		this.queue = queue;
	}

	void rewind(Claimable jobs, Position position) {
		cursorsOf(jobs).merge(jobs, position, Position::first);
	}

	private Map<Claimable, Position> cursorsOf(Claimable jobs) {
		return this.cursors.computeIfAbsent(Party.of(jobs), (party) -> new HashMap<>());
	}

	private void forget(Claimable jobs) {
		this.cursors.computeIfPresent(Party.of(jobs), (party, theirs) -> {
			theirs.remove(jobs);
			return theirs.isEmpty() ? null : theirs;
		});
	}

	/**
	 * Ask again about the types whose rate limit has let up.
	 * @return how long until the next one does, at most {@code limit}
	 */
	Duration reopenLimits(Duration limit) {
		long now = System.nanoTime();
		this.closedUntil.forEach((jobs, until) -> {
			if (until - now <= 0) {
				rewind(jobs, Position.HEAD);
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
	 * transactional ones also fit into {@code poolRoom}, the node's share of the pool.
	 */
	List<Range> plan(int room, int poolRoom) {
		List<Range> plan = new ArrayList<>();
		// Tenants that turn out to have nothing give up their turn, or nobody would plan
		// again.
		while (plan.isEmpty()) {
			List<Turn> turns = nextTurns(room, poolRoom);
			if (turns.isEmpty()) {
				break;
			}
			List<Turn> toMerge = new ArrayList<>();
			for (Turn turn : turns) {
				if (turn.ranges().size() == 1) {
					plan.addAll(turn.ranges());
				}
				else {
					toMerge.add(new Turn(turn.party(), turn.room(), turn.poolRoom(), peekDepths(turn.ranges())));
				}
			}
			plan.addAll(peekAndMerge(toMerge));

		}
		return plan;
	}

	private List<Turn> nextTurns(int room, int poolRoom) {
		List<Turn> turns = new ArrayList<>();
		int sharers = Math.min(this.cursors.size(), MAX_TENANTS_PER_CLAIM);
		int left = room;
		int poolLeft = poolRoom;
		for (Iterator<Party> parties = this.cursors.keySet().iterator(); parties.hasNext() && left > 0
				&& sharers > 0;) {
			Turn turn = turn(parties.next(), (left + sharers - 1) / sharers, (poolLeft + sharers - 1) / sharers);
			if (!turn.ranges().isEmpty()) {
				turns.add(turn);
				sharers--;
				left -= turn.room();
				poolLeft -= Math.min(turn.poolRoom(), poolCalls(turn.ranges()));
			}
		}
		// Those that had none of the room for transactional handlers come first next
		// time.
		turns.stream()
			.sorted(Comparator.comparing((turn) -> poolCalls(turn.ranges()) > 0))
			.forEach((turn) -> this.cursors.put(turn.party(),
					Objects.requireNonNull(this.cursors.remove(turn.party()))));
		return turns;
	}

	private Turn turn(Party party, int room, int poolRoom) {
		List<Range> ranges = new ArrayList<>();
		Objects.requireNonNull(this.cursors.get(party)).forEach((jobs, cursor) -> {
			String type = jobs.type();
			int calls = this.queue.sharesPool(type) ? Math.min(room, poolRoom) : room;
			if (calls > 0) {
				ranges.add(range(jobs, cursor, Math.max(calls, Math.min(calls * this.queue.jobsPerCall(type),
						MAX_BATCHED_JOBS / Math.min(this.cursors.size(), MAX_TENANTS_PER_CLAIM)))));
			}
		});
		return new Turn(party, room, poolRoom, ranges);
	}

	/**
	 * Return how much of the room for transactional handlers these ranges take.
	 */
	int poolCalls(List<Range> ranges) {
		return ranges.stream()
			.filter((range) -> this.queue.sharesPool(range.type()))
			.mapToInt((range) -> (range.count() - 1) / this.queue.jobsPerCall(range.type()) + 1)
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
			depths.add(range(range.jobs(), range.from(), range.count() / Math.max(depths.size() + 1, this.spread) + 1));
		}
		return depths;
	}

	private List<Range> peekAndMerge(List<Turn> turns) {
		if (turns.isEmpty()) {
			return List.of();
		}
		Map<Party, List<Waiting>> seen = this.peek
			.apply(turns.stream().flatMap((turn) -> turn.ranges().stream()).toList())
			.stream()
			.sorted(Comparator.comparing(Waiting::position))
			.collect(Collectors.groupingBy((job) -> Party.of(job.lane())));
		List<List<Range>> plans = turns.stream()
			.map((turn) -> merge(turn, seen.getOrDefault(turn.party(), List.of())))
			.toList();
		this.spread = plans.stream().mapToInt(ClaimPlanner::spread).min().orElseThrow();
		return plans.stream().flatMap(List::stream).toList();
	}

	private static int spread(List<Range> plan) {
		IntSummaryStatistics counts = plan.stream().mapToInt(Range::count).summaryStatistics();
		return plan.isEmpty() ? 1 : (int) (counts.getSum() / counts.getMax());
	}

	private List<Range> merge(Turn turn, List<Waiting> seen) {
		Map<Claimable, Position> heads = new HashMap<>();
		seen.forEach((job) -> heads.putIfAbsent(job.lane(), job.position()));
		heads.forEach((lane, head) -> cursorsOf(lane).put(lane, head));
		Map<Claimable, Integer> depths = new HashMap<>();
		for (Range range : turn.ranges()) {
			depths.put(range.jobs(), range.count());
			if (!heads.containsKey(range.jobs())) {
				forget(range.jobs());
			}
		}
		Map<Claimable, Integer> counts = new HashMap<>();
		int left = turn.room();
		int poolLeft = turn.poolRoom();
		for (Waiting job : seen) {
			String type = job.lane().type();
			boolean needsACall = counts.getOrDefault(job.lane(), 0) % this.queue.jobsPerCall(type) == 0;
			if (needsACall && (left == 0 || (this.queue.sharesPool(type) && poolLeft-- <= 0))) {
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
	 * @param jobs their positions, in order
	 */
	void claimed(Range range, List<Position> jobs) {
		if (jobs.size() == range.count()) {
			cursorsOf(range.jobs()).put(range.jobs(), jobs.get(jobs.size() - 1).next());
		}
		else {
			forget(range.jobs());
		}
	}

	/**
	 * Move on after a claim of a type that has limits, which has no cursor.
	 * @param ranges those of that type
	 */
	void admitted(List<Range> ranges, long jobs, TypeLimit limit) {
		List<Claimable> asked = ranges.stream().map(Range::jobs).toList();
		boolean hasTenants = !asked.equals(List.of(Lane.of(limit.type())));
		Claimable whole = hasTenants ? new LimitedType(limit.limitedAs()) : Lane.of(limit.limitedAs());
		this.cursors.values()
			.forEach((theirs) -> theirs.keySet()
				.removeIf((other) -> other.type().equals(limit.type()) && !other.equals(whole)));
		this.cursors.values().removeIf(Map::isEmpty);
		if (!limit.limitedAs().equals(limit.type())) {
			// A former name's jobs are claimed under today's, by the nodes that know it.
			if (this.queue.handles(limit.limitedAs())) {
				rewind(whole, Position.HEAD);
			}
		}
		else if (jobs == ranges.stream().mapToInt(Range::count).sum()) {
			rewind(whole, Position.HEAD);
		}
		else {
			forget(whole);
			if (limit.opensIn() != null) {
				this.closedUntil.put(whole, System.nanoTime() + limit.opensIn().toNanos());
			}
		}
	}

	private Range range(Claimable jobs, Position from, int count) {
		return new Range(jobs, this.queue.getQueue(), from, count);
	}

	/**
	 * What a planner needs to know of its queue.
	 */
	interface Queue {

		String getQueue();

		boolean handles(String type);

		/**
		 * Whether the type's jobs count against the node's room for transactional
		 * handlers.
		 */
		boolean sharesPool(String type);

		int jobsPerCall(String type);

	}

	/**
	 * Who takes a turn: a tenant, or a limited type for all of its tenants.
	 */
	private sealed interface Party {

		static Party of(Claimable jobs) {
			return (jobs instanceof Lane lane) ? new Tenant(lane.tenant()) : new AllTenantsOf(jobs.type());
		}

		record Tenant(String name) implements Party {
		}

		record AllTenantsOf(String type) implements Party {
		}

	}

	/**
	 * One party's share of a claim, and the lanes that may fill it.
	 */
	private record Turn(Party party, int room, int poolRoom, List<Range> ranges) {
	}

}
