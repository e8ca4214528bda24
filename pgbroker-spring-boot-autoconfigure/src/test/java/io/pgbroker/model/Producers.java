package io.pgbroker.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.OpenTransaction;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.model.ModelJob.Group;
import io.pgbroker.model.ModelJob.Spec;
import io.pgbroker.model.ModelJob.State;
import io.pgbroker.model.ModelJob.UniqueKey;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The actions that enqueue and cancel jobs, at once or in transactions that stay open.
 */
final class Producers {

	private final Scene scene;

	private final Model model;

	private final List<Open> open = new ArrayList<>();

	Producers(Scene scene) {
		this.scene = scene;
		this.model = scene.model;
	}

	void enqueue() {
		Changes changes = new Changes();
		enqueue(this.scene.anyNode(), anySpec(false), changes);
		end(changes, true);
	}

	void cancelAny() {
		List<ModelJob> jobs = this.model.jobs((job) -> job.isLive() && !this.model.isHeld(job));
		if (!jobs.isEmpty()) {
			cancel(this.scene.pick(jobs));
		}
	}

	void cancel(ModelJob job) {
		Changes changes = new Changes();
		cancel(this.scene.anyNode(), job, changes);
		end(changes, true);
	}

	void begin() {
		if (this.open.size() == 2) {
			return;
		}
		TestNode node = this.scene.anyNode();
		Changes changes = new Changes();
		this.scene.log("begin transaction " + this.model.step);
		OpenTransaction<Changes> transaction = new OpenTransaction<>(node, () -> {
			List<ModelJob> waiting = this.model.jobs((job) -> job.state == State.WAITING && !this.model.isHeld(job));
			if (!waiting.isEmpty() && this.scene.oneIn(3)) {
				cancel(node, this.scene.pick(waiting), changes);
			}
			enqueue(node, anySpec(true), changes);
			enqueue(node, anySpec(true), changes);
			return changes;
		});
		this.open.add(new Open(this.model.step, this.scene.cluster.closeLater(transaction), changes));
	}

	/**
	 * Commit or roll back a transaction, and return whether one was open.
	 */
	boolean endAny() {
		if (this.open.isEmpty()) {
			return false;
		}
		Open ending = this.open.remove(this.scene.random.nextInt(this.open.size()));
		boolean commit = !this.scene.oneIn(3);
		this.scene.log((commit ? "commit" : "roll back") + " transaction " + ending.step());
		if (commit) {
			ending.transaction().commit();
		}
		else {
			ending.transaction().rollBack();
		}
		end(ending.changes(), commit);
		return true;
	}

	private void end(Changes changes, boolean committed) {
		changes.locked.forEach((job) -> job.locked = false);
		changes.keys.forEach(this.model.heldKeys::remove);
		if (committed) {
			changes.cancelled.forEach((job) -> job.state = State.CANCELLED);
			for (ModelJob job : changes.created) {
				job.state = State.WAITING;
				job.committedInStep = this.model.step;
			}
		}
		else {
			this.model.jobs.removeAll(changes.created);
		}
	}

	private void cancel(TestNode node, ModelJob job, Changes changes) {
		this.scene.log("cancel " + job);
		assertThat(Scene.as(node, job.spec.tenant(), () -> node.jobs().cancel(job.id))).as("cancelled").isTrue();
		changes.cancelled.add(job);
		lock(job, changes);
		holdKey(job.spec, changes);
	}

	private void enqueue(TestNode node, Spec spec, Changes changes) {
		List<ModelJob> waitingTwins = this.model.jobs((job) -> job.state == State.WAITING && spec.uniqueKey() != null
				&& spec.uniqueKey().equals(job.spec.uniqueKey()));
		EnqueuedJob enqueued = Scene.as(node, spec.tenant(), () -> node.jobs().enqueue(request(spec)));
		this.scene.log((enqueued.created() ? "enqueue #" : "merge into #") + enqueued.id() + ": " + spec);
		holdKey(spec, changes);
		if (enqueued.created()) {
			// Merges must not keep a due job from starting, so later ones may make a job.
			assertThat(waitingTwins).as("twins that should have taken the request")
				.allMatch((twin) -> twin.wasMergedInto || twin.mayYield);
			ModelJob job = new ModelJob(spec, enqueued.id(), this.model.step);
			this.model.jobs.add(job);
			changes.created.add(job);
		}
		else {
			ModelJob twin = this.model.job(enqueued.id());
			assertThat(waitingTwins).as("twins that may take the request").contains(twin);
			twin.wasMergedInto = true;
			lock(twin, changes);
		}
	}

	private static void lock(ModelJob job, Changes changes) {
		job.locked = true;
		changes.locked.add(job);
	}

	private void holdKey(Spec spec, Changes changes) {
		if (spec.uniqueKey() != null) {
			this.model.heldKeys.add(spec.uniqueKey());
			changes.keys.add(spec.uniqueKey());
		}
	}

	private Spec anySpec(boolean staysOpen) {
		List<ModelJob> unique = this.model
			.jobs((job) -> job.isLive() && job.spec.uniqueKey() != null && !this.model.isHeld(job));
		if (!unique.isEmpty() && this.scene.oneIn(staysOpen ? 2 : 6)) {
			return this.scene.pick(unique).spec;
		}
		String type = this.scene.oneIn(6) ? "ordered" : this.scene.pick(HeldHandlers.TYPES);
		String tenant = this.scene.pick(this.scene.tenants);
		String key = this.scene.pick(List.of("a", "a", "b"));
		int priority = this.scene.pick(List.of(0, 0, 5, 10));
		if (this.scene.oneIn(3)) {
			UniqueKey uniqueKey = new UniqueKey(type, tenant, "u" + this.model.step + "." + this.model.jobs.size());
			return new Spec(type, tenant, key, priority, uniqueKey, null, false, null);
		}
		// A twin takes over only the children that have committed.
		List<ModelJob> parents = this.model.jobs((job) -> job.isLive() && Objects.equals(job.spec.tenant(), tenant)
				&& !job.mayYield && !(staysOpen && job.spec.uniqueKey() != null));
		List<Group> groups = this.model.groups.stream()
			.filter((group) -> !this.model.sealed.contains(group) && Objects.equals(group.tenant(), tenant))
			.toList();
		return new Spec(type, tenant, key, priority, null,
				(!parents.isEmpty() && this.scene.oneIn(3)) ? this.scene.pick(parents) : null, !this.scene.oneIn(3),
				(!groups.isEmpty() && !this.scene.oneIn(3)) ? this.scene.pick(groups) : null);
	}

	private static JobRequest request(Spec spec) {
		JobRequest request = JobRequest.of(spec.type(), Map.of()).key(spec.key()).priority(spec.priority());
		if (spec.uniqueKey() != null) {
			request = request.uniqueKey(spec.uniqueKey().name());
		}
		if (spec.parent() != null) {
			request = spec.needsSuccess() ? request.dependsOn(spec.parent().id) : request.afterEndOf(spec.parent().id);
		}
		return (spec.group() != null) ? request.group(spec.group().id()) : request;
	}

	private record Open(int step, OpenTransaction<Changes> transaction, Changes changes) {
	}

	/**
	 * What one transaction has done.
	 */
	private static final class Changes {

		final List<ModelJob> created = new ArrayList<>();

		final List<ModelJob> cancelled = new ArrayList<>();

		final List<ModelJob> locked = new ArrayList<>();

		final List<UniqueKey> keys = new ArrayList<>();

	}

}
