package io.pgbroker.internal.execution;

import java.time.Duration;

/**
 * A {@link Capacity} that a test tells what its workers do.
 */
public final class TestWorkers {

	private final Capacity capacity;

	public TestWorkers(int workers) {
		this.capacity = new Capacity(workers);
	}

	public Room room() {
		return this.capacity.room();
	}

	public void claim(String type, int jobs) {
		for (int i = 0; i < jobs; i++) {
			this.capacity.claimed(type, 0);
		}
	}

	public void finish(String type, int jobs, Duration each) {
		for (int i = 0; i < jobs; i++) {
			this.capacity.finished(type, each.toNanos());
		}
	}

	public void run(String type, int jobs, Duration each) {
		claim(type, jobs);
		finish(type, jobs, each);
	}

	void handBack(String type) {
		this.capacity.handedBack(type);
	}

}
