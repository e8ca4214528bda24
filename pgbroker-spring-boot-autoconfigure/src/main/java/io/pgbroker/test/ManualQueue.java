package io.pgbroker.test;

import java.time.Duration;
import java.time.Instant;

import io.pgbroker.cluster.Node;
import io.pgbroker.cron.Materialiser;
import io.pgbroker.listener.ManualWorker;
import io.pgbroker.store.Database;
import io.pgbroker.store.FiringStore;
import io.pgbroker.store.Hints;
import io.pgbroker.store.TestStore;
import io.pgbroker.store.UpkeepStore;

import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * Does by hand what a node's loops do, on a clock that can be moved.
 */
final class ManualQueue {

	private static final int MAX_RUNS = 10_000;

	private final Database database;

	private final Node node;

	private final ManualWorker worker;

	private final Materialiser materialiser;

	private final TestStore store;

	private Duration offset = Duration.ZERO;

	ManualQueue(Database database, Node node, ManualWorker worker, Materialiser materialiser) {
		this.database = database;
		this.node = node;
		this.worker = worker;
		this.materialiser = materialiser;
		this.store = new TestStore(database);
	}

	void reset() {
		this.store.clear();
		skip(this.offset.negated());
		new FiringStore(this.database).applyDeclarations();
	}

	Instant now() {
		return this.store.now();
	}

	void skip(Duration time) {
		this.offset = this.offset.plus(time);
		this.database.moveClock(this.offset);
		this.node.renewNow();
	}

	int advance(Duration time) {
		Instant last = now();
		Instant end = last.plus(time);
		int runs = drain();
		while (last.isBefore(end)) {
			last = this.store.nextEventAfter(last).filter(end::isAfter).orElse(end);
			Duration ahead = Duration.between(now(), last);
			skip(ahead.isNegative() ? Duration.ZERO : ahead);
			runs = bounded(runs + drain());
		}
		return runs;
	}

	int drain() {
		Assert.state(!TransactionSynchronizationManager.isActualTransactionActive(),
				"Jobs cannot run inside the test's transaction, since they have not committed. Remove @Transactional from the test.");
		int runs = 0;
		int ran;
		do {
			releaseWhatIsDue();
			ran = this.worker.runNext();
			runs = bounded(runs + ran);
		}
		while (ran > 0);
		return runs;
	}

	private void releaseWhatIsDue() {
		UpkeepStore upkeep = new UpkeepStore(this.database);
		this.materialiser.stepNow();
		boolean more = true;
		while (more) {
			more = upkeep.resolve(MAX_RUNS).has(Hints.Event.RECHECK);
		}
		upkeep.promote(Instant.EPOCH, MAX_RUNS, new Hints());
	}

	private static int bounded(int runs) {
		Assert.state(runs <= MAX_RUNS, "Over " + MAX_RUNS
				+ " jobs have run. Does a handler enqueue itself for ever? To pass a frequent schedule, use skip.");
		return runs;
	}

}
