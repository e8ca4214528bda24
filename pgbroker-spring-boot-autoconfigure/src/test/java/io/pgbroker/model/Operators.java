package io.pgbroker.model;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

import io.pgbroker.JobAdmin;
import io.pgbroker.JobGroups;
import io.pgbroker.JobLimits;
import io.pgbroker.JobRequest;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.model.Admission.Pause;
import io.pgbroker.model.Admission.Scope;
import io.pgbroker.model.ModelJob.Group;
import io.pgbroker.model.ModelJob.State;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The actions on limits, pauses, groups and failed jobs.
 */
final class Operators {

	private final Scene scene;

	private final Model model;

	private final Admission admission;

	Operators(Scene scene) {
		this.scene = scene;
		this.model = scene.model;
		this.admission = scene.admission;
	}

	void changeLimits() {
		String type = this.scene.oneIn(3) ? "rated" : this.scene.pick(HeldHandlers.TYPES);
		if (this.scene.oneIn(5)) {
			this.scene.log("reset the limits of " + type);
			admin().resetLimits(type);
			this.admission.setLimits(type, HeldHandlers.DECLARED.get(type));
			return;
		}
		int few = 1 + this.scene.random.nextInt(2);
		int permits = this.admission.starts(type) + few;
		JobLimits none = JobLimits.NONE;
		setLimits(type,
				this.scene.pick(List.of(none, none.maxConcurrency(few), none.maxConcurrencyPerKey(few),
						none.maxConcurrency(few + 1).maxConcurrencyPerKey(1), none.rateLimit(permits, HeldHandlers.DAY),
						none.rateLimitPerKey(few + 1, HeldHandlers.DAY), none.rateLimit(100, Duration.ofSeconds(1)))));
	}

	void setLimits(String type, JobLimits limits) {
		this.scene.log("limit " + type + " to " + limits);
		admin().setLimits(type, limits);
		this.admission.setLimits(type, limits);
	}

	void pause() {
		String tenant = this.scene.pick(this.scene.tenants);
		Pause pause = this.scene.oneIn(4) ? new Pause(Scope.QUEUE, "default") : (tenant != null && this.scene.oneIn(2))
				? new Pause(Scope.TENANT, tenant) : new Pause(Scope.TYPE, this.scene.pick(HeldHandlers.TYPES));
		this.scene.log(pause.toString());
		Consumer<String> call = switch (pause.scope()) {
			case TYPE -> admin()::pauseType;
			case TENANT -> admin()::pauseTenant;
			case QUEUE -> admin()::pauseQueue;
		};
		call.accept(pause.name());
		this.admission.pauses.add(pause);
	}

	/**
	 * End a pause, and return whether there was one.
	 */
	boolean resumeAny() {
		if (this.admission.pauses.isEmpty()) {
			return false;
		}
		Pause pause = this.scene
			.pick(this.admission.pauses.stream().sorted(Comparator.comparing(Pause::name)).toList());
		this.scene.log("end " + pause);
		Consumer<String> call = switch (pause.scope()) {
			case TYPE -> admin()::resumeType;
			case TENANT -> admin()::resumeTenant;
			case QUEUE -> admin()::resumeQueue;
		};
		call.accept(pause.name());
		this.admission.pauses.remove(pause);
		return true;
	}

	void openGroup() {
		TestNode node = this.scene.anyNode();
		String tenant = this.scene.pick(this.scene.tenants);
		long id = Scene.as(node, tenant, () -> node.bean(JobGroups.class)
			.open("group", JobRequest.of("callback", "success"), JobRequest.of("callback", "completion")));
		this.scene.log("open group " + id + " of tenant " + tenant);
		this.model.groups.add(new Group(id, tenant));
	}

	void sealOrCancelGroup() {
		List<Group> groups = this.model.groups.stream()
			.filter((group) -> this.model.members(group).stream().anyMatch(ModelJob::isLive)
					&& this.model.members(group).stream().noneMatch(this.model::isHeld))
			.toList();
		if (!groups.isEmpty()) {
			close(this.scene.pick(groups), this.scene.oneIn(3));
		}
	}

	void close(Group group, boolean cancel) {
		this.scene.log((cancel ? "cancel" : "seal") + " group " + group.id());
		TestNode node = this.scene.anyNode();
		JobGroups groups = node.bean(JobGroups.class);
		assertThat(Scene.as(node, group.tenant(), () -> cancel ? groups.cancel(group.id()) : groups.seal(group.id())))
			.isTrue();
		this.model.sealed.add(group);
		if (cancel) {
			this.model.members(group).stream().filter(ModelJob::isLive).forEach((job) -> job.state = State.CANCELLED);
		}
	}

	void retry() {
		List<ModelJob> failed = this.model
			.jobs((job) -> job.state == State.FAILED && !this.model.isHeld(job) && retryHasOneOutcome(job));
		if (!failed.isEmpty()) {
			ModelJob job = this.scene.pick(failed);
			TestNode node = this.scene.anyNode();
			this.scene.log("retry " + job);
			assertThat(Scene.as(node, job.spec.tenant(), () -> node.jobs().retry(job.id))).as("retried").isTrue();
			this.model.retry(job);
		}
	}

	/**
	 * A retry can overtake what its failure set off, unless that has been seen to happen.
	 */
	private boolean retryHasOneOutcome(ModelJob job) {
		List<ModelJob> twins = this.model.twins(job);
		boolean childUnseen = !this.model
			.jobs((child) -> child.spec.parent() != null && !child.spec.needsSuccess() && !child.hasStarted
					&& child.state != State.CANCELLED
					&& (child.spec.parent() == job || twins.contains(child.spec.parent())))
			.isEmpty();
		boolean callbackUnseen = this.admission.pauses.contains(new Pause(Scope.TENANT, job.spec.tenant()));
		return !childUnseen && !callbackUnseen && twins.size() <= 1
				&& twins.stream().noneMatch((twin) -> twin.state == State.SUCCEEDED);
	}

	private JobAdmin admin() {
		return this.scene.anyNode().bean(JobAdmin.class);
	}

}
