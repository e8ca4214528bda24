package io.pgbroker;

import java.time.Duration;

import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Limits on one job type across the cluster. Start from {@link #NONE}, and name each
 * limit: {@code JobLimits.NONE.maxConcurrency(5).rateLimit(100, Duration.ofMinutes(1))}.
 * Such code stays as it is when a later release adds a kind of limit.
 *
 * @param maxConcurrency how many jobs may run at once, or 0 for any number
 * @param maxConcurrencyPerKey the same for each key
 * @param rateLimit how many jobs may start in a period
 * @param rateLimitPerKey the same for each key
 */
public record JobLimits(int maxConcurrency, int maxConcurrencyPerKey, @Nullable Rate rateLimit,
		@Nullable Rate rateLimitPerKey) {

	/**
	 * No limit at all.
	 */
	public static final JobLimits NONE = new JobLimits(0, 0, null, null);

	public JobLimits {
		Assert.isTrue(maxConcurrency >= 0 && maxConcurrencyPerKey >= 0,
				"maxConcurrency and maxConcurrencyPerKey must not be negative.");
	}

	public JobLimits maxConcurrency(int jobs) {
		return new JobLimits(jobs, this.maxConcurrencyPerKey, this.rateLimit, this.rateLimitPerKey);
	}

	public JobLimits maxConcurrencyPerKey(int jobs) {
		return new JobLimits(this.maxConcurrency, jobs, this.rateLimit, this.rateLimitPerKey);
	}

	public JobLimits rateLimit(int permits, Duration period) {
		return new JobLimits(this.maxConcurrency, this.maxConcurrencyPerKey, new Rate(permits, period),
				this.rateLimitPerKey);
	}

	public JobLimits rateLimitPerKey(int permits, Duration period) {
		return new JobLimits(this.maxConcurrency, this.maxConcurrencyPerKey, this.rateLimit, new Rate(permits, period));
	}

	/**
	 * No more than this many starts in any stretch of time that is this long.
	 *
	 * @param permits at least 1
	 * @param period from 10 ms to 366 days
	 */
	public record Rate(int permits, Duration period) {

		public Rate {
			Assert.isTrue(permits >= 1, "A rate needs at least 1 permit.");
			Assert.isTrue(period.compareTo(Duration.ofMillis(10)) >= 0 && period.compareTo(Duration.ofDays(366)) <= 0,
					"A rate's period must be from 10 ms to 366 days.");
		}

	}

}
