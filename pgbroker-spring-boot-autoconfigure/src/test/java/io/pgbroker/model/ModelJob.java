package io.pgbroker.model;

import java.util.Objects;

/**
 * What the model knows of one job.
 */
final class ModelJob {

	final Spec spec;

	final long id;

	final int enqueuedInStep;

	int committedInStep = Integer.MAX_VALUE;

	State state = State.UNCOMMITTED;

	/**
	 * The parent that has yet to let it go.
	 */
	ModelJob awaited;

	int failures;

	boolean hasStarted;

	/**
	 * A handler can stay for a moment after its job has ended.
	 */
	boolean inHandler;

	/**
	 * Whether an open transaction has merged into it or cancelled it.
	 */
	boolean locked;

	boolean wasMergedInto;

	/**
	 * It threw while an open transaction had its unique key, so either it or a twin of
	 * that transaction's may go on.
	 */
	boolean mayYield;

	ModelJob(Spec spec, long id, int step) {
		this.spec = spec;
		this.id = id;
		this.enqueuedInStep = step;
		this.awaited = spec.parent();
	}

	boolean isLive() {
		return isUnfinished() || this.state == State.FAILED;
	}

	boolean isUnfinished() {
		return this.state == State.WAITING || this.state == State.RUNNING;
	}

	boolean hasKeyOf(ModelJob other) {
		return this.spec.type().equals(other.spec.type()) && Objects.equals(this.spec.tenant(), other.spec.tenant())
				&& this.spec.key().equals(other.spec.key());
	}

	/**
	 * Whether the manual promises that it runs before another job of an ordered key.
	 */
	boolean precedes(ModelJob other) {
		return this.committedInStep < other.enqueuedInStep && this.spec.parent() == null && other.spec.parent() == null;
	}

	/**
	 * Whether the manual promises that it gets a free worker before another job.
	 */
	boolean outranks(ModelJob other) {
		boolean older = precedes(other) && !this.hasStarted;
		return Objects.equals(this.spec.tenant(), other.spec.tenant()) && (this.spec.priority() > other.spec.priority()
				|| (this.spec.priority() == other.spec.priority() && older && other.spec.uniqueKey() == null));
	}

	@Override
	public String toString() {
		return "#" + this.id;
	}

	enum State {

		UNCOMMITTED, WAITING, RUNNING, FAILED, SUCCEEDED, CANCELLED

	}

	/**
	 * A request. Its tenant, unique key, parent and group may be {@code null}.
	 *
	 * @param needsSuccess whether it has its parent by {@code dependsOn}
	 */
	record Spec(String type, String tenant, String key, int priority, UniqueKey uniqueKey, ModelJob parent,
			boolean needsSuccess, Group group) {

		@Override
		public String toString() {
			return this.type + " tenant=" + this.tenant + " key=" + this.key + " priority=" + this.priority
					+ ((this.uniqueKey != null) ? " unique=" + this.uniqueKey.name() : "")
					+ ((this.parent != null) ? (this.needsSuccess ? " dependsOn=" : " afterEndOf=") + this.parent : "")
					+ ((this.group != null) ? " group=" + this.group.id() : "");
		}

	}

	record UniqueKey(String type, String tenant, String name) {
	}

	record Group(long id, String tenant) {
	}

}
