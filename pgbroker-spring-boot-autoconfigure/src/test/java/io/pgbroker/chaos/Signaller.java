package io.pgbroker.chaos;

import java.util.Random;
import java.util.concurrent.ExecutionException;

import io.pgbroker.fixture.TestNode;

/**
 * Starts {@link DurableFlows}, and signals each over the next few rounds. The ledger
 * counts the rounds in the transaction that signals, so one that a fault or a rollback
 * undoes is played again, with new serials.
 */
final class Signaller implements AutoCloseable {

	private static final int ROUNDS = 5;

	private final TestNode producer;

	private final Random random;

	private final Repeater repeater;

	private long serial;

	Signaller(TestNode producer, long seed) {
		this.producer = producer;
		this.random = new Random(seed);
		this.repeater = new Repeater(200, () -> {
			startWorkflow();
			playRound(this.random.nextInt(4) == 0);
		});
	}

	/**
	 * Its first signal commits with it, and so comes before the wait.
	 */
	private void startWorkflow() {
		this.producer.transactions().executeWithoutResult((status) -> {
			long id = this.producer.enqueue(DurableFlows.TYPE);
			this.producer.jdbc().update("INSERT INTO ledger.durable VALUES (?, ?)", id, ROUNDS);
			send(id, DurableFlows.GO);
		});
	}

	private void playRound(boolean rollBack) {
		this.producer.transactions().executeWithoutResult((status) -> {
			this.producer.jdbc()
				.query("UPDATE ledger.durable SET rounds_left = rounds_left - 1 WHERE rounds_left > 0 RETURNING *",
						(row, index) -> new Turn(row.getLong("job_id"), row.getInt("rounds_left")))
				.forEach(this::play);
			if (rollBack) {
				status.setRollbackOnly();
			}
		});
	}

	private void play(Turn turn) {
		if (turn.roundsLeft() == 0) {
			send(turn.job(), DurableFlows.GO);
		}
		else if (turn.roundsLeft() == turn.job() % (ROUNDS + 2)) {
			send(turn.job(), DurableFlows.EXTRA);
		}
	}

	private void send(long job, String name) {
		this.serial++;
		this.producer.jobs().signal(job, name, this.serial);
		this.producer.jdbc().update("INSERT INTO ledger.signal VALUES (?, ?)", job, this.serial);
	}

	/**
	 * Start no more workflows, and send the signals that the others still need.
	 */
	void finish() throws InterruptedException, ExecutionException {
		close();
		Waits.until("every workflow has its signals", () -> {
			Repeater.attempt(() -> playRound(false));
			return this.producer.jdbc().queryForList("SELECT FROM ledger.durable WHERE rounds_left > 0").isEmpty();
		});
	}

	@Override
	public void close() throws InterruptedException, ExecutionException {
		this.repeater.close();
	}

	private record Turn(long job, int roundsLeft) {
	}

}
