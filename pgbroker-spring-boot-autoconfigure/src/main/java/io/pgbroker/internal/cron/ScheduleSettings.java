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
 * @param misfire What to do about missed firings.
 * @param catchUpLimit Most missed firings to catch up on.
 * @param overlap What to do while the last firing is unfinished.
 * @param jitter Longest random delay of each job.
 */
public record ScheduleSettings(@Nullable String type, @Nullable String payload, @Nullable Integer priority,
		@Nullable String cron, @Nullable String zone, @Nullable String fixedRate, @Nullable MisfirePolicy misfire,
		@Nullable Integer catchUpLimit, @Nullable OverlapPolicy overlap, @Nullable String jitter) {

	/**
	 * Return these settings, with the given ones filling the gaps.
	 */
	ScheduleSettings over(ScheduleSettings base) {
		ScheduleSettings timing = (this.cron != null || this.fixedRate != null) ? this : base;
		return new ScheduleSettings(either(this.type, base.type), either(this.payload, base.payload),
				either(this.priority, base.priority), timing.cron, either(this.zone, base.zone), timing.fixedRate,
				either(this.misfire, base.misfire), either(this.catchUpLimit, base.catchUpLimit),
				either(this.overlap, base.overlap), either(this.jitter, base.jitter));
	}

	private static <T> @Nullable T either(@Nullable T preferred, @Nullable T fallback) {
		return (preferred != null) ? preferred : fallback;
	}

}
