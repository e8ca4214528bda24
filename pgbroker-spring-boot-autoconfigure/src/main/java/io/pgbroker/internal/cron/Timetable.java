package io.pgbroker.internal.cron;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Objects;

import org.springframework.util.ConcurrentLruCache;

/**
 * The instants at which a schedule fires.
 */
sealed interface Timetable {

	/**
	 * Parsing takes far longer than finding a firing, and many schedules share a timing.
	 */
	ConcurrentLruCache<Timing, Timetable> CACHE = new ConcurrentLruCache<>(4_096, Timetable::parse);

	/**
	 * Return the first firing at or after the given instant.
	 */
	Instant first(Instant from);

	/**
	 * Return the firing that follows the given one.
	 */
	default Instant next(Instant firing) {
		return first(firing.plusNanos(1));
	}

	/**
	 * Return the timetable of a stored schedule that has no fixed delay.
	 * @throws IllegalArgumentException if its expression or zone cannot be read
	 */
	static Timetable of(Timing timing) {
		return CACHE.get(timing);
	}

	static Timetable of(CronPattern pattern, ZoneRules rules) {
		return pattern.everyHour() ? new RealTime(pattern, rules) : new WallClock(pattern, rules);
	}

	private static Timetable parse(Timing timing) {
		if (timing.fixedRate() != null) {
			return new FixedRate(timing.fixedRate());
		}
		return of(CronPattern.parse(Objects.requireNonNull(timing.cron())),
				Zones.parse(Objects.requireNonNull(timing.zone())).getRules());
	}

	/**
	 * Starts wherever it is told to.
	 */
	record FixedRate(Duration rate) implements Timetable {

		@Override
		public Instant first(Instant from) {
			return from;
		}

		@Override
		public Instant next(Instant firing) {
			return firing.plus(this.rate);
		}

	}

	/**
	 * Fires whenever the clock shows a match: never in a skipped hour, and twice in a
	 * repeated one. That keeps the spacing of a schedule that runs round the clock.
	 */
	record RealTime(CronPattern pattern, ZoneRules rules) implements Timetable {

		@Override
		public Instant first(Instant from) {
			for (Instant start = from;;) {
				ZoneOffset offset = this.rules.getOffset(start);
				Instant match = this.pattern.next(LocalDateTime.ofInstant(start.minusNanos(1), offset))
					.toInstant(offset);
				ZoneOffsetTransition transition = this.rules.nextTransition(start);
				if (transition == null || match.isBefore(transition.getInstant())) {
					return match;
				}
				start = transition.getInstant();
			}
		}

	}

	/**
	 * Fires once for each matching local time: a skipped one at the instant the gap ends,
	 * and a repeated one only the first time.
	 */
	record WallClock(CronPattern pattern, ZoneRules rules) implements Timetable {

		@Override
		public Instant first(Instant from) {
			Instant before = from.minusNanos(1);
			LocalDateTime local = LocalDateTime.ofInstant(before, this.rules.getOffset(before));
			Instant firing;
			do {
				local = this.pattern.next(local);
				firing = resolve(local);
			}
			while (firing.isBefore(from));
			return firing;
		}

		private Instant resolve(LocalDateTime local) {
			ZoneOffsetTransition transition = this.rules.getTransition(local);
			// In an overlap, getOffset gives the earlier one.
			return (transition != null && transition.isGap()) ? transition.getInstant()
					: local.toInstant(this.rules.getOffset(local));
		}

	}

}
