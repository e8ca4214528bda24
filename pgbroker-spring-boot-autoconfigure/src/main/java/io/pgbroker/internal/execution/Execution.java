package io.pgbroker.internal.execution;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

import io.pgbroker.JobDetails.Progress;
import io.pgbroker.internal.handler.JobEndpoint;
import io.pgbroker.internal.job.Outcome;
import io.pgbroker.internal.job.RunId;
import io.pgbroker.internal.transaction.CurrentJob;
import org.jspecify.annotations.Nullable;

/**
 * One call of a handler on this node, for one job or a batch, from the claim to the
 * outcome. Its worker, the watchdog and a stopping container all act on it, and it sees
 * to it that it has exactly one outcome.
 */
public final class Execution {

	private static final ThreadLocal<@Nullable Execution> CURRENT = new ThreadLocal<>();

	private final List<ClaimedJob> members;

	private final JobEndpoint endpoint;

	private final UUID node;

	private final Duration maxWait;

	private final OpenTransactions transactions;

	private final Consumer<Execution> onCommit;

	private boolean handedOver;

	private State state = State.WAITING;

	/**
	 * When the state last changed.
	 */
	private long since = System.nanoTime();

	private volatile long startedAt = this.since;

	private @Nullable Thread thread;

	/**
	 * The outcome that was chosen when the handler was told to stop. It replaces the one
	 * that the handler then returns or throws.
	 */
	private volatile @Nullable Outcome verdict;

	private @Nullable Runnable onInterrupt;

	private final Halt halt = new Halt();

	private volatile Commit commit = Commit.NONE;

	private volatile @Nullable Progress unreported;

	Execution(List<ClaimedJob> members, JobEndpoint endpoint, UUID node, Duration maxWait,
			OpenTransactions transactions, Consumer<Execution> onCommit) {
		this.onCommit = onCommit;
		this.members = members;
		this.endpoint = endpoint;
		this.node = node;
		this.maxWait = maxWait;
		this.transactions = transactions;
	}

	/**
	 * Return the execution whose handler is on this thread.
	 */
	public static @Nullable Execution current() {
		return CURRENT.get();
	}

	/**
	 * Return the first job. Its attempt stands for a whole batch, since only jobs on
	 * their first attempt are batched.
	 */
	ClaimedJob job() {
		return this.members.get(0);
	}

	List<ClaimedJob> members() {
		return this.members;
	}

	List<RunId> runs() {
		return this.members.stream().map((member) -> member.run()).toList();
	}

	JobEndpoint endpoint() {
		return this.endpoint;
	}

	RunTime timeSoFar() {
		return new RunTime(this.node, this.startedAt, System.nanoTime());
	}

	boolean hasWaitedTooLong() {
		return hasBeen(State.WAITING, this.maxWait);
	}

	OpenTransactions transactions() {
		return this.transactions;
	}

	/**
	 * Whether a rate limit has to be told that these jobs start.
	 */
	boolean hasPermitsToSpend() {
		for (ClaimedJob member : this.members) {
			if (member.refundable()) {
				return true;
			}
		}
		return false;
	}

	boolean isSuspect() {
		return this.members.get(0).isSuspect();
	}

	synchronized boolean isIn(State state) {
		return this.state == state;
	}

	synchronized boolean hasBeen(State state, Duration duration) {
		return this.state == state && System.nanoTime() - this.since > duration.toNanos();
	}

	/**
	 * Change the state, unless another thread has changed it first. The thread that moves
	 * an execution to {@code ENDED} reports its outcome.
	 */
	synchronized boolean move(State from, State to) {
		if (this.state != from) {
			return false;
		}
		this.state = to;
		this.since = System.nanoTime();
		return true;
	}

	/**
	 * Start on this thread, unless the job has been handed back.
	 */
	synchronized boolean start() {
		if (!move(State.WAITING, State.RUNNING)) {
			return false;
		}
		this.startedAt = this.since;
		this.thread = Thread.currentThread();
		CURRENT.set(this);
		CurrentJob.set(new CurrentJob(job().run().id(), null));
		return true;
	}

