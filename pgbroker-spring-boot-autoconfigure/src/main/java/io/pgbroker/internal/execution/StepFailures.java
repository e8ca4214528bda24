package io.pgbroker.internal.execution;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.stream.Stream;

import io.pgbroker.JobStep;
import io.pgbroker.SnoozeException;
import io.pgbroker.internal.execution.StepCounter.Entry;
import io.pgbroker.internal.execution.StepStore.Finished;
import io.pgbroker.internal.handler.MisuseException;
import io.pgbroker.internal.handler.RecordedFailure;
import io.pgbroker.internal.job.RunError;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.jspecify.annotations.Nullable;

/**
 * What the steps of one call of a handler have thrown. A failure is recorded once the
 * handler goes on after it, since a later run in which the step succeeded would take
 * another branch. Until then a retry may do the step again. Thread-safe.
 */
final class StepFailures {

	private static final int MAX_CAUSES = 32;

	/**
	 * Leaves room for the remedy in a stored error.
	 */
	private static final int MAX_QUOTED = 300;

	private final Execution execution;

	private final CallerTransactions callers;

	private final Queue<Thrown> unrecorded = new ConcurrentLinkedQueue<>();

	/**
	 * The recorded failures that the handler has been thrown, by their exceptions.
	 */
	private final Map<Throwable, Entry> recorded = Collections.synchronizedMap(new IdentityHashMap<>());

	/**
	 * The failures of outermost steps that no wait has checked yet.
	 */
	private final Queue<Thrown> unchecked = new ConcurrentLinkedQueue<>();

	/**
	 * Keeps a step from starting while another thread records the failure before it.
	 */
	private final Lock recording = new ReentrantLock();

	/**
	 * The latest failure of an earlier run that was thrown again, unless a wait followed.
	 */
	private volatile @Nullable Entry replayed;

	StepFailures(Execution execution, CallerTransactions callers) {
		this.execution = execution;
		this.callers = callers;
	}

	void threw(Entry step, Throwable error) {
		Thrown thrown = new Thrown(step, error, Thread.currentThread());
		this.unrecorded.add(thrown);
		if (step.outer() == null) {
			this.unchecked.add(thrown);
		}
	}

	/**
	 * Forget the unrecorded failures of a step that is recorded and of those inside it,
	 * which no retry would do again.
	 */
	void forgetWithin(Entry step) {
		this.unrecorded.removeIf((thrown) -> thrown.step().isWithin(step));
	}

	/**
	 * Record the failures that a step comes after. A step on another thread than the
	 * handler's may only run beside a failure that is on its way out of the handler, so
	 * it follows just those of its own thread or name.
	 */
	void recordBefore(Entry next) {
		boolean onTheHandlersThread = this.execution.equals(Execution.current());
		record((thrown) -> Objects.equals(thrown.step().outerKey(), next.outerKey()) && (onTheHandlersThread
				|| thrown.thread().equals(Thread.currentThread()) || thrown.step().counter().equals(next.counter())));
	}

	/**
	 * Record the failures before a wait or a child. The next run will have to throw them
	 * again, so one that it could not is refused now, and not days later.
	 */
	void recordBeforeAWait() {
		this.execution.throwUnlessItMayGoOn();
		this.replayed = null;
		for (Thrown thrown = this.unchecked.poll(); thrown != null; thrown = this.unchecked.poll()) {
			try {
				CaughtFailure.check(thrown.step().name(), thrown.error());
			}
			catch (MisuseException ex) {
				throw this.execution.halt().failWith(ex);
			}
		}
		record((thrown) -> thrown.step().outer() == null);
	}

	private void record(Predicate<Thrown> isDue) {
		this.recording.lock();
		try {
			this.execution.halt().throwIfHalted();
			List<Thrown> due = this.unrecorded.stream().filter(isDue).toList();
			if (!due.isEmpty() && this.execution.halt().guard(() -> write(due)) < due.size()) {
				throw this.execution.halt().failWith(new JobTakenException(this.execution, true));
			}
			for (Thrown thrown : due) {
				forgetWithin(thrown.step());
				this.recorded.put(thrown.error(), thrown.step());
			}
		}
		finally {
			this.recording.unlock();
		}
	}

	private int write(List<Thrown> failures) {
		List<Finished> steps = failures.stream()
			.map((thrown) -> new Finished(this.execution.job().run(), thrown.step().key(), thrown.step().number(), 0,
					CaughtFailure.of(thrown.error()).encode()))
			.toList();
		return this.callers.recordAs(null, (sql, hints) -> new StepStore(sql).finish(steps, JobStep.State.FAILED))
			.size();
	}

	/**
	 * Return an exception like the one that a step threw in an earlier run.
	 * @throws MisuseException if there can be none
	 */
	Throwable replay(Entry step, byte[] stored) {
		CaughtFailure failure = CaughtFailure.decode(stored);
		Throwable error = failure.rebuild();
		if (error == null) {
			throw new MisuseException(failure.refusal(step.name()) + " " + wayOn(step) + " Its message was: "
					+ Objects.requireNonNullElse(failure.message(), "none"));
		}
		this.recorded.put(error, step);
		this.replayed = step;
		return error;
	}

	/**
	 * Return what the run ends with, now that this error has left its handler. A recorded
	 * failure ends the job, unless another step has failed that a retry would do again.
	 */
	Throwable leftTheHandler(Throwable error) {
		Entry repeated = this.replayed;
		// A snooze uses no attempt, so one that is meant to try the step again would
		// never end.
		if (repeated != null && causes(error).anyMatch(SnoozeException.class::isInstance)) {
			return new MisuseException("The handler snoozes after step '" + repeated.name()
					+ "', whose failure is recorded and comes again in every run. To try a step again, snooze before any other step. "
					+ "To wait and go on, use JobContext.sleep. " + wayOn(repeated));
		}
		return causes(error).map(this.recorded::get)
			.filter(Objects::nonNull)
			.findFirst()
			.filter((step) -> this.unrecorded.stream().allMatch((other) -> step.isWithin(other.step())))
			.<Throwable>map((step) -> new StepFailedException(step.name(), wayOn(step), error))
			.orElse(error);
	}

	private static Stream<Throwable> causes(Throwable error) {
		return Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
	}

	private String wayOn(Entry step) {
		return "To do the step again, call JobAdmin.retryFrom(" + this.execution.job().run().id() + ", " + step.number()
				+ "), or retry from an earlier step if the handler has undone that one's work.";
	}

	private record Thrown(Entry step, Throwable error, Thread thread) {
	}

	/**
	 * Fails a job for good. Its cause is what the handler threw.
	 */
	private static final class StepFailedException extends RuntimeException {

		StepFailedException(String step, String wayOn, Throwable error) {
			super("Step '" + step + "' failed (" + RunError.storable(RunError.summary(error), MAX_QUOTED)
					+ "). The handler went on after that, so the failure is recorded and every retry would get it. "
					+ wayOn, error);
			addSuppressed(new RecordedFailure(step));
		}

	}

}
