package io.pgbroker.internal.dashboard;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

import io.pgbroker.Job;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobAttempt;
import io.pgbroker.JobDetails;
import io.pgbroker.JobDetails.WaitReason;
import io.pgbroker.JobGroups;
import io.pgbroker.JobHandler;
import io.pgbroker.JobPayload;
import io.pgbroker.JobState;
import io.pgbroker.JobTimelineEntry;
import io.pgbroker.internal.admin.JobInspector;
import io.pgbroker.internal.admin.Parameters;
import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpStatus;

/**
 * One job. What would make its page heavy has pages of its own, which do not refresh.
 */
final class JobPage implements Page {

	private final JobAdmin admin;

	private final JobInspector inspector;

	JobPage(JobAdmin admin, JobInspector inspector) {
		this.admin = admin;
		this.inspector = inspector;
	}

	@Override
	public Map<String, Function<Parameters, View>> routes() {
		return Map.of("/jobs/{id}",
				ofJob((id, parameters) -> this.inspector.inspectLatest(id, TimelineRows.LATEST_ENTRIES)
					.map(JobPage::summary)),
				"/jobs/{id}/data", ofJob((id, parameters) -> this.admin.inspect(id).map(JobPage::data)),
				"/jobs/{id}/timeline",
				ofJob((id, parameters) -> this.admin.inspect(id).map((details) -> timeline(details, parameters))));
	}

	private static Function<Parameters, View> ofJob(BiFunction<Long, Parameters, Optional<View>> page) {
		return (parameters) -> {
			long id = Parameters.number("id", parameters.required("id"));
			return page.apply(id, parameters)
				.orElseGet(() -> View.problem(HttpStatus.NOT_FOUND,
						"There is no job " + id + ". It may have been deleted, or its retention has passed."));
		};
	}

	private static View view(Job job, String template, String title) {
		return View.of("Jobs", template, title + " " + job.id())
			.with("job", job)
			.with("isFailed", job.state() == JobState.FAILED);
	}

	private static View summary(JobInspector.Latest latest) {
		JobDetails details = latest.details();
		Job job = details.job();
		WaitReason reason = details.waitReason();
		JobPayload result = details.result();
		List<JobAttempt> attempts = details.timeline()
			.stream()
			.map(JobTimelineEntry::attempt)
			.filter(Objects::nonNull)
			.toList();
		return view(job, "job", "Job").with("details", details)
			.with("hasEnded", job.state() == JobState.SUCCEEDED || job.state() == JobState.CANCELLED)
			.with("canMove",
					reason != null && reason.kind() != WaitReason.Kind.SIGNAL && reason.kind() != WaitReason.Kind.CHILD)
			.with("remedies", (reason != null) ? new Remedies(reason) : null)
			.with("attemptCount", attempts.stream().mapToInt(JobAttempt::number).reduce(job.attempt(), Math::max))
			.with("lastError",
					(job.state() == JobState.SUCCEEDED || job.errors().isEmpty()) ? null
							: new TimelineRows.Failure(job.errors().get(job.errors().size() - 1)))
			.with("followsGroup", idIn(job, JobGroups.GROUP_HEADER))
			.with("followsFailure", idIn(job, JobHandler.FAILED_JOB_HEADER))
			.with("timeline", TimelineRows.latest(details, latest.unread()))
			.with("payloadText", ShownText.start(job.payload()))
			.with("resultText", (result != null) ? ShownText.start(result) : null)
			.with("headerRows",
					job.headers()
						.entrySet()
						.stream()
						.map((header) -> Map.of("name", header.getKey(), "value", header.getValue()))
						.toList())
			.with("graph", details.dependencies().isEmpty() ? null : Graph.of(job.id(), details.dependencies()));
	}

	/**
	 * A caller can put anything into a header.
	 */
	private static @Nullable String idIn(Job job, String header) {
		String value = job.headers().get(header);
		return (value != null && value.matches("\\d{1,18}")) ? value : null;
	}

	private static View data(JobDetails details) {
		JobPayload result = details.result();
		return view(details.job(), "job-data", "Data of job").still()
			.with("payloadText", ShownText.whole(details.job().payload()))
			.with("resultText", (result != null) ? ShownText.whole(result) : null);
	}

	private static View timeline(JobDetails details, Parameters parameters) {
		return view(details.job(), "job-history", "Timeline of job").still()
			.with("timeline", TimelineRows.from(details, parameters.number("from").orElse(0L)));
	}

}
