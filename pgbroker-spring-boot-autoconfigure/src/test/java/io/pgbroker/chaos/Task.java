package io.pgbroker.chaos;

import java.util.Set;

import io.pgbroker.JobRequest;

/**
 * The payload of every job, which tells its handler how to behave.
 *
 * @param serial the harness's own number for the job, since after a crash PostgreSQL may
 * give the id of a job that never committed to another. A child has its parent's,
 * negated.
 * @param millis how long the handler takes
 */
record Task(long serial, String type, int millis, Set<Trait> traits) {

	static final String PLAIN = "plain";

	/**
	 * The type whose handler is {@code @Transactional}.
	 */
	static final String ATOMIC = "atomic";

	/**
	 * The type whose handler halts the JVM, once a later job is prefetched or held tasks
	 * are released.
	 */
	static final String FATAL = "fatal";

	static Task of(long serial, String type, Trait... traits) {
		return new Task(serial, type, 0, Set.of(traits));
	}

	JobRequest request() {
		return JobRequest.of(this.type, this);
	}

	enum Trait {

		/**
		 * Its first attempt throws, after any writes.
		 */
		FAILS_FIRST,

		/**
		 * It enqueues a child, if it is atomic.
		 */
		HAS_CHILD,

		/**
		 * It goes on until {@link RunLog#release}.
		 */
		HELD

	}

}
