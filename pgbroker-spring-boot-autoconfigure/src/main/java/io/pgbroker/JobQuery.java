package io.pgbroker;

import java.time.Instant;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Which jobs to find or act on. Start from {@link #ALL}. A part that is {@code null} or
 * blank matches every job.
 *
 * @param id the job's id
 * @param type the type's name
 * @param state the state
 * @param tenant the tenant's name
 * @param key the key
 * @param since the earliest time of enqueueing
 * @param until the time before which it was enqueued
 * @param error text in the class or message of its latest error, in any letter case
 * @param cause the full name of that error's class
 * @param before the id below which to go on, from an earlier page
 */
public record JobQuery(@Nullable Long id, @Nullable String type, @Nullable JobState state, @Nullable String tenant,
		@Nullable String key, @Nullable Instant since, @Nullable Instant until, @Nullable String error,
		@Nullable String cause, @Nullable Long before) {

	/**
	 * Every job.
	 */
	public static final JobQuery ALL = new JobQuery(null, null, null, null, null, null, null, null, null, null);

	public JobQuery {
		type = StringUtils.hasText(type) ? type.strip() : null;
		tenant = StringUtils.hasText(tenant) ? tenant.strip() : null;
		key = StringUtils.hasText(key) ? key : null;
		error = StringUtils.hasText(error) ? error.strip() : null;
		cause = StringUtils.hasText(cause) ? cause.strip() : null;
		Assert.isTrue(
				Stream.of(type, tenant, key, error, cause)
					.allMatch((text) -> text == null || (text.length() <= 1_000 && text.indexOf(0) < 0)),
				"The texts of a query must have up to 1,000 characters, and no NUL.");
		Assert.isTrue(
				Stream.of(since, until)
					.allMatch((time) -> time == null || time.toString().matches("(?!0000)\\d{4}-.*")),
				"The times of a query must be in the years 1 to 9999.");
	}

	public JobQuery id(long id) {
		return new JobQuery(id, this.type, this.state, this.tenant, this.key, this.since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery type(@Nullable String type) {
		return new JobQuery(this.id, type, this.state, this.tenant, this.key, this.since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery state(@Nullable JobState state) {
		return new JobQuery(this.id, this.type, state, this.tenant, this.key, this.since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery tenant(@Nullable String tenant) {
		return new JobQuery(this.id, this.type, this.state, tenant, this.key, this.since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery key(@Nullable String key) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, key, this.since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery since(@Nullable Instant since) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, this.key, since, this.until, this.error,
				this.cause, this.before);
	}

	public JobQuery until(@Nullable Instant until) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, this.key, this.since, until, this.error,
				this.cause, this.before);
	}

	public JobQuery error(@Nullable String error) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, this.key, this.since, this.until, error,
				this.cause, this.before);
	}

	public JobQuery cause(@Nullable String cause) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, this.key, this.since, this.until, this.error,
				cause, this.before);
	}

	public JobQuery before(long before) {
		return new JobQuery(this.id, this.type, this.state, this.tenant, this.key, this.since, this.until, this.error,
				this.cause, before);
	}

}
