package io.pgbroker.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * What the handlers of both nodes do, in the order in which they do it.
 */
final class Runs {

	/**
	 * Nodes claim faster jobs ahead, and those may start after a pause or a new limit.
	 */
	private static final Duration SHORTEST = Duration.ofMillis(100);

	private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

	private final Map<Long, CompletableFuture<Void>> held = new ConcurrentHashMap<>();

	void hold(long id) throws InterruptedException, ExecutionException {
		CompletableFuture<Void> shortest = new CompletableFuture<Void>().completeOnTimeout(null, SHORTEST.toMillis(),
				TimeUnit.MILLISECONDS);
		CompletableFuture<Void> end = new CompletableFuture<>();
		this.held.put(id, end);
		this.events.add(new Started(id));
		try {
			end.get();
		}
		finally {
			shortest.join();
			this.events.add(new Left(id));
		}
	}

	void calledBack(long group, String kind) {
		this.events.add(new CalledBack(group, kind));
	}

	void letReturn(long id) {
		this.held.remove(id).complete(null);
	}

	void letThrow(long id) {
		this.held.remove(id).completeExceptionally(new IllegalStateException("Told to throw"));
	}

	List<Event> takeEvents() {
		List<Event> taken = new ArrayList<>();
		this.events.drainTo(taken);
		return taken;
	}

	sealed interface Event {

	}

	record Started(long id) implements Event {
	}

	record Left(long id) implements Event {
	}

	record CalledBack(long group, String kind) implements Event {
	}

}
