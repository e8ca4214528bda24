package io.pgbroker.internal.maintenance;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Node;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;

/**
 * The chores that are in no hurry: prunes history and what outlasts a job, follows a
 * clock that has stepped back, and logs what cannot get on. A chore that fails stops no
 * other.
 */
public final class Housekeeper extends Loop implements Node.Listener {

	private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

	/**
	 * How long one chore may go on before the next has its turn.
	 */
	private static final Duration TURN = Duration.ofSeconds(1);

	private static final int ROWS_PER_BATCH = 10_000;

	/**
	 * Fewer, since each may have megabytes.
	 */
	private static final int PAYLOADS_PER_BATCH = 100;

	private final UpkeepStore store;

	private final HealthStore health;

	private final WakeUps wakeUps;

	private final Duration retention;

	private final int maxPayloadBytes;

	private final List<Chore> chores;

	private Duration longestRetention;

	private long orphansAfter;

	private List<String> reportedProblems = List.of();

	public Housekeeper(Database database, Node node, WakeUps wakeUps, Duration retention, int maxPayloadBytes) {
		super("housekeep", Phase.UPKEEP);
		this.store = new UpkeepStore(database);
		this.health = new HealthStore(database);
		this.wakeUps = wakeUps;
		this.retention = retention;
		this.longestRetention = retention;
		this.maxPayloadBytes = maxPayloadBytes;
		this.chores = List.of(new Chore(ROWS_PER_BATCH, this::followClock),
				new Chore(ROWS_PER_BATCH, (size) -> this.store.pruneHistory(this.longestRetention, size)),
				new Chore(ROWS_PER_BATCH, (size) -> this.store.pruneLeftovers(this.longestRetention, size) == size),
				new Chore(ROWS_PER_BATCH, this::pruneOrphans), new Chore(ROWS_PER_BATCH, this.store::pruneSteps),
				new Chore(PAYLOADS_PER_BATCH, (size) -> this.store.prunePayloads(size) == size));
		node.addListener(this);
	}

	@Override
	public synchronized void start() {
		this.store.setMaxPayloadBytes(this.maxPayloadBytes);
		this.store.agreeOnRetention(this.retention);
		super.start();
	}

	@Override
	public void clockSteppedBack() {
		// The test kit, which resets the clock between tests, never starts this. One that
		// has yet to start follows the clock in its first step.
		if (isRunning()) {
			this.logger.warn("The database's clock has stepped back");
			wake();
		}
	}

	@Override
	protected Duration step() {
		this.longestRetention = this.store.agreeOnRetention(this.retention);
		boolean more = false;
		RuntimeException failure = null;
		for (Chore chore : this.chores) {
			try {
				more |= takeTurn(chore);
			}
			catch (RuntimeException ex) {
				failure = (failure != null) ? failure : ex;
			}
		}
		reportProblems();
		if (failure != null) {
			throw failure;
		}
		if (more) {
			return Duration.ZERO;
		}
		// Several times in the life of each partition.
		return shorter(this.retention.dividedBy(24), MAX_INTERVAL);
	}

	/**
	 * Return whether there may be more.
	 */
	private boolean takeTurn(Chore chore) {
		long end = System.nanoTime() + TURN.toNanos();
		boolean more = true;
		while (more && end - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
			more = chore.size().attempt(chore.batch());
		}
		return more;
	}

	private boolean followClock(int size) {
		int corrected = this.store.followClock(size);
		if (corrected > 0) {
			Hints hints = Hints.of(Hints.Event.SCHEDULE_CHANGED);
			hints.add(Hints.Event.RECHECK);
			this.wakeUps.publish(hints);
		}
		return corrected == size;
	}

	private boolean pruneOrphans(int size) {
		Optional<Long> next = this.store.pruneOrphans(this.orphansAfter, size);
		this.orphansAfter = next.orElse(0L);
		return next.isPresent();
	}

	private void reportProblems() {
		List<String> problems = this.health.problems();
		problems.stream().filter((problem) -> !this.reportedProblems.contains(problem)).forEach(this.logger::warn);
		this.reportedProblems = problems;
	}

	/**
	 * Work that is done in batches.
	 *
	 * @param batch does one of the given size, and says whether there may be more
	 */
	private record Chore(BatchSize size, IntFunction<Boolean> batch) {

		Chore(int maxSize, IntFunction<Boolean> batch) {
			this(new BatchSize(maxSize), batch);
		}

	}

}
