package io.pgbroker.internal.execution;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

import io.pgbroker.JobStep.Kind;
import io.pgbroker.internal.handler.MisuseException;
import io.pgbroker.internal.job.JobStore;
import io.pgbroker.internal.job.StepKey;
import io.pgbroker.internal.job.StepRecord;
import io.pgbroker.internal.transaction.CallerTransactions;
import org.jspecify.annotations.Nullable;

/**
 * Tells which step a run has come to, and what earlier runs recorded of it. Steps are
 * counted by kind and name in each call of the handler's method, or in the step that they
 * are inside. Thread-safe.
 */
final class StepLog {

	private static final int MAX_STEPS = 10_000;

	/**
	 * Further values are read one at a time, as the run comes to them.
	 */
	private static final int MAX_LOADED_BYTES = 4 << 20;

	private final ClaimedJob job;

	private final CallerTransactions callers;

	private final Lock lock = new ReentrantLock();

	private final Map<Name, Integer> occurrences = new HashMap<>();

	/**
	 * The step whose work each thread is doing.
	 */
	private final Map<Thread, Entry> enclosing = new HashMap<>();

	private final Map<Long, StepKey> children = new HashMap<>();

	private final Map<StepKey, StepRecord> recorded = new HashMap<>();

	/**
	 * Whether the tables may have steps that the run can still come to, and that are not loaded.
	 */
	private boolean outdated;

	private int size;

	private int lastNumber;

	StepLog(ClaimedJob job, CallerTransactions callers) {
		this.job = job;
		this.callers = callers;
		this.outdated = job.run().token() > 0;
	}

	/**
	 * Count from the top of the method again.
	 */
	void restart() {
		locked(() -> {
			this.outdated |= !this.occurrences.isEmpty();
			this.occurrences.clear();
		});
	}

	/**
	 * Come to the next step of this kind and name, until {@link #leave}.
	 */
	Entry enter(Kind kind, String name) {
		this.lock.lock();
		try {
			load();
			Entry outer = this.enclosing.get(Thread.currentThread());
			Map<Name, Integer> counted = (outer != null) ? outer.inner() : this.occurrences;
			Name counter = new Name(kind, name);
			StepKey key = new StepKey(kind, (outer != null) ? outer.qualify(name) : name, counted.getOrDefault(counter, 0) + 1);
			StepRecord record = this.recorded.get(key);
			if (record == null && ++this.size > MAX_STEPS) {
				throw new MisuseException("Step '" + name + "' is one too many: a job can have " + MAX_STEPS
						+ " steps, waits and children. Do more in each step, or enqueue a new job for the rest");
			}
			counted.put(counter, key.occurrence());
			int number = (record != null) ? record.number() : (outer != null) ? outer.number() : ++this.lastNumber;
			Entry entry = new Entry(key, number, record, outer, counter, new HashMap<>(0));
			this.enclosing.put(Thread.currentThread(), entry);
			return entry;
		}
		finally {
			this.lock.unlock();
		}
	}

	/**
	 * Leave a step. If it did not finish, a handler that tries again is at the same one, which
	 * may have been recorded after all.
	 */
	void leave(Entry entry, boolean finished) {
		locked(() -> {
			this.enclosing.compute(Thread.currentThread(), (thread, left) -> entry.outer());
			if (!finished) {
				int occurrence = entry.key().occurrence();
				((entry.outer() != null) ? entry.outer().inner() : this.occurrences).replace(entry.counter(), occurrence, occurrence - 1);
				this.outdated = true;
			}
		});
	}

	void spawned(long child, StepKey key) {
		locked(() -> this.children.put(child, key));
	}

	/**
	 * Return the step that spawned a child.
	 */
	Child child(long id) {
		this.lock.lock();
		try {
			load();
			StepKey key = this.children.get(id);
			if (key == null) {
				throw new MisuseException("Job " + id + " is no child of this one. Join only what spawn has returned");
			}
			return new Child(key, this.recorded.get(key));
		}
		finally {
			this.lock.unlock();
		}
	}

	/**
	 * Return a recorded step's value, which has no bytes if there is none.
	 */
	byte[] valueOf(StepRecord step) {
		return Objects.requireNonNull(((step.stored() != null) ? step
				: this.callers.readAs(null, (sql) -> new StepStore(sql).find(this.job.run().id(), step.key()))).stored()).bytes();
	}

	private void load() {
		if (!this.outdated) {
			return;
		}
		for (StepRecord step : this.callers.readAs(null, (sql) -> new JobStore(sql).steps(this.job.run().id(), MAX_LOADED_BYTES))) {
			this.recorded.put(step.key(), step);
			this.lastNumber = Math.max(this.lastNumber, step.number());
			if (step.child() != null) {
				this.children.put(step.child(), step.key());
			}
		}
		this.size = this.recorded.size();
		this.outdated = false;
	}

	private void locked(Runnable action) {
		this.lock.lock();
		try {
			action.run();
		}
		finally {
			this.lock.unlock();
		}
	}

	/**
	 * The step that a run is at.
	 *
	 * @param record what an earlier run recorded of it
	 * @param outer the step that it is inside
	 * @param inner counts the steps inside it. A later run skips them with it, so a shared
	 * count would take the next step of their name for one that is finished
	 */
	record Entry(StepKey key, int number, @Nullable StepRecord record, @Nullable Entry outer, Name counter, Map<Name, Integer> inner) {

		/**
		 * With a digest, so that the name fits the index at any depth.
		 */
		private String qualify(String name) {
			return name + " in " + UUID
				.nameUUIDFromBytes((this.key.occurrence() + " " + this.key.name()).getBytes(StandardCharsets.UTF_8));
		}

	}

	/**
	 * The step that spawned a child, and what was recorded of it before this run.
	 */
	record Child(StepKey key, @Nullable StepRecord record) {
	}

	record Name(Kind kind, String name) {
	}

}
