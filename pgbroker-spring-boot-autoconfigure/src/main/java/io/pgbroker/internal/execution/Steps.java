package io.pgbroker.internal.execution;

import java.lang.reflect.Type;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import io.pgbroker.JobContext.Step;
import io.pgbroker.JobRequest;
import io.pgbroker.JobStep;
import io.pgbroker.JobStep.Kind;
import io.pgbroker.internal.enqueue.EnqueueInterceptors;
import io.pgbroker.internal.execution.StepCounter.Entry;
import io.pgbroker.internal.execution.StepStore.Finished;
import io.pgbroker.internal.handler.MisuseException;
import io.pgbroker.internal.handler.UnstorableResultException;
import io.pgbroker.internal.job.StepRecord;
import io.pgbroker.internal.support.Names;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Does each step of one call of a handler once, and gives what it recorded ever after.
 */
record Steps(Execution execution, RunServices services, RecordedSteps recorded, StepCounter counter,
		StepFailures failures) {

	/**
	 * Start at the top of the handler.
	 * @param mayHaveRecords whether an earlier run or call may have recorded steps
	 */
	static Steps begin(Execution execution, RunServices services, boolean mayHaveRecords) {
		RecordedSteps recorded = new RecordedSteps(execution.job().run().id(), services.callers());
		if (mayHaveRecords) {
			recorded.load();
		}
		return new Steps(execution, services, recorded, new StepCounter(recorded),
				new StepFailures(execution, services.callers()));
	}

	<T, E extends Exception> @Nullable T plain(String name, Type type, Step<T, E> work) throws E {
		refuseInATransaction("Step '" + name + "'");
		return valued(name, type, (entry) -> {
			long start = System.nanoTime();
			T result = work.run();
			Finished step = finished(entry, start, result, type);
			if (!this.execution.halt().guard(() -> this.services.recorder().record(step))) {
				throw this.execution.halt().failWith(new JobTakenException(this.execution, false));
			}
			return result;
		});
	}

	<T, E extends Exception> @Nullable T transactional(String name, Type type, Step<T, E> work) throws E {
		requireTheHandlersThread("The transactional step '" + name + "'");
		return valued(name, type, (entry) -> transaction(entry).execute(work, (result, start) -> {
			Finished step = finished(entry, start, result, type);
			return (store) -> store.commit(step, null);
		}));
	}

	long spawn(String name, Object job) {
		requireTheHandlersThread("The child '" + name + "'");
		if (!this.counter.isInsideAStep()) {
			this.failures.recordBeforeAWait();
		}
		return Objects.requireNonNull(at(Kind.CHILD, name, (entry) -> {
			if (entry.record() != null) {
				return entry.record().child();
			}
			Long child = transaction(entry).execute(() -> enqueueChild(name, job), (id, start) -> {
				Finished step = finished(entry, start, null, Object.class);
				return (store) -> store.commit(step, id);
			});
			this.recorded.spawned(Objects.requireNonNull(child), entry.key());
			return child;
		}));
	}

	private long enqueueChild(String name, Object job) {
		JobRequest request = this.services.encoder().interceptors().intercept(job);
		if (request.getUniqueness() != null) {
			throw misuse(StepRefusals.childWithAKey(name));
		}
		return this.services.jobs().get().enqueue(new EnqueueInterceptors.Intercepted(request)).id();
	}

	private <T, E extends Exception> @Nullable T valued(String name, Type type, AtStep<T, E> work) throws E {
		this.services.encoder().payloads().checkReadable(type);
		return at(Kind.STEP, name, (entry) -> (entry.record() != null) ? this.<T, E>replay(entry, entry.record(), type)
				: work.apply(entry));
	}

	@SuppressWarnings({ "unchecked", "TypeParameterUnusedInFormals" })
	private <T, E extends Throwable> @Nullable T replay(Entry entry, StepRecord step, Type type) throws E {
		if (step.state() == JobStep.State.FAILED) {
			throw (E) this.execution.halt().guard(() -> this.failures.replay(entry, this.recorded.valueOf(step)));
		}
		return resultOf(step, type);
	}

	/**
	 * A result that no longer decodes must not pass for a failure of the work.
	 */
	@SuppressWarnings("TypeParameterUnusedInFormals")
	<T> @Nullable T resultOf(StepRecord step, Type type) {
		return this.execution.halt().<@Nullable T>guard(() -> decode(step, type));
	}

	/**
	 * Come to the next step of a kind and name.
	 */
	<T, E extends Exception> @Nullable T at(Kind kind, String name, AtStep<T, E> work) throws E {
		this.execution.throwUnlessItMayGoOn();
		String checkedName = Names.check("A step's name", name);
		Entry entry = this.execution.halt().guard(() -> this.counter.enter(kind, checkedName));
		boolean counts = true;
		try {
			this.failures.recordBefore(entry);
			T result = work.apply(entry);
			this.failures.forgetWithin(entry);
			return result;
		}
		catch (Exception | Error ex) {
			// Only a step's failure can be recorded.
			counts = kind == Kind.STEP;
			if (counts && entry.record() == null) {
				this.failures.threw(entry, ex);
			}
			throw ex;
		}
		finally {
			this.counter.leave(entry, counts);
		}
	}

	@SuppressWarnings("TypeParameterUnusedInFormals")
	<T> @Nullable T decode(StepRecord step, Type type) {
		byte[] value = this.execution.halt().guard(() -> this.recorded.valueOf(step));
		String what = (step.signal() != null) ? "The signal '" + step.signal() + "'"
				: "The result of '" + step.name() + "'";
		return (value.length > 0) ? StoredValue.<T>decode(this.services.encoder().payloads(), value, type, what) : null;
	}

	private Finished finished(Entry entry, long start, @Nullable Object result, Type type) {
		this.execution.halt().throwIfHalted();
		return new Finished(this.execution.job().run(), entry.key(), entry.number(),
				TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start), (result != null) ? UnstorableResultException
					.encode(this.services.encoder(), this.execution.job().type(), result, type) : new byte[0]);
	}

	private StepTransaction transaction(Entry entry) {
		return new StepTransaction(this.execution, this.services, this.recorded, entry.key());
	}

	/**
	 * For whatever begins a transaction or ends the run.
	 * @param what what it is, to begin an error with
	 */
	void requireTheHandlersThread(String what) {
		if (!this.execution.equals(Execution.current())) {
			throw misuse(StepRefusals.onAnotherThread(what));
		}
		if (this.execution.endpoint().isBatch()) {
			throw misuse(what + " is in a batch handler, whose jobs cannot wait one by one. "
					+ "Remove batchSize, or enqueue a job for the rest of the work");
		}
		if (this.execution.isCommitted()) {
			throw misuse(StepRefusals.afterCompletion(what));
		}
		refuseInATransaction(what);
	}

	/**
	 * A rollback would undo work that is recorded as done, and a wait would roll back.
	 */
	private void refuseInATransaction(String what) {
		if (TransactionSynchronizationManager.isActualTransactionActive()) {
			throw misuse(StepRefusals.insideATransaction(what));
		}
	}

	RuntimeException misuse(String message) {
		return this.execution.halt().failWith(new MisuseException(message));
	}

	interface AtStep<T, E extends Exception> {

		@Nullable T apply(Entry entry) throws E;

	}

}
