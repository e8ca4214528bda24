package io.pgbroker.internal.cron;

import io.pgbroker.MisfirePolicy;
import io.pgbroker.OverlapPolicy;
import org.jspecify.annotations.Nullable;

/**
 * A schedule in configuration, or overrides for the {@code @ScheduledJob} of its name.
 *
 * @param type Type of the jobs to enqueue.
 * @param payload Payload of the jobs, as JSON text.
 * @param priority Priority of the jobs.
 * @param cron When to fire, or "-" to disable the schedule.
 * @param zone IANA zone of the cron expression.
 * @param fixedRate Time between firings, instead of a cron expression.
 * @param fixedDelay Time from the end of one job to the next firing, instead of a cron
 * expression.
 * @param startAt Date or time of the earliest firing, such as "2030-01-31 08:00".
 * @param endAt Date or time of the latest firing.
 * @param misfire What to do about missed firings.
 * @param catchUpLimit Most missed firings to catch up on.
 * @param overlap What to do while the last firing is unfinished.
 * @param jitter Longest random delay of each job.
 */
public record ScheduleSettings(@Nullable String type, @Nullable String payload, @Nullable Integer priority,
		@Nullable String cron, @Nullable String zone, @Nullable String fixedRate, @Nullable String fixedDelay,
		@Nullable String startAt, @Nullable String endAt, @Nullable MisfirePolicy misfire,
		@Nullable Integer catchUpLimit, @Nullable OverlapPolicy overlap, @Nullable String jitter) {

	/**
	 * Return these settings, with the given ones filling the gaps.
	 */
	ScheduleSettings over(ScheduleSettings base) {
		ScheduleSettings timing = (this.cron != null || this.fixedRate != null || this.fixedDelay != null) ? this
				: base;
		return new ScheduleSettings(either(this.type, base.type), either(this.payload, base.payload),
				either(this.priority, base.priority), timing.cron, either(this.zone, base.zone), timing.fixedRate,
				timing.fixedDelay, either(this.startAt, base.startAt), either(this.endAt, base.endAt),
				either(this.misfire, base.misfire), either(this.catchUpLimit, base.catchUpLimit),
				either(this.overlap, base.overlap), either(this.jitter, base.jitter));
	}

	private static <T> @Nullable T either(@Nullable T preferred, @Nullable T fallback) {
		return (preferred != null) ? preferred : fallback;
	}

}
