package io.pgbroker.listener;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.ClaimStore.Gate;
import io.pgbroker.store.ClaimStore.Range;
import io.pgbroker.store.ClaimStore.Waiting;
import io.pgbroker.store.ClaimedJob;
import io.pgbroker.store.Position;

/**
 * Decides which jobs one queue claims next. It keeps a cursor for each type that may have
 * ready jobs, so that a claim starts where the last one ended instead of wading through
 * dead rows. A type that runs dry is not asked about again until a hint says so.
 * <p>
 * Room is counted in calls of a handler, of which a batch handler's take many jobs.
 */
final class ClaimPlanner {

	private static final int MAX_BATCHED_JOBS = 2_000;

	private final ClaimStore store;

	private final QueueContainer queue;

	private final Map<String, Position> cursors = new HashMap<>();

	/**
	 * When each rate limit that has stopped a claim lets up, in
	 * {@link System#nanoTime()}.
	 */
	private final Map<String, Long> closedUntil = new HashMap<>();

	ClaimPlanner(ClaimStore store, QueueContainer queue) {
		this.store = store;
		this.queue = queue;
	}

	void rewind(String type, Position position) {
		this.cursors.merge(type, position, Position::first);
	}

	/**
	 * Ask again about the types whose rate limit has let up.
	 * @return how long until the next one does, at most {@code limit}
	 */
	Duration reopenGates(Duration limit) {
		long now = System.nanoTime();
		this.closedUntil.forEach((type, until) -> {
			if (until - now <= 0) {
				rewind(type, Position.HEAD);
			}
		});
		this.closedUntil.values().removeIf((until) -> until - now <= 0);
		return Duration.ofNanos(this.closedUntil.values()
			.stream()
			.mapToLong((until) -> until - now)
			.reduce(limit.toNanos(), Math::min));
	}

	/**
	 * Return the first jobs of all types that fit into {@code room}, and whose limited
	 * ones also fit into the node's room for transactional handlers.
	 */
	List<Range> plan(int room, int limitedRoom) {
		List<Range> candidates = new ArrayList<>();
		this.cursors.forEach((type, cursor) -> {
			int calls = isLimited(type) ? Math.min(room, limitedRoom) : room;
			if (calls > 0) {
				candidates
					.add(range(type, cursor, Math.max(calls, Math.min(calls * jobsPerCall(type), MAX_BATCHED_JOBS))));
			}
		});
		return (candidates.size() <= 1) ? candidates : merge(peekDepths(candidates), room, limitedRoom);
	}

	/**
	 * Return how much of the room for transactional handlers these ranges take.
	 */
	int limitedCalls(List<Range> ranges) {
		return ranges.stream()
			.filter((range) -> isLimited(range.type()))
			.mapToInt((range) -> (range.count() - 1) / jobsPerCall(range.type()) + 1)
			.sum();
	}

	/**
	 * Reading a whole batch of every type would cost types times batch. But the type
	 * whose line starts n-th rarely supplies more than an n-th of the batch, whether the
	 * types take turns or come in runs.
	 */
	private List<Range> peekDepths(List<Range> candidates) {
		candidates.sort(Comparator.comparing(Range::from));
		List<Range> depths = new ArrayList<>();
		for (Range range : candidates) {
			depths.add(range(range.type(), range.from(), range.count() / (depths.size() + 1) + 1));
		}
		return depths;
	}

	private List<Range> merge(List<Range> depths, int room, int limitedRoom) {
		List<Waiting> seen = new ArrayList<>(this.store.peek(depths));
		seen.sort(Comparator.comparing(Waiting::position));
		Map<String, Integer> depthOf = new HashMap<>();
		for (Range range : depths) {
			depthOf.put(range.type(), range.count());
			this.cursors.remove(range.type());
		}
		seen.forEach((job) -> this.cursors.putIfAbsent(job.type(), job.position()));

		Map<String, Integer> counts = new HashMap<>();
		int left = room;
		int limitedLeft = limitedRoom;
		for (Waiting job : seen) {
			boolean needsACall = counts.getOrDefault(job.type(), 0) % jobsPerCall(job.type()) == 0;
			if (needsACall && (left == 0 || (isLimited(job.type()) && limitedLeft-- <= 0))) {
				continue;
			}
			left -= needsACall ? 1 : 0;
			// Past a type's last seen job, its unseen ones might be due first.
			if (counts.merge(job.type(), 1, Integer::sum).equals(depthOf.get(job.type()))) {
				break;
			}
		}
		List<Range> plan = new ArrayList<>();
		counts.forEach((type, count) -> plan.add(range(type, Objects.requireNonNull(this.cursors.get(type)), count)));
		return plan;
	}

	/**
	 * Move on past what a range brought.
	 * @param jobs in the order of their positions
	 * @param gate set if the type has limits, under which jobs do not come in that order
	 */
	void claimed(Range range, List<ClaimedJob> jobs, @Nullable Gate gate) {
		if (jobs.size() == range.count()) {
			this.cursors.put(range.type(),
					(gate != null) ? Position.HEAD : jobs.get(jobs.size() - 1).position().next());
			return;
		}
		this.cursors.remove(range.type());
		if (gate != null && gate.opensIn() != null) {
			this.closedUntil.put(range.type(), System.nanoTime() + gate.opensIn().toNanos());
		}
	}

	private Range range(String type, Position from, int count) {
		return new Range(type, this.queue.getQueue(), from, count);
	}

	private boolean isLimited(String type) {
		return this.queue.workers().isLimited(this.queue.endpoint(type));
	}

	private int jobsPerCall(String type) {
		return this.queue.endpoint(type).batching().jobsPerCall();
	}

}
