package io.pgbroker.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import io.pgbroker.JobState;
import io.pgbroker.fixture.TestNode;
import io.pgbroker.model.Admission.Pause;
import io.pgbroker.model.Admission.Scope;
import io.pgbroker.model.ModelJob.State;
import io.pgbroker.model.Runs.CalledBack;
import io.pgbroker.model.Runs.Event;
import io.pgbroker.model.Runs.Left;
import io.pgbroker.model.Runs.Started;
import org.awaitility.core.ConditionTimeoutException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Compares the nodes with the model. A start that the model forbids fails at once.
 * Anything that it demands has to come about before the next action.
 */
final class Referee {

	private final Scene scene;

	private final Model model;

	private final Admission admission;

	private final Set<Model.Callback> calledBack = new HashSet<>();

	private final Set<ModelJob> seenToEnd = new HashSet<>();

	private List<ModelJob> contenders = List.of();

	private List<String> outstanding = List.of();

	Referee(Scene scene) {
		this.scene = scene;
		this.model = scene.model;
		this.admission = scene.admission;
	}

	/**
	 * Call before one worker becomes free, to have its next job judged by priority and
	 * age. No order is promised among jobs that arrive while a node is claiming.
	 */
	void expectTheBestJobNext() {
		this.contenders = this.model.jobs((job) -> this.admission.isNextInLine(job) && job.spec.parent() == null);
		if (!this.contenders.isEmpty()) {
			this.scene.nodes.forEach(TestNode::awaitClaim);
		}
	}

	void settle() {
		awaitAgreement();
		this.contenders = List.of();
		// A job that may start, and need not, must not do so during the next action.
		int quietRounds = 0;
		while (quietRounds < 2 && !undecided().isEmpty()) {
			List<ModelJob> before = undecided();
			this.scene.nodes.forEach(TestNode::awaitClaim);
			awaitAgreement();
			quietRounds = undecided().equals(before) ? quietRounds + 1 : 0;
		}
	}

	private List<ModelJob> undecided() {
		return this.model.jobs((job) -> hasFreeWorker() && this.admission.obstacle(job).isEmpty());
	}

	private boolean hasFreeWorker() {
		return this.model.jobs((job) -> job.inHandler).size() < this.scene.workers;
	}

	private void awaitAgreement() {
		try {
			await().atMost(Duration.ofSeconds(15)).pollInterval(Duration.ofMillis(5)).until(this::hasSettled);
		}
		catch (ConditionTimeoutException ex) {
			throw new AssertionError("No progress: " + this.outstanding, ex);
		}
	}

	private boolean hasSettled() {
		// The events first, so that the states show whatever led to them.
		List<Event> events = this.scene.runs.takeEvents();
		Map<ModelJob, JobState> states = new HashMap<>();
		for (ModelJob job : this.model.jobs((job) -> job.state != State.UNCOMMITTED && !this.seenToEnd.contains(job))) {
			TestNode node = this.scene.nodes.get(0);
			states.put(job, Scene.as(node, job.spec.tenant(), () -> node.job(job.id).state()));
			if (job.mayYield && job.state == State.WAITING && states.get(job) == JobState.CANCELLED) {
				this.model.yieldToTwin(job);
			}
		}
		this.model.resolve();
		events.forEach(this::judge);
		this.outstanding = new ArrayList<>();
		states.forEach(this::compare);
		findIdleJobs();
		findMissingCallbacks();
		return this.outstanding.isEmpty();
	}

	private void judge(Event event) {
		if (event instanceof Started started) {
			start(this.model.job(started.id()));
		}
		else if (event instanceof Left left) {
			ModelJob job = this.model.job(left.id());
			assertThat(job.state).as("state of %s, whose handler has left", job).isNotEqualTo(State.RUNNING);
			job.inHandler = false;
		}
		else if (event instanceof CalledBack call) {
			this.scene.log("    " + call);
			Model.Callback callback = this.model.callbacks.stream()
				.filter((earned) -> earned.group().id() == call.group() && earned.kind().equals(call.kind()))
				.findFirst()
				.orElseThrow(() -> new AssertionError("Too early: " + call));
			assertThat(this.calledBack.add(callback)).as("%s comes once", call).isTrue();
		}
	}

	private void start(ModelJob job) {
		this.scene.log("    " + job + " starts");
		this.admission.obstacle(job).ifPresent((obstacle) -> {
			throw new AssertionError(job + " started, although " + obstacle);
		});
		assertThat(this.contenders).as("jobs that should have started before %s", job)
			.filteredOn((other) -> this.admission.isNextInLine(other) && other.outranks(job)
					&& !standsInForALockedJob(job) && !takesTurns(job) && !takesTurns(other))
			.isEmpty();
		job.state = State.RUNNING;
		job.inHandler = true;
		job.hasStarted = true;
		job.mayYield = false;
		this.admission.started(job);
	}

	private boolean standsInForALockedJob(ModelJob job) {
		return !this.model
			.jobs((other) -> other.locked && other.spec.type().equals(job.spec.type())
					&& other.spec.priority() >= job.spec.priority())
			.isEmpty();
	}

	private boolean takesTurns(ModelJob job) {
		return this.scene.tenants.size() > 1 && this.admission.hasSharedLimit(job);
	}

	private void compare(ModelJob job, JobState actual) {
		boolean agrees = (job.state == State.WAITING) ? isWaiting(job, actual) : job.state.name().equals(actual.name());
		if (!agrees) {
			this.outstanding.add(job + " is " + actual + " and should be " + job.state);
		}
		else if (job.inHandler && job.state != State.RUNNING) {
			this.outstanding.add("the handler of " + job + " should leave");
		}
		else if (!job.isLive()) {
			this.seenToEnd.add(job);
		}
	}

	/**
	 * Every backoff ends in a moment, unless an open transaction is in the way.
	 */
	private boolean isWaiting(ModelJob job, JobState actual) {
		return switch (actual) {
			case READY, BLOCKED -> true;
			case SCHEDULED -> this.model.isHeld(job);
			case RUNNING -> job.mayYield && this.model.isHeld(job);
			default -> false;
		};
	}

	private void findIdleJobs() {
		if (hasFreeWorker()) {
			this.model.jobs(this.admission::mustStart).forEach((job) -> this.outstanding.add(job + " should start"));
		}
	}

	private void findMissingCallbacks() {
		for (Model.Callback callback : this.model.callbacks) {
			if (!this.calledBack.contains(callback)
					&& !this.admission.pauses.contains(new Pause(Scope.TENANT, callback.group().tenant()))) {
				this.outstanding.add(callback + " should run");
			}
		}
	}

}
