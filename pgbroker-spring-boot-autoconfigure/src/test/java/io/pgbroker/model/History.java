package io.pgbroker.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

import io.pgbroker.JobLimits;
import io.pgbroker.model.ModelJob.State;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Plays random actions, and lets the nodes settle after each.
 */
final class History {

	private final Scene scene;

	private final Model model;

	private final Referee referee;

	private final Producers producers;

	private final Operators operators;

	private final List<Runnable> actions = new ArrayList<>();

	History(Scene scene) {
		this.scene = scene;
		this.model = scene.model;
		this.referee = new Referee(scene);
		this.producers = new Producers(scene);
		this.operators = new Operators(scene);
		weigh(22, this.producers::enqueue);
		weigh(26, this::finishAny);
		weigh(7, this.producers::begin);
		weigh(5, this.producers::endAny);
		weigh(4, this.producers::cancelAny);
		weigh(4, this.operators::retry);
		weigh(6, this.operators::changeLimits);
		weigh(3, this.operators::pause);
		weigh(7, this.operators::resumeAny);
		weigh(2, this.operators::openGroup);
		weigh(3, this.operators::sealOrCancelGroup);
	}

	private void weigh(int weight, Runnable action) {
		this.actions.addAll(Collections.nCopies(weight, action));
	}

	void play(int steps) {
		step(this.operators::openGroup);
		for (int i = 0; i < steps; i++) {
			step(this.scene.pick(this.actions));
		}
	}

	/**
	 * Take every obstacle away, after which every job has to end.
	 */
	void drain() {
		while (this.producers.endAny() || this.operators.resumeAny()) {
			settle();
		}
		HeldHandlers.TYPES.forEach((type) -> step(() -> this.operators.setLimits(type, JobLimits.NONE)));
		this.model.groups.stream()
			.filter((group) -> !this.model.sealed.contains(group))
			.forEach((group) -> step(() -> this.operators.close(group, false)));
		while (!running().isEmpty() || !failed().isEmpty()) {
			step(failed().isEmpty() ? () -> running().forEach(this::succeed)
					: () -> this.producers.cancel(failed().get(0)));
		}
		assertThat(this.model.jobs(ModelJob::isLive)).as("jobs that never ended").isEmpty();
	}

	private void step(Runnable action) {
		action.run();
		settle();
	}

	private void settle() {
		this.referee.settle();
		this.model.step++;
	}

	private void finishAny() {
		if (running().isEmpty()) {
			return;
		}
		// What an open transaction could hold up is the rarest case, so it goes first.
		List<ModelJob> held = running().stream().filter(this.model::isHeld).toList();
		ModelJob job = this.scene.pick(held.isEmpty() ? running() : held);
		this.referee.expectTheBestJobNext();
		// The manual does not say which of several twins wins.
		if (this.model.twins(job).size() <= 1 && this.scene.oneIn((job.failures > 0 || !held.isEmpty()) ? 2 : 3)) {
			this.scene.log(job + " throws");
			this.scene.runs.letThrow(job.id);
			this.model.threw(job);
		}
		else {
			succeed(job);
		}
	}

	private void succeed(ModelJob job) {
		this.scene.log(job + " returns");
		this.scene.runs.letReturn(job.id);
		job.state = State.SUCCEEDED;
	}

	private List<ModelJob> running() {
		return this.model.jobs((job) -> job.state == State.RUNNING);
	}

	private List<ModelJob> failed() {
		return this.model.jobs((job) -> job.state == State.FAILED);
	}

}
