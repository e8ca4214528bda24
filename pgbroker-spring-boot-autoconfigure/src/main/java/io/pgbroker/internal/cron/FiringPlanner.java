package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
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

	Advance plan(DueSchedule schedule, Instant now) {
		Timetable timetable = Timetable.of(schedule.timing());
		int catchUp = (schedule.misfire() == MisfirePolicy.CATCH_UP) ? schedule.catchUpLimit() : 0;
		Deque<Instant> latest = new ArrayDeque<>(1);
		int missed = 0;
		Instant next = schedule.planned() ? schedule.nextAt() : timetable.first(schedule.nextAt());
		for (; !next.isAfter(now); next = timetable.next(next)) {
			latest.addLast(next);
			if (latest.size() > catchUp + 1) {
				latest.removeFirst();
				if (++missed == MAX_FIRINGS_PER_STEP) {
					return new Advance(schedule, latest.getFirst(), missed, List.of(), null);
				}
			}
		}
		boolean onTime = !latest.isEmpty() && !latest.getLast().plus(this.misfireThreshold).isBefore(now);
		Instant regular = (onTime || schedule.misfire() == MisfirePolicy.FIRE_ONCE) ? latest.pollLast() : null;
		if (latest.size() > catchUp) {
			latest.removeFirst();
			missed++;
		}
		return new Advance(schedule, next, missed, List.copyOf(latest), regular);
	}

}
