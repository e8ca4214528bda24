package io.pgbroker.internal.cluster;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.job.Hints;

/**
 * Tells workers about committed changes: those of this process at once, and the others
 * through one merged {@code NOTIFY}. The first after a quiet spell goes out without
 * delay, and later ones no more often than the throttle.
 */
public final class WakeUps extends Loop {

	private final NotificationStore store;

	private final Duration throttle;

	private final HintFormat format = new HintFormat();

	private final List<Consumer<Hints>> subscribers = new CopyOnWriteArrayList<>();

	private final Object lock = new Object();

	private Hints unsent = new Hints();

	public WakeUps(Database database, Duration throttle) {
		super("notify", Phase.NOTIFY);
		this.store = new NotificationStore(database, database.schema());
		this.throttle = throttle;
	}

	/**
	 * Subscribe to hints from every source. A subscriber must not block, or keep them.
	 */
	public void subscribe(Consumer<Hints> subscriber) {
		this.subscribers.add(subscriber);
	}

	/**
	 * Tell every node. Never blocks.
	 */
	public void publish(Hints hints) {
		if (!hints.isEmpty()) {
			deliver(hints);
			synchronized (this.lock) {
				this.unsent.addAll(hints);
			}
			wake();
		}
	}

	/**
	 * Tell this node only.
	 */
	public void deliver(Hints hints) {
		for (Consumer<Hints> subscriber : this.subscribers) {
			subscriber.accept(hints);
		}
	}

	void received(String message) {
		deliver(this.format.parse(message));
	}

	@Override
	protected Duration step() throws InterruptedException {
		if (send()) {
			// Not a pause, which the next hint would cut short.
			Thread.sleep(this.throttle.toMillis());
		}
		return UNTIL_WOKEN;
	}

	@Override
	protected void finish() {
		send();
	}

	private boolean send() {
		Hints hints;
		synchronized (this.lock) {
			hints = this.unsent;
			this.unsent = new Hints();
		}
		if (hints.isEmpty()) {
			return false;
		}
		try {
			this.store.send(this.format.print(hints));
			return true;
		}
		catch (RuntimeException ex) {
			synchronized (this.lock) {
				this.unsent.addAll(hints);
			}
			throw ex;
		}
	}

}
