package io.pgbroker.admin;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobLimits;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.enqueue.Names;
import io.pgbroker.enqueue.Tenants;
import io.pgbroker.store.Database;
import io.pgbroker.store.FlowStore;
import io.pgbroker.store.FlowStore.Paused;
import io.pgbroker.store.Hints;

import org.springframework.util.Assert;

/**
 * Never joins the caller's transaction, whose locks would hold up every claim of the
 * type.
 */
public final class DefaultJobAdmin implements JobAdmin {

	private final Database database;

	private final WakeUps wakeUps;

	private final Tenants tenants;

	public DefaultJobAdmin(Database database, WakeUps wakeUps, Tenants tenants) {
		this.database = database;
		this.wakeUps = wakeUps;
		this.tenants = tenants;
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
		return new FlowStore(this.tenants.scoped(this.database, this.tenants.scope())).stuckKeys(Names.type(type));
	}

	private void change(Consumer<FlowStore> change) {
		Assert.state(this.tenants.scope() == null,
				"Pauses and limits affect every tenant. Use JobTenants.callAsOperator.");
		change.accept(new FlowStore(this.database));
		this.wakeUps.publish(Hints.of(Hints.Event.POLL));
	}

}
