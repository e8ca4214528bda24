package io.pgbroker;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean method on a schedule, once for each firing across the whole cluster. The
 * method takes no parameter but a {@link JobContext}.
 * <p>
 * Each firing is an ordinary job, whose type is the schedule's name and whose handler is
 * this method. Add {@link JobHandler @JobHandler} to choose its queue, retries or
 * time-out, and {@code @Transactional} to have its writes happen exactly once.
 * <p>
 * Text attributes may use <code>${...}</code> placeholders and <code>#{...}</code>
 * expressions, and {@code pgbroker.schedules.[<name>].*} overrides them. The schedule
 * fires for as long as a live worker node declares it.
 */
@Target({ ElementType.METHOD, ElementType.ANNOTATION_TYPE })
@Retention(RetentionPolicy.RUNTIME)
@Documented
@JobHandler
public @interface ScheduledJob {

	/**
	 * As {@link #cron()}, {@link #fixedRate()} or {@link #fixedDelay()}, keeps this node
	 * from declaring the schedule.
	 */
	String DISABLED = "-";

	/**
	 * The name under which the schedule is stored.
	 * @return up to 128 characters, case-sensitive
	 */
	String name();

	/**
	 * When to fire: six fields or a macro as in {@code @Scheduled}, or five fields as in
	 * Unix cron.
	 * @return the expression, or {@value #DISABLED}
	 */
	String cron() default "";

	/**
	 * The zone of {@link #cron()}. Defaults to {@code pgbroker.cron.zone}, and then to
	 * UTC if that is the JVM's zone.
	 * @return an IANA name such as {@code "Europe/Zurich"}
	 */
	String zone() default "";

	/**
	 * Instead of {@link #cron()}: fire when first declared, and then at this rate.
	 * @return a duration such as {@code "5m"}, or {@value #DISABLED}
	 */
	String fixedRate() default "";

	/**
	 * Instead of {@link #cron()}: fire when first declared, and then this long after each
	 * job has succeeded, failed for good or been cancelled.
	 * @return a duration such as {@code "5m"}, or {@value #DISABLED}
	 * @see ScheduleRequest#fixedDelay
	 */
	String fixedDelay() default "";

	/**
	 * The earliest firing. Without an offset, it is read in {@link #zone()}.
	 * @return such as {@code "2030-01-31"}, {@code "2030-01-31 08:00"} or
	 * {@code "2030-01-31T08:00Z"}
	 * @see ScheduleRequest#startAt
	 */
	String startAt() default "";

	/**
	 * The latest firing. A date alone includes that whole day.
	 * @return a date or time, written as for {@link #startAt()}
	 */
	String endAt() default "";

	/**
	 * What to do about firings that were missed.
	 * @return the policy
	 */
	MisfirePolicy misfire() default MisfirePolicy.FIRE_ONCE;

	/**
	 * How many missed firings {@link MisfirePolicy#CATCH_UP} makes up for.
	 * @return from 1 to 1,000
	 */
	int catchUpLimit() default ScheduleRequest.DEFAULT_CATCH_UP_LIMIT;

	/**
	 * What to do if the last firing is still running or has yet to start.
	 * @return the policy
	 */
	OverlapPolicy overlap() default OverlapPolicy.SKIP;

	/**
	 * The longest random delay of each firing's job.
	 * @return a duration such as {@code "30s"}
	 */
	String jitter() default "0";

}
