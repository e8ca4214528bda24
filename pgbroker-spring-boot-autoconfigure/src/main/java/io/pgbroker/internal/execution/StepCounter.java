package io.pgbroker.internal.execution;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

import io.pgbroker.JobStep.Kind;
import io.pgbroker.internal.handler.MisuseException;
import io.pgbroker.internal.job.StepKey;
import io.pgbroker.internal.job.StepRecord;
import org.jspecify.annotations.Nullable;

/**
 * Tells which step a call of a handler has come to. Steps are counted by kind and name in
 * that call, or in the step that they are inside. Thread-safe.
 */
final class StepCounter {

	private static final String INSIDE = " in ";

	private final RecordedSteps recorded;

	private final Map<Name, Integer> occurrences = new HashMap<>();

	/**
	 * The step whose work each thread is doing.
	 */
	private final Map<Thread, Entry> enclosing = new HashMap<>();

	/**
	 * The number of each recorded step's enclosing step, which may not be recorded
	 * itself, by its digest.
	 */
	private final Map<String, Integer> outerNumbers = new HashMap<>();

	private int size;

	private int lastNumber;

	StepCounter(RecordedSteps recorded) {
		this.recorded = recorded;
		for (StepRecord step : recorded.all()) {
			this.size++;
			this.lastNumber = Math.max(this.lastNumber, step.number());
			int inside = step.name().lastIndexOf(INSIDE);
			if (inside >= 0) {
				this.outerNumbers.put(step.name().substring(inside + INSIDE.length()), step.number());
			}
		}
	}

	/**
	 * Come to the next step of this kind and name, until {@link #leave}.
	 */
	synchronized Entry enter(Kind kind, String name) {
		Entry outer = this.enclosing.get(Thread.currentThread());
		Name counter = new Name(kind, name);
		if (outer == null && this.enclosing.values()
			.stream()
			.anyMatch((other) -> other.outer() == null && other.counter().equals(counter))) {
			throw new MisuseException(StepRefusals.onTwoThreads(name));
		}
		Map<Name, Integer> counts = countsInside(outer);
		StepKey key = new StepKey(kind, (outer != null) ? name + INSIDE + digest(outer.key()) : name,
				counts.getOrDefault(counter, 0) + 1);
		StepRecord record = this.recorded.get(key);
		if (record == null) {
			StepLimits.checkRoomFor(name, this.size);
		}
		counts.put(counter, key.occurrence());
		int number = (record != null) ? record.number() : (outer != null) ? outer.number() : newNumber(key);
		Entry entry = new Entry(key, number, record, outer, counter, new HashMap<>(0));
		this.enclosing.put(Thread.currentThread(), entry);
		return entry;
	}

	/**
	 * Leave a step.
	 * @param counts whether it keeps its place. If not, the next of its name is the same
	 * step again
	 */
	synchronized void leave(Entry entry, boolean counts) {
		this.enclosing.compute(Thread.currentThread(), (thread, left) -> entry.outer());
		if (entry.record() != null) {
			return;
		}
		if (counts) {
			this.size++;
		}
		else {
			countsInside(entry.outer()).merge(entry.counter(), -1, Integer::sum);
		}
	}

	synchronized boolean isInsideAStep() {
		return this.enclosing.containsKey(Thread.currentThread());
	}

	private Map<Name, Integer> countsInside(@Nullable Entry outer) {
		return (outer != null) ? outer.inner() : this.occurrences;
	}

	private int newNumber(StepKey key) {
		Integer ofInnerSteps = this.outerNumbers.isEmpty() ? null : this.outerNumbers.get(digest(key));
		return (ofInnerSteps != null) ? ofInnerSteps : ++this.lastNumber;
	}

	/**
	 * Stands for a step in the names of those inside it, so that they fit the index at
	 * any depth.
	 */
	private static String digest(StepKey key) {
		return UUID.nameUUIDFromBytes((key.occurrence() + " " + key.name()).getBytes(StandardCharsets.UTF_8))
			.toString();
	}

	/**
	 * The step that a run is at.
	 *
	 * @param record what an earlier run recorded of it
	 * @param outer the step that it is inside
	 * @param inner counts the steps inside it. A later run skips them with it, so a
	 * shared count would take the next step of their name for one that is finished
	 */
	record Entry(StepKey key, int number, @Nullable StepRecord record, @Nullable Entry outer, Name counter,
			Map<Name, Integer> inner) {

		/**
		 * Return the name that the handler gave it.
		 */
		String name() {
			return this.counter.name();
		}

		@Nullable StepKey outerKey() {
			return (this.outer != null) ? this.outer.key() : null;
		}

		/**
		 * Return whether this is that step, or inside it at any depth.
		 */
		boolean isWithin(Entry step) {
			return this.key.equals(step.key()) || (this.outer != null && this.outer.isWithin(step));
		}

	}

	record Name(Kind kind, String name) {
	}

}