	/**
	 * Leave this thread.
	 * @return whether the outcome is still to be reported
	 */
	synchronized boolean leave() {
		// Removing the entry would have the next job allocate another.
		CURRENT.set(null);
		CurrentJob.set(CurrentJob.NONE);
		boolean open = this.state != State.ENDED;
		this.state = State.ENDED;
		this.thread = null;
		Thread.interrupted();
		return open;
	}

	/**
	 * Tell a running handler to stop.
	 * @return whether it was running, and had not been told before
	 */
	synchronized boolean interrupt(Outcome verdict) {
		if (this.thread == null || !move(State.RUNNING, State.INTERRUPTED)) {
			return false;
		}
		this.verdict = verdict;
		this.thread.interrupt();
		this.transactions.cancelStatements();
		if (this.onInterrupt != null) {
			this.onInterrupt.run();
		}
		return true;
	}

	/**
	 * Do this when the handler is told to stop, or now if it has been. It must not block.
	 */
	synchronized void onInterrupt(Runnable action) {
		this.onInterrupt = action;
		if (this.verdict != null) {
			action.run();
		}
	}

	/**
	 * Stop a handler whose job was cancelled or has passed to another node. One that has
	 * begun to commit is left alone, since its own receipt may be what ended the run.
	 */
	synchronized boolean interruptAsTaken() {
		return this.commit == Commit.NONE && interrupt(Outcome.HANDED_BACK);
	}

	synchronized StackTraceElement[] stackTrace() {
		return (this.thread != null) ? this.thread.getStackTrace() : new StackTraceElement[0];
	}

	synchronized void progress(Progress progress) {
		this.unreported = progress;
	}

	boolean hasProgress() {
		return this.unreported != null;
	}

	synchronized @Nullable Progress takeProgress() {
		Progress progress = this.unreported;
		this.unreported = null;
		return progress;
	}

	/**
	 * Whether a batch should run again in halves, so that only the jobs that fail alone
	 * use an attempt.
	 */
	boolean splitsOn(Outcome outcome) {
		return this.members.size() > 1 && !isCommitted() && outcome.error() != null
				&& outcome.chosenBy() == Outcome.Wait.POLICY;
	}

	@Nullable Outcome verdict() {
		return this.verdict;
	}

	Halt halt() {
		return this.halt;
	}

	/**
	 * Keep a handler that has to wait, or has been told to stop, from beginning more
	 * work.
	 */
	void throwUnlessItMayGoOn() {
		this.halt.throwIfHalted();
		if (this.verdict != null) {
			throw new JobTakenException(this, false);
		}
	}

	/**
	 * Return whether the completing transaction may still commit.
	 */
	synchronized boolean beginCommit() {
		this.commit = Commit.COMMITTING;
		return this.verdict == null;
	}

	synchronized void endCommit(boolean committed) {
		this.commit = committed ? Commit.COMMITTED : Commit.NONE;
		if (committed && !this.handedOver && this.state != State.ENDED) {
			this.handedOver = true;
			this.onCommit.accept(this);
		}
	}

	/**
	 * Whether the completer was given its jobs at the commit, and so needs no outcome
	 * when the handler returns.
	 */
	synchronized boolean isHandedOver() {
		return this.handedOver;
	}

	/**
	 * Whether the handler's own transaction has recorded the job's success.
	 */
	boolean isCommitted() {
		return this.commit == Commit.COMMITTED;
	}

	@Override
	public String toString() {
		return "job " + job().run().id() + " (" + job().type() + ", attempt " + job().attempt() + ")"
				+ ((this.members.size() > 1) ? " and the rest of its batch of " + this.members.size() : "");
	}

	enum State {

		WAITING, RUNNING, INTERRUPTED, ENDED

	}

	private enum Commit {

		NONE, COMMITTING, COMMITTED

	}

}
