package io.pgbroker.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import io.pgbroker.model.ModelJob.Group;
import io.pgbroker.model.ModelJob.State;
import io.pgbroker.model.ModelJob.UniqueKey;

/**
 * The jobs and groups that there should be, and what the manual says follows from each
 * change to them.
 */
final class Model {

	final List<ModelJob> jobs = new ArrayList<>();

	final List<Group> groups = new ArrayList<>();

	final Set<Group> sealed = new HashSet<>();

	/**
	 * The callbacks that groups have earned so far.
	 */
	final Set<Callback> callbacks = new HashSet<>();

	/**
	 * The unique keys that open transactions have.
	 */
	final Set<UniqueKey> heldKeys = new HashSet<>();

	int step;

	List<ModelJob> jobs(Predicate<ModelJob> filter) {
		return this.jobs.stream().filter(filter).toList();
	}

	ModelJob job(long id) {
		return jobs((job) -> job.id == id).stream()
			.findFirst()
			.orElseThrow(() -> new AssertionError("#" + id + " should not exist"));
	}

	List<ModelJob> members(Group group) {
		return jobs((job) -> group.equals(job.spec.group()));
	}

	List<ModelJob> twins(ModelJob job) {
		return jobs((other) -> other != job && job.spec.uniqueKey() != null
				&& job.spec.uniqueKey().equals(other.spec.uniqueKey()));
	}

	/**
	 * Whether a call that changes the job would wait for an open transaction.
	 */
	boolean isHeld(ModelJob job) {
		return job.state == State.UNCOMMITTED || job.locked || this.heldKeys.contains(job.spec.uniqueKey());
	}

	void threw(ModelJob job) {
		if (++job.failures == HeldHandlers.MAX_ATTEMPTS) {
			job.state = State.FAILED;
		}
		else {
			goBackToWait(job);
		}
	}

	void retry(ModelJob job) {
		job.failures = 0;
		goBackToWait(job);
	}

	private void goBackToWait(ModelJob job) {
		job.state = State.WAITING;
		job.mayYield = isHeld(job);
		if (!job.mayYield) {
			yieldToTwin(job);
		}
	}

	/**
	 * Cancel a job in favour of its twin, if it has one that wins.
	 */
	void yieldToTwin(ModelJob job) {
		Optional<ModelJob> winner = twins(job).stream()
			.filter((twin) -> twin.state == State.WAITING
					|| (twin.id > job.id && (twin.state == State.RUNNING || twin.state == State.SUCCEEDED)))
			.findFirst();
		winner.ifPresent((twin) -> {
			job.state = State.CANCELLED;
			jobs((child) -> child.awaited == job).forEach((child) -> child.awaited = twin);
		});
	}

	/**
	 * Release or cancel the children of ended jobs, and complete groups.
	 */
	void resolve() {
		boolean changed = true;
		while (changed) {
			changed = false;
			for (ModelJob child : jobs((job) -> job.state == State.WAITING && job.awaited != null && !job.locked)) {
				changed |= resolve(child);
			}
		}
		for (Group group : this.sealed) {
			if (members(group).stream().noneMatch(ModelJob::isUnfinished)) {
				this.callbacks.add(new Callback(group, "completion"));
			}
			if (members(group).stream().allMatch((member) -> member.state == State.SUCCEEDED)) {
				this.callbacks.add(new Callback(group, "success"));
			}
		}
	}

	private static boolean resolve(ModelJob child) {
		State parent = child.awaited.state;
		if (child.awaited.isUnfinished() || (parent == State.FAILED && child.spec.needsSuccess())) {
			return false;
		}
		if (parent == State.CANCELLED && child.spec.needsSuccess()) {
			child.state = State.CANCELLED;
		}
		child.awaited = null;
		return true;
	}

	record Callback(Group group, String kind) {
	}

}
