package io.pgbroker.admin;

import java.util.List;
import java.util.Set;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobLimits;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.enqueue.Names;
import io.pgbroker.store.FlowStore;
import io.pgbroker.store.Hints;

/**
 * Never joins the caller's transaction, whose locks would hold up every claim of the
 * type.
 */
public final class DefaultJobAdmin implements JobAdmin {

	private final FlowStore store;

	private final WakeUps wakeUps;

	public DefaultJobAdmin(FlowStore store, WakeUps wakeUps) {
		this.store = store;
		this.wakeUps = wakeUps;
	}

	@Override
	public void pauseType(String type) {
		this.store.pause(false, Names.type(type));
	}

	@Override
	public void resumeType(String type) {
		this.store.resume(false, Names.type(type));
		announce();
	}

	@Override
	public void pauseQueue(String queue) {
		this.store.pause(true, Names.queue(queue));
	}

	@Override
	public void resumeQueue(String queue) {
		this.store.resume(true, Names.queue(queue));
		announce();
	}

	@Override
	public Set<String> pausedTypes() {
		return Set.copyOf(this.store.paused(false));
	}

	@Override
	public Set<String> pausedQueues() {
		return Set.copyOf(this.store.paused(true));
	}

	@Override
	public void setLimits(String type, JobLimits limits) {
		this.store.override(Names.type(type), limits);
		announce();
	}

	@Override
	public void resetLimits(String type) {
		this.store.removeOverride(Names.type(type));
		announce();
	}

	@Override
	public List<StuckKey> stuckKeys(String type) {
		return this.store.stuckKeys(Names.type(type));
	}

	private void announce() {
		Hints hints = new Hints();
		hints.add(Hints.Event.POLL);
		this.wakeUps.publish(hints);
	}

}
