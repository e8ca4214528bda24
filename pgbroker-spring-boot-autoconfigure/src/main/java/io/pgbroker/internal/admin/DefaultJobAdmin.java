package io.pgbroker.internal.admin;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.pgbroker.JobAction;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobCounts;
import io.pgbroker.JobDetails;
import io.pgbroker.JobDetails.Dependency;
import io.pgbroker.JobGroup;
import io.pgbroker.JobLimits;
import io.pgbroker.JobNode;
import io.pgbroker.JobPayload;
import io.pgbroker.JobQuery;
import io.pgbroker.JobState;
import io.pgbroker.JobSummary;
import io.pgbroker.internal.admin.FlowStore.Paused;
import io.pgbroker.internal.admin.InspectionStore.Edge;
import io.pgbroker.internal.cluster.Activity;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.JobStore;
import io.pgbroker.internal.job.StepRecord;
import io.pgbroker.internal.maintenance.HealthStore;
import io.pgbroker.internal.support.Names;
import io.pgbroker.internal.tenancy.Tenants;
import io.pgbroker.internal.workflow.GroupStore;

import org.springframework.util.Assert;

/**
 * Never joins the caller's transaction, whose locks would hold up every claim of the
 * type.
 */
public final class DefaultJobAdmin implements JobAdmin {

	private static final int MAX_PAGE = 1_000;

	private static final int CHUNK = 500;

	private static final int MAX_STEP_BYTES = 1 << 20;

	private static final int GROUPS_PER_PAGE = 25;

	private static final Duration STALE = Duration.ofSeconds(10);

	private final Database database;

	private final WakeUps wakeUps;

	private final Tenants tenants;

	private final Activity activity;

	public DefaultJobAdmin(Database database, WakeUps wakeUps, Tenants tenants, Activity activity) {
		this.database = database;
		this.wakeUps = wakeUps;
		this.tenants = tenants;
		this.activity = activity;
	}

	@Override
	public Page search(JobQuery query, int limit) {
		Assert.isTrue(limit >= 1 && limit <= MAX_PAGE,
				() -> "limit is " + limit + ", and must be from 1 to " + MAX_PAGE + ".");
		SearchStore store = new SearchStore(scoped());
		List<Long> ids = store.search(query, limit + 1);
		return (ids.size() > limit) ? new Page(store.summaries(ids.subList(0, limit)), query.before(ids.get(limit - 1)))
				: new Page(store.summaries(ids), null);
	}

	@Override
	public Optional<JobDetails> inspect(long id) {
		Sql scoped = scoped();
		// Once the caller may see the job, the worker looks further: pauses and limits
		// are not a tenant's.
		InspectionStore store = new InspectionStore(this.database);
		return new JobStore(scoped).find(id)
			.map((job) -> new JobDetailsRecord(job, new JobStore(scoped).result(id).map(JobPayload::new).orElse(null),
					store.waitReason(id).orElse(null), new JobStore(scoped).progress(id).orElse(null),
					(job.state() == JobState.RUNNING && scoped.scope() == null) ? store.node(id).orElse(null) : null,
					dependencies(store.relatives(id), scoped),
					new JobStore(scoped).steps(id, MAX_STEP_BYTES).stream().map(StepRecord::shown).toList(),
					store.signals(id, MAX_PAGE)));
	}

	@Override
	public boolean retryFrom(long id, int step) {
		boolean retried = new JobStore(scoped()).retryFrom(id, step);
		if (retried) {
			this.wakeUps.publish(Hints.of(Hints.Event.POLL));
		}
		return retried;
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

	@Override
	public Chunk applyToChunk(JobAction action, JobQuery query) {
		if (!query.blankParts().isEmpty()) {
			throw CommandFilters.blank(query.blankParts().iterator().next());
		}
		SearchStore store = new SearchStore(scoped());
		List<Long> ids = store.candidates(action, query, CHUNK);
		JobState state = (action.kind() == JobAction.Kind.RUN_NOW) ? JobState.SCHEDULED : query.state();
		long changed = ids.isEmpty() ? 0 : store.apply(action, ids, state);
		if (changed > 0) {
			Hints hints = Hints.of(Hints.Event.POLL);
			if (action.kind() == JobAction.Kind.CANCEL || action.kind() == JobAction.Kind.DELETE) {
				hints.add(Hints.Event.RUNNING_JOB_CANCELLED);
			}
			this.wakeUps.publish(hints);
		}
		return new Chunk(changed, (ids.size() == CHUNK) ? query.before(ids.get(CHUNK - 1)) : null);
	}

	@Override
	public JobCounts counts() {
		JobCounts counts = new CensusStore(this.database).counts(this.tenants.scope());
		if (counts.age() == null || counts.age().compareTo(STALE) > 0) {
			this.activity.countSoon();
		}
		return counts;
	}

	@Override
	public List<Sample> activity() {
		return new CensusStore(this.database).activity(this.tenants.scope());
	}

	@Override
	public List<JobNode> nodes() {
		return (this.tenants.current() == null) ? new HealthStore(this.database).nodes() : List.of();
	}

	@Override
	public List<JobGroup> groups(long before) {
		Sql scoped = scoped();
		return new SearchStore(scoped).groups(before, GROUPS_PER_PAGE)
			.stream()
			.flatMap((id) -> new GroupStore(scoped).find(id).stream())
			.toList();
	}

	@Override
	public void pauseType(String type) {
		change((store) -> store.pause(Paused.TYPE, Names.type(type)));
	}

	@Override
	public void resumeType(String type) {
		change((store) -> store.resume(Paused.TYPE, Names.type(type)));
	}

	@Override
	public void pauseQueue(String queue) {
		change((store) -> store.pause(Paused.QUEUE, Names.queue(queue)));
	}

	@Override
	public void resumeQueue(String queue) {
		change((store) -> store.resume(Paused.QUEUE, Names.queue(queue)));
	}

	@Override
	public void pauseTenant(String tenant) {
		change((store) -> store.pause(Paused.TENANT, Names.tenant(tenant)));
	}

	@Override
	public void resumeTenant(String tenant) {
		change((store) -> store.resume(Paused.TENANT, Names.tenant(tenant)));
	}

	@Override
	public Set<String> pausedTypes() {
		return new FlowStore(this.database).paused(Paused.TYPE);
	}

	@Override
	public Set<String> pausedQueues() {
		return new FlowStore(this.database).paused(Paused.QUEUE);
	}

	@Override
	public Set<String> pausedTenants() {
		String scope = this.tenants.scope();
		return new FlowStore(this.database).paused(Paused.TENANT)
			.stream()
			.filter((tenant) -> scope == null || scope.equals(tenant))
			.collect(Collectors.toUnmodifiableSet());
	}

	@Override
	public void setLimits(String type, JobLimits limits) {
		change((store) -> store.override(Names.type(type), limits));
	}

	@Override
	public void resetLimits(String type) {
		change((store) -> store.removeOverride(Names.type(type)));
	}

	@Override
	public List<StuckKey> stuckKeys(String type) {
		return new FlowStore(scoped()).stuckKeys(Names.type(type));
	}

	private Sql scoped() {
		return this.tenants.scoped(this.database, this.tenants.scope());
	}

	private void change(Consumer<FlowStore> change) {
		Assert.state(this.tenants.scope() == null,
				"Pauses and limits affect every tenant. Use JobTenants.callAsOperator.");
		change.accept(new FlowStore(this.database));
		this.wakeUps.publish(Hints.of(Hints.Event.POLL));
	}

}
