package io.pgbroker.internal.cluster;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The leases that this node is working on. Each is opened before its claim is sent, so
 * any other of this node's in the database is either finished, or a claim whose reply was
 * lost.
 */
public final class Leases {

	private final Set<Long> held = new HashSet<>();

	private long latest;

	public synchronized Lease open() {
		this.held.add(++this.latest);
		return new Lease(this.latest);
	}

	public synchronized LeaseNumbers numbers() {
		return new LeaseNumbers(List.copyOf(this.held), this.latest);
	}

	private synchronized void close(long number) {
		this.held.remove(number);
	}

	/**
	 * The leases that a node holds at one moment, of those up to {@code latest}.
	 */
	public record LeaseNumbers(List<Long> held, long latest) {
	}

	/**
	 * One claim.
	 */
	public final class Lease {

		private final long number;

		private final AtomicInteger unrecorded = new AtomicInteger();

		private Lease(long number) {
			this.number = number;
		}

		public long number() {
			return this.number;
		}

		/**
		 * The claim brought this many jobs to this node: none, if it failed.
		 */
		public void granted(int jobs) {
			this.unrecorded.set(jobs);
			if (jobs == 0) {
				close(this.number);
			}
		}

		/**
		 * The database has the outcome of one of its jobs.
		 */
		public void recorded() {
			if (this.unrecorded.decrementAndGet() == 0) {
				close(this.number);
			}
		}

	}

}
