package io.pgbroker.internal.admin;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobAction;
import io.pgbroker.JobActionPreview;
import io.pgbroker.JobAdmin;
import io.pgbroker.JobAlert;
import io.pgbroker.JobCounts;
import io.pgbroker.JobDetails;
import io.pgbroker.JobGroup;
import io.pgbroker.JobLimits;
import io.pgbroker.JobNode;
import io.pgbroker.JobQuery;
import io.pgbroker.JobStatistics;
import io.pgbroker.JobTypeLimits;
import io.pgbroker.internal.cluster.Activity;
import io.pgbroker.internal.cluster.WakeUps;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.tenancy.Tenants;

/**
 * Hands each call to the class for its subject. None joins the caller's transaction,
 * whose locks would hold up every claim of the type.
 */
public final class DefaultJobAdmin implements JobAdmin {

	private final JobSearch search;

	private final JobInspector inspector;

	private final JobRepairs repairs;

	private final ClusterState cluster;

	private final Statistics statistics;

	private final GroupList groups;

	private final FlowControl flow;

	public DefaultJobAdmin(Database database, WakeUps wakeUps, Tenants tenants, Activity activity, JobEncoder encoder,
			boolean hasOutbox) {
		Access access = new Access(database, tenants, wakeUps);
		this.search = new JobSearch(access);
		this.inspector = new JobInspector(database, tenants);
		this.repairs = new JobRepairs(access, encoder);
		this.cluster = new ClusterState(access, activity, hasOutbox);
		this.statistics = new Statistics(access);
		this.groups = new GroupList(access);
		this.flow = new FlowControl(access);
	}

	@Override
	public Page search(JobQuery query, int limit) {
		return this.search.search(query, limit);
	}

	@Override
	public JobActionPreview preview(JobAction action, JobQuery query) {
		return this.search.preview(action, query);
	}

	@Override
	public Chunk applyToChunk(JobAction action, JobQuery query) {
		return this.search.applyToChunk(action, query);
	}

	@Override
	public Optional<JobDetails> inspect(long id) {
		return this.inspector.inspect(id);
	}

	@Override
	public boolean retryFrom(long id, int step) {
		return this.repairs.retryFrom(id, step);
	}

	@Override
	public boolean retryWith(long id, String payload) {
		return this.repairs.retryWith(id, payload);
	}

	@Override
	public Optional<EnqueuedJob> runAgain(long id) {
		return this.repairs.runAgain(id);
	}

	@Override
	public JobCounts counts() {
		return this.cluster.counts();
	}

	@Override
	public List<JobAlert> alerts() {
		return this.cluster.alerts();
	}

	@Override
	public List<JobAlert> alerts(JobCounts counts) {
		return this.cluster.alerts(counts);
	}

	@Override
	public List<Sample> activity() {
		return this.cluster.activity();
	}

	@Override
	public List<JobNode> nodes() {
		return this.cluster.nodes();
	}

	@Override
	public Set<String> pausedTypes() {
		return this.cluster.pausedTypes();
	}

	@Override
	public Set<String> pausedQueues() {
		return this.cluster.pausedQueues();
	}

	@Override
	public Set<String> pausedTenants() {
		return this.cluster.pausedTenants();
	}

	@Override
	public JobStatistics typeStatistics(String type, JobStatistics.Period period) {
		return this.statistics.ofType(type, period);
	}

	@Override
	public JobStatistics queueStatistics(String queue, JobStatistics.Period period) {
		return this.statistics.ofQueue(queue, period);
	}

	@Override
	public List<JobGroup> groups(long before) {
		return this.groups.groups(before, GroupList.PAGE_SIZE);
	}

	@Override
	public List<JobGroup> groups(long before, int limit) {
		return this.groups.groups(before, limit);
	}

	@Override
	public void pauseType(String type) {
		this.flow.pauseType(type);
	}

	@Override
	public void resumeType(String type) {
		this.flow.resumeType(type);
	}

	@Override
	public void pauseQueue(String queue) {
		this.flow.pauseQueue(queue);
	}

	@Override
	public void resumeQueue(String queue) {
		this.flow.resumeQueue(queue);
	}

	@Override
	public void pauseTenant(String tenant) {
		this.flow.pauseTenant(tenant);
	}

	@Override
	public void resumeTenant(String tenant) {
		this.flow.resumeTenant(tenant);
	}

	@Override
	public JobTypeLimits limits(String type) {
		return this.flow.limits(type);
	}

	@Override
	public void setLimits(String type, JobLimits limits) {
		this.flow.setLimits(type, limits);
	}

	@Override
	public void resetLimits(String type) {
		this.flow.resetLimits(type);
	}

	@Override
	public List<StuckKey> stuckKeys(String type) {
		return this.flow.stuckKeys(type);
	}

}
