package io.pgbroker.internal.admin;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.pgbroker.Job;
import io.pgbroker.JobAttempt;
import io.pgbroker.JobDetails;
import io.pgbroker.JobDetails.Dependency;
import io.pgbroker.JobDetails.Signal;
import io.pgbroker.JobDetails.WaitReason;
import io.pgbroker.JobPayload;
import io.pgbroker.JobState;
import io.pgbroker.JobStep;
import io.pgbroker.JobSummary;
import io.pgbroker.internal.admin.InspectionStore.Edge;
import io.pgbroker.internal.admin.InspectionStore.Origin;
import io.pgbroker.internal.admin.InspectionStore.Parts;
import io.pgbroker.internal.admin.InspectionStore.Wait;
import io.pgbroker.internal.admin.JobDetailsRecord.WaitReasonRecord;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.JobStore;
import io.pgbroker.internal.job.StepRecord;
import io.pgbroker.internal.tenancy.Tenants;

/**
 * Gathers all that is known of one job.
 */
public final class JobInspector {

	private static final int MAX_SIGNALS = 1_000;

	private static final int MAX_STEP_BYTES = 1 << 20;

	private final Database database;

	private final Tenants tenants;

	/**
	 * Once the caller may see the job, the worker looks further: pauses and limits are
	 * not a tenant's.
	 */
	private final InspectionStore store;

	public JobInspector(Database database, Tenants tenants) {
		this.database = database;
		this.tenants = tenants;
		this.store = new InspectionStore(database);
	}

	Optional<JobDetails> inspect(long id) {
		Sql scoped = scoped();
		JobStore jobs = new JobStore(scoped);
		return jobs.find(id)
			.map((job) -> details(job, scoped, jobs.steps(id, MAX_STEP_BYTES), this.store.signals(id, MAX_SIGNALS)));
	}

	/**
	 * Look a job up with only its latest steps and signals, up to the limit of each.
	 */
	public Optional<Latest> inspectLatest(long id, int limit) {
		Sql scoped = scoped();
		return new JobStore(scoped).find(id).map((job) -> {
			List<StepRecord> steps = this.store.latestSteps(id, limit, MAX_STEP_BYTES);
			List<Signal> signals = this.store.signals(id, limit);
			int read = steps.size() + signals.size();
			int all = (read < limit) ? read : this.store.countStepsAndSignals(id, MAX_SIGNALS);
			return new Latest(details(job, scoped, steps, signals), Math.max(0, all - read));
		});
	}

	private Sql scoped() {
		return this.tenants.scoped(this.database, this.tenants.scope());
	}

	private JobDetails details(Job job, Sql scoped, List<StepRecord> storedSteps, List<Signal> signals) {
		long id = job.id();
		JobStore jobs = new JobStore(scoped);
		List<JobAttempt> attempts = Timeline.attempts(job, this.store.attempts(id), scoped.scope() == null);
		List<JobStep> steps = storedSteps.stream().map(StepRecord::shown).toList();
		Origin origin = this.store.origin(id, scoped.scope());
		return new JobDetailsRecord(job, jobs.result(id).map(JobPayload::new).orElse(null),
				this.store.waitReason(id, scoped.scope()).map((wait) -> reason(wait, scoped)).orElse(null),
				jobs.progress(id).orElse(null),
				attempts.stream()
					.filter((it) -> it.state() == JobState.RUNNING)
					.findFirst()
					.map(JobAttempt::node)
					.orElse(null),
				dependencies(this.store.relatives(id), scoped), steps, signals,
				Timeline.of(job, attempts, steps, signals), origin.group(), origin.schedule(), origin.workflow());
	}

	private static WaitReason reason(Wait wait, Sql scoped) {
		Parts parts = wait.parts();
		return new WaitReasonRecord(wait.kind(), wait.description(),
				(parts.jobs() != null) ? new SearchStore(scoped).summaries(parts.jobs()) : List.of(),
				Objects.requireNonNullElse(parts.signals(), List.of()), parts.type(), parts.queue(), parts.tenant(),
				parts.limit());
	}

	private static List<Dependency> dependencies(List<Edge> edges, Sql scoped) {
		Map<Long, JobSummary> jobs = new SearchStore(scoped)
			.summaries(edges.stream().flatMap((edge) -> Stream.of(edge.parent(), edge.child())).distinct().toList())
			.stream()
			.collect(Collectors.toMap(JobSummary::id, (job) -> job));
		List<Dependency> dependencies = new ArrayList<>();
		for (Edge edge : edges) {
			JobSummary parent = jobs.get(edge.parent());
			JobSummary child = jobs.get(edge.child());
			if (parent != null && child != null) {
				dependencies.add(new Dependency(parent, child, edge.depth()));
			}
		}
		return dependencies;
	}

	/**
	 * A job with the end of its timeline.
	 *
	 * @param unread how many earlier steps and signals it has
	 */
	public record Latest(JobDetails details, int unread) {
	}

}
