package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import io.pgbroker.JobCounts;
import io.pgbroker.JobState;
import org.jspecify.annotations.Nullable;

/**
 * The {@link JobCounts} that callers get.
 */
record JobCountsRecord(@Nullable Duration age, List<JobCounts.OfType> types,
		List<JobCounts.Failures> failures) implements JobCounts {

	record OfTypeRecord(String type, Map<JobState, Long> jobs, Duration oldestReady) implements JobCounts.OfType {
	}

	record FailuresRecord(String type, String errorType, long jobs,
			@Nullable String exampleMessage) implements JobCounts.Failures {
	}

}
