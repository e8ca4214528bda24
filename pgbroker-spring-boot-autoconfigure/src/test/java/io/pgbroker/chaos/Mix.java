package io.pgbroker.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.JobRequest;
import io.pgbroker.chaos.Task.Trait;

/**
 * The seeded choice of jobs for one producer thread.
 */
final class Mix {

	private final Random random;

	private final AtomicLong serials;

	Mix(long seed, AtomicLong serials) {
		this.random = new Random(seed);
		this.serials = serials;
	}

	/**
	 * Return a batch whose first job is slow. Batches come at a fixed pace, so at any job
	 * rate a fault finds some handlers at work, and now and then one outlasts a lease.
	 */
	List<Task> batch(int size) {
		List<Task> tasks = new ArrayList<>();
		tasks.add(task(percent(2) ? (int) Stage.LEASE.toMillis() + 500 : this.random.nextInt(50, 400)));
		while (tasks.size() < size) {
			tasks.add(task(0));
		}
		return tasks;
	}

	private Task task(int millis) {
		Set<Trait> traits = EnumSet.noneOf(Trait.class);
		boolean atomic = percent((millis > 0) ? 50 : 20);
		if (percent(2)) {
			traits.add(Trait.FAILS_FIRST);
		}
		if (atomic && percent(10)) {
			traits.add(Trait.HAS_CHILD);
		}
		return new Task(this.serials.incrementAndGet(), atomic ? Task.ATOMIC : Task.PLAIN, millis, traits);
	}

	JobRequest request(Task task) {
		JobRequest request = percent(20) ? task.request().priority(this.random.nextInt(-2, 3)) : task.request();
		return percent(5) ? request.delay(Duration.ofMillis(this.random.nextInt(1, 2_000))) : request;
	}

	boolean rollsBack() {
		return percent(5);
	}

	/**
	 * Pick the job of a batch to cancel, if any: mostly the slow one, to catch it
	 * running.
	 */
	Optional<EnqueuedJob> toCancel(List<EnqueuedJob> batch) {
		return percent(20) ? Optional.of(batch.get(percent(60) ? 0 : this.random.nextInt(batch.size())))
				: Optional.empty();
	}

	private boolean percent(int chance) {
		return this.random.nextInt(100) < chance;
	}

}
