package io.pgbroker.internal.admin;

import java.time.Instant;
import java.util.List;

import io.pgbroker.Job;
import io.pgbroker.JobDetails;
import io.pgbroker.JobDetails.Dependency;
import io.pgbroker.JobDetails.Progress;
import io.pgbroker.JobDetails.WaitReason;
import io.pgbroker.JobPayload;
import io.pgbroker.JobStep;
import org.jspecify.annotations.Nullable;

/**
 * The {@link JobDetails} that callers get.
 */
record JobDetailsRecord(Job job, @Nullable JobPayload result, @Nullable WaitReason waitReason,
		@Nullable Progress progress, @Nullable String node, List<Dependency> dependencies, List<JobStep> steps,
		List<Signal> signals) implements JobDetails {

	record WaitReasonRecord(JobDetails.WaitReason.Kind kind, String description) implements JobDetails.WaitReason {
	}

	record SignalRecord(String name, Instant sentAt, @Nullable Instant readAt) implements JobDetails.Signal {
	}

}
