package io.pgbroker.internal.enqueue;

import io.pgbroker.fixture.TestNode;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs work at the points that follow a transaction. Spring swallows what most of them
 * throw, so tests look at what was stored.
 */
class Callbacks {

	private final ApplicationEventPublisher events;

	Callbacks(ApplicationEventPublisher events) {
		this.events = events;
	}

	static void afterCommit(Runnable work) {
		TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

			@Override
			public void afterCommit() {
				work.run();
			}

		});
	}

	static void afterCompletion(Runnable work) {
		TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {

			@Override
			public void afterCompletion(int status) {
				work.run();
			}

		});
	}

	void inListener(TransactionPhase phase, Runnable work) {
		this.events.publishEvent(new Event(phase, work));
	}

	/**
	 * Enqueue one job from each kind of callback that follows a commit.
	 */
	void enqueueFromEach(TestNode node) {
		afterCommit(() -> node.enqueue("afterCommit"));
		afterCompletion(() -> node.enqueue("afterCompletion"));
		inListener(TransactionPhase.AFTER_COMMIT, () -> node.enqueue("listener"));
	}

	@Transactional
	void inTransactionalMethod(Runnable work) {
		work.run();
	}

	@TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
	void onBeforeCommit(Event event) {
		event.runIn(TransactionPhase.BEFORE_COMMIT);
	}

	@TransactionalEventListener
	void onCommit(Event event) {
		event.runIn(TransactionPhase.AFTER_COMMIT);
	}

	@TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
	void onRollback(Event event) {
		event.runIn(TransactionPhase.AFTER_ROLLBACK);
	}

	record Event(TransactionPhase phase, Runnable work) {

		void runIn(TransactionPhase current) {
			if (current == this.phase) {
				this.work.run();
			}
		}

	}

}
