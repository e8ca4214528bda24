package io.pgbroker;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * A schedule to store through {@link JobSchedules}. Immutable: each option returns a new
 * request. It is checked when it is stored.
 * <p>
 * Two requests are equal if their jobs and all their options are. {@link #toString()}
 * leaves out what that of a {@link JobRequest} does.
 */
public final class ScheduleRequest {

	static final int DEFAULT_CATCH_UP_LIMIT = 100;

	private final String name;

	private final JobRequest job;

	private @Nullable String cron;

	private @Nullable Duration fixedRate;

	private @Nullable Duration fixedDelay;

	private @Nullable Instant startAt;

	private @Nullable Instant endAt;

	private @Nullable String zone;

	private MisfirePolicy misfire = MisfirePolicy.FIRE_ONCE;

	private int catchUpLimit = DEFAULT_CATCH_UP_LIMIT;

	private OverlapPolicy overlap = OverlapPolicy.SKIP;

	private Duration jitter = Duration.ZERO;

	private ScheduleRequest(String name, Object job) {
		this.name = required(name, "name");
		this.job = (job instanceof JobRequest request) ? request : JobRequest.of(job);
	}

	/**
	 * Request a schedule that follows a cron expression.
	 * @param name the schedule's name
	 * @param cron six fields or a macro as in {@code @Scheduled}, or five as in Unix cron
	 * @param job what each firing enqueues: a payload, or a {@link JobRequest} that has
	 * no start time
	 * @return the request
	 */
	public static ScheduleRequest cron(String name, String cron, Object job) {
		return new ScheduleRequest(name, job).with((copy) -> copy.cron = required(cron, "cron"));
	}

	/**
	 * Request a schedule that fires when it is stored, and then at a fixed rate.
	 * @param name the schedule's name
	 * @param rate the time between firings, 100 ms or more
	 * @param job what each firing enqueues: a payload, or a {@link JobRequest} that has
	 * no start time
	 * @return the request
	 */
	public static ScheduleRequest fixedRate(String name, Duration rate, Object job) {
		return new ScheduleRequest(name, job).with((copy) -> copy.fixedRate = required(rate, "fixedRate"));
	}

	/**
	 * Request a schedule that fires when it is stored, and then a fixed time after each
	 * of its jobs has succeeded, failed for good or been cancelled. Its firings never
	 * overlap and are never missed, so it takes neither of those policies.
	 * @param name the schedule's name
	 * @param delay the time from the end of one job to the next firing, 100 ms or more
	 * @param job what each firing enqueues: a payload, or a {@link JobRequest} that has
	 * no start time
	 * @return the request
	 */
	public static ScheduleRequest fixedDelay(String name, Duration delay, Object job) {
		return new ScheduleRequest(name, job).with((copy) -> copy.fixedDelay = required(delay, "fixedDelay"));
	}

	/**
	 * Have no firing before this instant. A fixed rate fires at it and counts from it,
	 * also if it has passed. Firings from before the schedule was stored are not made up
	 * for.
	 * @param start the earliest firing
	 * @return a new request
	 */
	public ScheduleRequest startAt(Instant start) {
		return with((copy) -> copy.startAt = required(start, "startAt"));
	}

	/**
	 * Have no firing after this instant. Jobs that have been enqueued still run.
	 * @param end the latest firing
	 * @return a new request
	 */
	public ScheduleRequest endAt(Instant end) {
		return with((copy) -> copy.endAt = required(end, "endAt"));
	}

	/**
	 * Read the cron expression in this zone. The default is {@code pgbroker.cron.zone},
	 * and then UTC if that is the JVM's zone.
	 * @param zone an IANA name, in any letter case
	 * @return a new request
	 */
	public ScheduleRequest zone(String zone) {
		return with((copy) -> copy.zone = required(zone, "zone"));
	}

	/**
	 * Read the cron expression in this zone.
	 * @param zone the zone
	 * @return a new request
	 */
	public ScheduleRequest zone(ZoneId zone) {
		return zone(required(zone, "zone").getId());
	}

	/**
	 * Say what to do about missed firings.
	 * @param misfire the policy; the default is to fire once
	 * @return a new request
	 */
	public ScheduleRequest misfire(MisfirePolicy misfire) {
		return with((copy) -> copy.misfire = required(misfire, "misfire"));
	}

	/**
	 * Bound how many missed firings {@link MisfirePolicy#CATCH_UP} makes up for.
	 * @param limit from 1 to 1,000; the default is 100
	 * @return a new request
	 */
	public ScheduleRequest catchUpLimit(int limit) {
		return with((copy) -> copy.catchUpLimit = limit);
	}

	/**
	 * Say what to do if the last firing is still running or has yet to start.
	 * @param overlap the policy; the default is to skip
	 * @return a new request
	 */
	public ScheduleRequest overlap(OverlapPolicy overlap) {
		return with((copy) -> copy.overlap = required(overlap, "overlap"));
	}

	/**
	 * Delay each firing's job by a random time, to spread many schedules' load.
	 * @param jitter the longest delay
	 * @return a new request
	 */
	public ScheduleRequest jitter(Duration jitter) {
		return with((copy) -> copy.jitter = required(jitter, "jitter"));
	}

	private ScheduleRequest with(Consumer<ScheduleRequest> change) {
		ScheduleRequest copy = new ScheduleRequest(this.name, this.job);
		copy.cron = this.cron;
		copy.fixedRate = this.fixedRate;
		copy.fixedDelay = this.fixedDelay;
		copy.startAt = this.startAt;
		copy.endAt = this.endAt;
		copy.zone = this.zone;
		copy.misfire = this.misfire;
		copy.catchUpLimit = this.catchUpLimit;
		copy.overlap = this.overlap;
		copy.jitter = this.jitter;
		change.accept(copy);
		return copy;
	}

	private static <T> T required(@Nullable T value, String what) {
		Assert.notNull(value, () -> "A schedule's " + what + " must not be null");
		return value;
	}

	public String getName() {
		return this.name;
	}

	public JobRequest getJob() {
		return this.job;
	}

	public @Nullable String getCron() {
		return this.cron;
	}

	public @Nullable Duration getFixedRate() {
		return this.fixedRate;
	}

	public @Nullable Duration getFixedDelay() {
		return this.fixedDelay;
	}

	public @Nullable Instant getStartAt() {
		return this.startAt;
	}

	public @Nullable Instant getEndAt() {
		return this.endAt;
	}

	public @Nullable String getZone() {
		return this.zone;
	}

	public MisfirePolicy getMisfire() {
		return this.misfire;
	}

	public int getCatchUpLimit() {
		return this.catchUpLimit;
	}

	public OverlapPolicy getOverlap() {
		return this.overlap;
	}

	public Duration getJitter() {
		return this.jitter;
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof ScheduleRequest request && Arrays.equals(parts(), request.parts());
	}

	@Override
	public int hashCode() {
		return Arrays.hashCode(parts());
	}

	private @Nullable Object[] parts() {
		return new @Nullable Object[] { this.name, this.job, this.cron, this.fixedRate, this.zone, this.misfire,
				this.catchUpLimit, this.overlap, this.jitter, this.fixedDelay, this.startAt, this.endAt };
	}

	@Override
	public String toString() {
		return new PartsText("ScheduleRequest").add("name", this.name)
			.add("cron", this.cron)
			.add("fixedRate", this.fixedRate)
			.add("fixedDelay", this.fixedDelay)
			.add("startAt", this.startAt)
			.add("endAt", this.endAt)
			.add("zone", this.zone)
			.addUnless("misfire", this.misfire, MisfirePolicy.FIRE_ONCE)
			.addUnless("catchUpLimit", this.catchUpLimit, DEFAULT_CATCH_UP_LIMIT)
			.addUnless("overlap", this.overlap, OverlapPolicy.SKIP)
			.addUnless("jitter", this.jitter, Duration.ZERO)
			.add("job", this.job)
			.toString();
	}

}
