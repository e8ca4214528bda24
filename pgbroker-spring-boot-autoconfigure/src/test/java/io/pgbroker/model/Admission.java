package io.pgbroker.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

import io.pgbroker.JobLimits;
import io.pgbroker.JobLimits.Rate;
import io.pgbroker.model.ModelJob.State;

/**
 * Which jobs may start, and which must if a worker is free. The two differ only where the
 * manual leaves a choice.
 */
final class Admission {

	final Set<Pause> pauses = new HashSet<>();

	private final Model model;

	private final Map<String, JobLimits> limits = new HashMap<>(HeldHandlers.DECLARED);

	private final List<ModelJob> starts = new ArrayList<>();

	/**
	 * The starts that were made under a daily rate, as long as one has stayed in force.
	 * Others may count against a later rate, or not.
	 */
	private final List<ModelJob> countedByType = new ArrayList<>();

	private final List<ModelJob> countedByKey = new ArrayList<>();

	Admission(Model model) {
		this.model = model;
	}

	void setLimits(String type, JobLimits limits) {
		this.limits.put(type, limits);
		forgetUncountedStarts();
	}

	void started(ModelJob job) {
		this.starts.add(job);
		this.countedByType.add(job);
		this.countedByKey.add(job);
		forgetUncountedStarts();
	}

	private void forgetUncountedStarts() {
		forgetUnless(this.countedByType, JobLimits::rateLimit);
		forgetUnless(this.countedByKey, JobLimits::rateLimitPerKey);
	}

	private void forgetUnless(List<ModelJob> counted, Function<JobLimits, Rate> rate) {
		counted.removeIf((job) -> dailyPermits(rate.apply(this.limits.get(job.spec.type()))) == 0);
	}

	int starts(String type) {
		return (int) this.starts.stream().filter((job) -> job.spec.type().equals(type)).count();
	}

	/**
	 * Return why the job must not start now.
	 */
	Optional<String> obstacle(ModelJob job) {
		if (job.state != State.WAITING || job.inHandler) {
			return Optional.of("it is " + job.state);
		}
		if (job.locked) {
			return Optional.of("an open transaction has it");
		}
		if (job.awaited != null) {
			return Optional.of("it waits for " + job.awaited);
		}
		if (this.pauses.stream().anyMatch((pause) -> pause.stops(job))) {
			return Optional.of("it is paused");
		}
		JobLimits limits = this.limits.get(job.spec.type());
		List<ModelJob> running = this.model.jobs((other) -> other.inHandler);
		if (isReached(limits.maxConcurrency(), running, ofType(job))
				|| isReached(isOrdered(job) ? 1 : limits.maxConcurrencyPerKey(), running, job::hasKeyOf)
				|| isAtItsRate(job, this.countedByType, this.countedByKey)) {
			return Optional.of("it is at one of " + limits);
		}
		return sameOrderedKey(job).stream()
			.filter((other) -> !job.hasStarted && (other.hasStarted || other.precedes(job)))
			.findFirst()
			.map((other) -> "it is behind " + other);
	}

	boolean mustStart(ModelJob job) {
		return obstacle(job).isEmpty() && !(job.mayYield && this.model.isHeld(job))
				&& !isAtItsRate(job, this.starts, this.starts)
				&& sameOrderedKey(job).stream().noneMatch((other) -> other.locked && !isAhead(job, other));
	}

	/**
	 * Whether it must start, and no other job of its ordered key could in its place.
	 */
	boolean isNextInLine(ModelJob job) {
		return mustStart(job) && sameOrderedKey(job).stream().allMatch((other) -> isAhead(job, other));
	}

	/**
	 * Whether its type has a limit that all tenants share in turns.
	 */
	boolean hasSharedLimit(ModelJob job) {
		JobLimits limits = this.limits.get(job.spec.type());
		return limits.maxConcurrency() > 0 || limits.rateLimit() != null;
	}

	private static boolean isAhead(ModelJob job, ModelJob other) {
		return job.hasStarted || job.precedes(other);
	}

	private List<ModelJob> sameOrderedKey(ModelJob job) {
		return this.model.jobs((other) -> isOrdered(job) && other != job && other.isLive() && other.hasKeyOf(job));
	}

	private boolean isAtItsRate(ModelJob job, List<ModelJob> byType, List<ModelJob> byKey) {
		JobLimits limits = this.limits.get(job.spec.type());
		return isReached(dailyPermits(limits.rateLimit()), byType, ofType(job))
				|| isReached(dailyPermits(limits.rateLimitPerKey()), byKey, job::hasKeyOf);
	}

	/**
	 * A shorter period is over before a job is missed.
	 */
	private static int dailyPermits(Rate rate) {
		return (rate != null && rate.period().equals(HeldHandlers.DAY)) ? rate.permits() : 0;
	}

	private static boolean isReached(int limit, List<ModelJob> jobs, Predicate<ModelJob> counts) {
		return limit > 0 && jobs.stream().filter(counts).count() >= limit;
	}

	private static Predicate<ModelJob> ofType(ModelJob job) {
		return (other) -> other.spec.type().equals(job.spec.type());
	}

	private static boolean isOrdered(ModelJob job) {
		return job.spec.type().equals("ordered");
	}

	record Pause(Scope scope, String name) {

		boolean stops(ModelJob job) {
			return this.scope == Scope.QUEUE
					|| this.name.equals((this.scope == Scope.TYPE) ? job.spec.type() : job.spec.tenant());
		}

	}

	enum Scope {

		TYPE, TENANT, QUEUE

	}

}
