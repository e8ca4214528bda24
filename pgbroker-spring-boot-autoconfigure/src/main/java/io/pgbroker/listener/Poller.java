package io.pgbroker.listener;

import java.time.Duration;

import io.pgbroker.cluster.Loop;
import io.pgbroker.cluster.Node;
import io.pgbroker.cluster.Phase;
import io.pgbroker.cluster.WakeUps;
import io.pgbroker.store.ClaimStore;
import io.pgbroker.store.Hints;

/**
 * Reads from the tables what notifications should have said. It alone scans from the head
 * of each line, on a thread of its own, so dead rows there never delay a claim.
 */
public final class Poller extends Loop implements Node.Listener {

	/**
	 * An old snapshot can make a poll slow. Polling then takes a twentieth of the time,
	 * until that would stretch the interval tenfold.
	 */
	private static final int PAUSE_PER_POLL_TIME = 20;

	private static final int MAX_STRETCH = 10;

	private final ClaimStore store;

	private final Node node;

	private final WakeUps wakeUps;

	private final Duration interval;

	private long previousNanos;

	public Poller(ClaimStore store, Node node, WakeUps wakeUps, Duration interval) {
		super("poll", Phase.CLAIM);
		this.store = store;
		this.node = node;
		this.wakeUps = wakeUps;
		this.interval = interval;
		node.addListener(this);
		wakeUps.subscribe((hints) -> {
			if (hints.has(Hints.Event.POLL)) {
				wake();
			}
		});
	}

	@Override
	public void connected() {
		wake();
	}

	@Override
	protected Duration step() {
		long start = System.nanoTime();
		this.wakeUps.deliver(this.store.poll(this.node.types()));
		long nanos = System.nanoTime() - start;
		// One slow poll is more likely a wait for the pool than dead rows.
		long stretched = PAUSE_PER_POLL_TIME * Math.min(nanos, this.previousNanos);
		this.previousNanos = nanos;
		long interval = this.interval.toNanos();
		return Duration
			.ofNanos((stretched / MAX_STRETCH > interval) ? interval * MAX_STRETCH : Math.max(interval, stretched));
	}

}
