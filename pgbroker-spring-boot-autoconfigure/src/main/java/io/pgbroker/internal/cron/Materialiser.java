package io.pgbroker.internal.cron;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

import io.pgbroker.internal.cluster.BatchSize;
import io.pgbroker.internal.cluster.Loop;
import io.pgbroker.internal.cluster.Meters;
import io.pgbroker.internal.cluster.Phase;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.cron.FiringStore.Advance;
import io.pgbroker.internal.cron.FiringStore.DueSchedule;
import io.pgbroker.internal.cron.FiringStore.FirstPage;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;
import org.jspecify.annotations.Nullable;

import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataAccessResourceFailureException;

/**
 * Turns due firings into jobs. Every worker node does it: each reads the due schedules
 * without a lock, and only the first to write a schedule's new state fires it.
 */
public final class Materialiser extends Loop {

	private static final int PAGE_SIZE = 1_000;

	/**
	 * After firing, to learn what is next, and to come back for schedules that were
	 * locked.
	 */
	private static final Duration LOOK_AGAIN = Duration.ofMillis(50);

	private static final int POLLS_PER_LOOK_WITHOUT_SCHEDULES = 10;

	private final BatchSize jobsPerBatch = new BatchSize(1_000);

	private final FiringStore store;

	private final DeclaredSchedules declared;

	private final WakeUps wakeUps;

	private final Meters meters;

	private final FiringPlanner planner;

	private final Duration pollInterval;

	private Set<String> reportedProblems = Set.of();

	public Materialiser(Database database, DeclaredSchedules declared, WakeUps wakeUps, Meters meters,
			Duration misfireThreshold, Duration pollInterval) {
		super("cron", Phase.UPKEEP);
		this.store = new FiringStore(database);
		this.declared = declared;
		this.wakeUps = wakeUps;
		this.meters = meters;
		this.planner = new FiringPlanner(misfireThreshold);
		this.pollInterval = pollInterval;
		wakeUps.subscribe((hints) -> {
			if (hints.has(Hints.Event.SCHEDULE_CHANGED)) {
				wake();
			}
		});
	}

	/**
	 * The declared schedules are stored by the time that the application has started.
	 */
	@Override
	public synchronized void start() {
		applyDeclarations();
		super.start();
	}

	/**
	 * Bring the schedules in line with what the live nodes declare.
	 */
	public void applyDeclarations() {
		this.store.applyDeclarations();
	}

	/**
	 * A declared schedule stops with the last node that declares it. One that was made at
	 * run time needs no particular node: the workers that handle its jobs fire it.
	 */
	@Override
	protected boolean keepsJvmAlive() {
		return this.declared.hasAny();
	}

	@Override
	protected Duration step() {
		Set<String> problems = new HashSet<>();
		boolean fired = false;
		FirstPage first = this.store.firstPage(PAGE_SIZE);
		List<DueSchedule> page = first.schedules();
		long readAt = System.nanoTime();
		Duration untilNext = first.untilNext();
		while (true) {
			fired |= advance(page, problems);
			if (page.size() < PAGE_SIZE || !isRunning()) {
				break;
			}
			page = this.store.pageAfter(page.get(page.size() - 1), PAGE_SIZE);
		}
		problems.stream().filter((problem) -> !this.reportedProblems.contains(problem)).forEach(this.logger::error);
		this.reportedProblems = problems;
		if (fired) {
			return LOOK_AGAIN;
		}
		if (untilNext == null) {
			return this.pollInterval.multipliedBy(POLLS_PER_LOOK_WITHOUT_SCHEDULES);
		}
		return shorter(untilNext.minusNanos(System.nanoTime() - readAt), this.pollInterval);
	}

	/**
	 * Return whether any schedule was advanced.
	 */
	private boolean advance(List<DueSchedule> page, Set<String> problems) {
		boolean advanced = false;
		for (int next = 0; next < page.size();) {
			List<Advance> batch = new ArrayList<>();
			int end = next;
			for (int room = this.jobsPerBatch.get(); room > 0 && end < page.size(); end++) {
				Advance advance = plan(page.get(end), problems);
				if (advance != null) {
					batch.add(advance.limitedTo(room));
					room -= advance.jobs();
				}
			}
			try {
				if (!batch.isEmpty()) {
					fire(batch);
					advanced = true;
				}
				next = end;
			}
			catch (DataAccessResourceFailureException ex) {
				throw ex;
			}
			catch (DataAccessException ex) {
				// A larger batch is tried again, smaller, until the fault is one
				// schedule's.
				if (batch.size() == 1 && batch.get(0).caughtUp().size() <= 1) {
					problems.add(cannotFire(batch.get(0).schedule(), ex.getMostSpecificCause().getMessage()));
					next = end;
				}
			}
		}
		return advanced;
	}

	private @Nullable Advance plan(DueSchedule schedule, Set<String> problems) {
		try {
			return this.planner.plan(schedule);
		}
		catch (IllegalArgumentException ex) {
			problems.add(cannotFire(schedule, "its " + ex.getMessage()));
			return null;
		}
	}

	private static String cannotFire(DueSchedule schedule, @Nullable String reason) {
		return ("Schedule '" + schedule.name() + "' cannot fire: " + reason).replaceAll("\\p{Cc}", " ");
	}

	private void fire(List<Advance> batch) {
		Hints hints = new Hints();
		this.meters.fired(this.jobsPerBatch.attempt((size) -> this.store.fire(batch, hints)));
		this.wakeUps.publish(hints);
	}

}
