package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

import io.pgbroker.MisfirePolicy;
import io.pgbroker.internal.cron.FiringStore.Advance;
import io.pgbroker.internal.cron.FiringStore.DueSchedule;

/**
 * Decides, by a schedule's misfire policy, which of its due firings become jobs.
 */
record FiringPlanner(Duration misfireThreshold) {

	/**
	 * Bounds the time that one schedule can take from the others. Counting a longer
	 * downtime's firings goes on in the next step.
	 */
	private static final int MAX_FIRINGS_PER_STEP = 10_000;

	/**
	 * The end of a fixed delay's job has to be read before the job is pruned.
	 */
	private static final Duration LONGEST_WAIT_FOR_A_JOB = Duration.ofHours(1);

	Advance plan(DueSchedule schedule) {
		Duration delay = schedule.standing().timing().fixedDelay();
		return (delay != null) ? afterDelay(schedule, delay) : byTimetable(schedule);
	}

	/**
	 * Nothing reports the end of a job. Looking at it once in each delay finds the end
	 * before the next firing is due.
	 */
	private static Advance afterDelay(DueSchedule schedule, Duration delay) {
		Standing standing = schedule.standing();
		Instant lookAgain = standing.foundAt().plus(Collections.min(List.of(delay, LONGEST_WAIT_FOR_A_JOB)));
		if (standing.lastJobUnfinished()) {
			return new Advance(schedule, lookAgain, false, 0, List.of(), null);
		}
		Instant next = standing.nextFiring();
		if (next.isAfter(standing.foundAt()) || standing.bounds().endsBefore(next)) {
			return new Advance(schedule, next, true, 0, List.of(), null);
		}
		return new Advance(schedule, lookAgain, false, 0, List.of(), next);
	}

	private Advance byTimetable(DueSchedule schedule) {
		Standing standing = schedule.standing();
		Instant now = standing.foundAt();
		Timetable timetable = Timetable.of(standing.timing());
		int catchUp = (schedule.misfire() == MisfirePolicy.CATCH_UP) ? schedule.catchUpLimit() : 0;
		Deque<Instant> latest = new ArrayDeque<>(1);
		int missed = 0;
		Instant next = standing.nextFiring();
		for (; !next.isAfter(now) && !standing.bounds().endsBefore(next); next = timetable.next(next)) {
			latest.addLast(next);
			if (latest.size() > catchUp + 1) {
				latest.removeFirst();
				if (++missed == MAX_FIRINGS_PER_STEP) {
					return new Advance(schedule, latest.getFirst(), true, missed, List.of(), null);
				}
			}
		}
		boolean onTime = !latest.isEmpty() && !latest.getLast().plus(this.misfireThreshold).isBefore(now);
		Instant regular = (onTime || schedule.misfire() == MisfirePolicy.FIRE_ONCE) ? latest.pollLast() : null;
		if (latest.size() > catchUp) {
			latest.removeFirst();
			missed++;
		}
		return new Advance(schedule, next, true, missed, List.copyOf(latest), regular);
	}

}
