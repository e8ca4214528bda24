package io.pgbroker.chaos;

import io.pgbroker.chaos.Invariant.Violation;
import io.pgbroker.fixture.TestCluster;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.jdbc.core.JdbcTemplate;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Shows that each invariant can fail, by damaging a sound ledger in one place.
 */
class InvariantTests {

	private static final String ONE_FINISHED_JOB = """
			INSERT INTO ledger.acknowledged VALUES (7);
			INSERT INTO ledger.enqueued SELECT 7, id, 'atomic' FROM pgbroker.enqueue_all('{atomic}', '{0}', '{0}', '{}', '{}', '{}', '{}');
			INSERT INTO ledger.run VALUES (7, 1, 'STARTED'), (7, 1, 'RETURNED');
			INSERT INTO ledger.effect VALUES (7);
			INSERT INTO pgbroker.schedule (name, cron, zone, type, next_at, missed) VALUES ('tick', '', '', '', to_timestamp(3), 1);
			INSERT INTO ledger.schedule VALUES ('tick', to_timestamp(0));
			INSERT INTO ledger.firing VALUES ('tick', to_timestamp(0)), ('tick', to_timestamp(2));
			INSERT INTO ledger.flow VALUES (10, 11, 12, 13);
			INSERT INTO ledger.step SELECT id, 'flow-' || type, 'k', to_timestamp(at), to_timestamp(at + 1)
			FROM (VALUES (11, 'ordered', 0), (12, 'limited', 0), (13, 'child', 2), (10, 'success', 4), (10, 'completion', 4)) s (id, type, at);
			INSERT INTO ledger.durable VALUES (1, 0);
			INSERT INTO ledger.signal VALUES (1, 1), (1, 2);
			INSERT INTO ledger.durable_step
			VALUES (1, 'first', NULL), (1, 'early', 1), (1, 'timed', NULL), (1, 'late', 2), (1, 'leftover', NULL), (1, 'last', NULL);
			INSERT INTO ledger.durable_child VALUES (1, 30);
			DELETE FROM pgbroker.ready;
			SELECT pgbroker.succeed('{1}', '{0}')""";

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	private final JdbcTemplate jdbc = this.cluster.database().jdbc();

	@BeforeEach
	void soundLedger() {
		Ledger.install(this.jdbc);
		this.jdbc.execute(ONE_FINISHED_JOB);
		assertThat(Invariant.check(this.jdbc)).isEmpty();
	}

	@ParameterizedTest
	@EnumSource
	void damageIsFound(Invariant invariant) {
		this.jdbc.execute(switch (invariant) {
			case ACKNOWLEDGED_ENQUEUE_IS_KEPT -> "INSERT INTO ledger.acknowledged VALUES (8)";
			case COMMITTED_JOB_FINISHED -> "INSERT INTO ledger.enqueued VALUES (8, 2, 'plain')";
			case SUCCEEDED_JOB_RAN_TO_ITS_END -> "DELETE FROM ledger.run WHERE event = 'RETURNED'";
			case ROLLED_BACK_JOB_NEVER_RAN -> "INSERT INTO ledger.run VALUES (8, 1, 'STARTED')";
			case EFFECT_HAPPENED_EXACTLY_ONCE -> "DELETE FROM ledger.effect";
			case CANCEL_TOLD_THE_TRUTH -> "INSERT INTO ledger.cancel VALUES (1, true)";
			case NO_FIRING_IS_DOUBLED -> "INSERT INTO ledger.firing VALUES ('tick', to_timestamp(2))";
			case NO_FIRING_IS_SILENTLY_MISSED -> "DELETE FROM ledger.firing WHERE at = to_timestamp(0)";
			case LIMIT_OF_ONE_HELD ->
				"INSERT INTO ledger.step VALUES (20, 'flow-limited', '', to_timestamp(0.5), now())";
			case KEY_RAN_IN_ORDER -> "INSERT INTO ledger.step VALUES (5, 'flow-ordered', 'k', now(), now())";
			case CHILD_RAN_ONCE_AFTER_ITS_PARENTS -> "UPDATE ledger.step SET ended = now() WHERE id = 12";
			case EACH_CALLBACK_RAN_ONCE_AT_THE_END ->
				"INSERT INTO ledger.step SELECT * FROM ledger.step WHERE type = 'flow-success'";
			case STEP_HAPPENED_EXACTLY_ONCE -> "INSERT INTO ledger.durable_step VALUES (1, 'first', NULL)";
			case COMMITTED_SIGNAL_WAS_READ_ONCE -> "INSERT INTO ledger.signal VALUES (1, 3)";
			case CHILD_WAS_SPAWNED_ONCE -> "INSERT INTO ledger.durable_child VALUES (1, 31)";
			case ROLLED_BACK_SIGNAL_WAS_NEVER_READ -> "DELETE FROM ledger.signal WHERE serial = 2";
			case NO_WAITER_IS_STUCK -> "INSERT INTO ledger.durable VALUES (2, 0)";
			case NOTHING_IS_LEFT -> "INSERT INTO pgbroker.failed VALUES (2, now())";
			case NO_DEADLOCK -> "INSERT INTO ledger.server_log VALUES ('[1] ERROR:  deadlock detected')";
		});
		assertThat(Invariant.check(this.jdbc)).extracting(Violation::invariant).containsExactly(invariant);
	}

	@Test
	void skippedStepMissingChildAndSignalThatWasReadTwiceAreFound() {
		this.jdbc.execute("""
				DELETE FROM ledger.durable_step WHERE name = 'last';
				DELETE FROM ledger.durable_child;
				UPDATE ledger.durable_step SET serial = 2 WHERE name = 'leftover'""");
		assertThat(Invariant.check(this.jdbc)).extracting(Violation::invariant)
			.containsExactly(Invariant.STEP_HAPPENED_EXACTLY_ONCE, Invariant.COMMITTED_SIGNAL_WAS_READ_ONCE,
					Invariant.CHILD_WAS_SPAWNED_ONCE);
	}

	@Test
	void effectOfACancelledJobIsFound() {
		this.jdbc.execute("UPDATE pgbroker.history SET cancelled = true; INSERT INTO ledger.cancel VALUES (1, true)");
		assertThat(Invariant.check(this.jdbc)).extracting(Violation::invariant)
			.containsExactly(Invariant.EFFECT_HAPPENED_EXACTLY_ONCE);
	}

}
