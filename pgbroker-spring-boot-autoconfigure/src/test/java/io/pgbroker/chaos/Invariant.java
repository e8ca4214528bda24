package io.pgbroker.chaos;

import java.sql.ResultSet;
import java.util.ArrayList;
import java.util.List;

import org.springframework.jdbc.core.JdbcTemplate;

/**
 * What must hold after a run. Each is a query over the {@link Ledger} and pgbroker's
 * tables that returns one row for each violation.
 */
enum Invariant {

	ACKNOWLEDGED_ENQUEUE_IS_KEPT("""
			SELECT serial FROM ledger.acknowledged a
			WHERE NOT EXISTS (SELECT FROM ledger.enqueued e WHERE e.serial = a.serial)"""),

	COMMITTED_JOB_FINISHED("""
			SELECT serial, job_id FROM ledger.enqueued
			WHERE NOT EXISTS (SELECT FROM pgbroker.history WHERE id = job_id)"""),

	SUCCEEDED_JOB_RAN_TO_ITS_END("""
			SELECT id FROM pgbroker.history
			WHERE NOT cancelled AND type !~ '^(tick|flow)-'
			  AND NOT EXISTS (SELECT FROM ledger.run WHERE job_id = id AND event = 'RETURNED')"""),

	ROLLED_BACK_JOB_NEVER_RAN("""
			SELECT serial, job_id FROM ledger.run r
			WHERE event = 'STARTED'
			  AND NOT EXISTS (SELECT FROM ledger.enqueued e WHERE (e.serial, e.job_id) = (r.serial, r.job_id))"""),

	/**
	 * Once for a job that succeeded, and never for any other.
	 */
	EFFECT_HAPPENED_EXACTLY_ONCE("""
			SELECT serial, coalesce(effects, 0) AS effects, due IS NOT NULL AS succeeded
			FROM (SELECT serial, count(*) AS effects FROM ledger.effect GROUP BY serial) happened
			    FULL JOIN (SELECT serial, 1 AS due FROM ledger.enqueued e JOIN pgbroker.history h ON h.id = e.job_id
			               WHERE e.type = 'atomic' AND NOT cancelled) expected USING (serial)
			WHERE effects IS DISTINCT FROM due"""),

	CANCEL_TOLD_THE_TRUTH("""
			SELECT id, cancelled, answer FROM pgbroker.history LEFT JOIN ledger.cancel ON job_id = id
			WHERE CASE WHEN job_id IS NULL THEN cancelled ELSE cancelled <> answer END"""),

	NO_FIRING_IS_DOUBLED("SELECT name, at FROM ledger.firing GROUP BY name, at HAVING count(*) > 1"),

	/**
	 * Each second has fired or is counted as left out, and none is if the schedule
	 * catches up.
	 */
	NO_FIRING_IS_SILENTLY_MISSED(
			"""
					SELECT name, fired, missed, overlapped, first_at, next_at
					FROM pgbroker.schedule s LEFT JOIN ledger.schedule USING (name),
					    LATERAL (SELECT count(DISTINCT at) AS fired, min(at) AS first_fired FROM ledger.firing WHERE name = s.name) f
					WHERE fired + missed + overlapped IS DISTINCT FROM date_part('epoch', next_at - coalesce(first_at, first_fired))
					   OR (misfire = 'CATCH_UP' AND missed + overlapped > 0)"""),

	LIMIT_OF_ONE_HELD("""
			SELECT id FROM (SELECT id, began, lag(ended) OVER (ORDER BY began) AS last_ended
			                FROM ledger.step WHERE type = 'flow-limited') runs
			WHERE began < last_ended"""),

	KEY_RAN_IN_ORDER("""
			SELECT id FROM (SELECT id, began, lag(ended) OVER (PARTITION BY key ORDER BY id) AS last_ended
			                FROM ledger.step WHERE type = 'flow-ordered') runs
			WHERE began < last_ended"""),

	CHILD_RAN_ONCE_AFTER_ITS_PARENTS("""
			SELECT child FROM ledger.flow
			    LEFT JOIN ledger.step o ON o.id = ordered LEFT JOIN ledger.step l ON l.id = limited
			    LEFT JOIN ledger.step c ON c.id = child AND c.began > o.ended AND c.began > l.ended
			GROUP BY child HAVING count(c.id) <> 1"""),

	EACH_CALLBACK_RAN_ONCE_AT_THE_END("""
			SELECT group_id, array_agg(callback.type) FROM ledger.flow
			    LEFT JOIN ledger.step c ON c.id = child LEFT JOIN ledger.step callback ON callback.id = group_id
			GROUP BY group_id
			HAVING array_agg(callback.type ORDER BY callback.type) IS DISTINCT FROM '{flow-completion,flow-success}'
			    OR bool_or(callback.began < c.ended)"""),

	/**
	 * This and the next two leave a workflow that has not ended to
	 * {@link #NO_WAITER_IS_STUCK}.
	 */
	STEP_HAPPENED_EXACTLY_ONCE("""
			SELECT job_id, name, count(s.job_id) FROM ledger.durable JOIN pgbroker.history ON id = job_id
			    CROSS JOIN unnest('{first,early,timed,late,leftover,last}'::text[]) AS due (name)
			    LEFT JOIN ledger.durable_step s USING (job_id, name)
			GROUP BY job_id, name HAVING count(s.job_id) <> 1"""),

	COMMITTED_SIGNAL_WAS_READ_ONCE("""
			SELECT job_id, serial, count(s.name) FROM ledger.signal JOIN pgbroker.history ON id = job_id
			    LEFT JOIN ledger.durable_step s USING (job_id, serial)
			GROUP BY job_id, serial HAVING count(s.name) <> 1"""),

	CHILD_WAS_SPAWNED_ONCE("""
			SELECT job_id, array_agg(child_id) FROM ledger.durable JOIN pgbroker.history ON id = job_id
			    LEFT JOIN ledger.durable_child USING (job_id)
			GROUP BY job_id HAVING count(child_id) <> 1"""),

	ROLLED_BACK_SIGNAL_WAS_NEVER_READ("""
			SELECT job_id, serial FROM ledger.durable_step WHERE serial IS NOT NULL
			EXCEPT SELECT job_id, serial FROM ledger.signal"""),

	NO_WAITER_IS_STUCK("""
			SELECT job_id, reason, step_name FROM ledger.durable LEFT JOIN pgbroker.blocked b ON b.id = job_id
			WHERE NOT EXISTS (SELECT FROM pgbroker.history h WHERE h.id = job_id)"""),

	NOTHING_IS_LEFT("""
			SELECT 'job' AS place, id FROM pgbroker.job
			UNION ALL SELECT 'ready', id FROM pgbroker.ready
			UNION ALL SELECT 'scheduled', id FROM pgbroker.scheduled
			UNION ALL SELECT 'failed', id FROM pgbroker.failed
			UNION ALL SELECT 'blocked', id FROM pgbroker.blocked
			UNION ALL SELECT 'key_queue', id FROM pgbroker.key_queue
			UNION ALL SELECT 'receipt', job_id FROM pgbroker.receipt
			UNION ALL SELECT 'lease', number FROM pgbroker.lease"""),

	NO_DEADLOCK("SELECT line FROM ledger.server_log WHERE line LIKE '%deadlock detected%'");

	private static final int MAX_EXAMPLES = 5;

	private final String query;

	Invariant(String query) {
		this.query = query;
	}

	/**
	 * Return the invariants that do not hold.
	 */
	static List<Violation> check(JdbcTemplate jdbc) {
		List<Violation> violations = new ArrayList<>();
		for (Invariant invariant : values()) {
			jdbc.query("""
					SELECT count(*), (array_agg(row_to_json(found)::text))[:%d] FROM (%s) found HAVING count(*) > 0"""
				.formatted(MAX_EXAMPLES, invariant.query), (ResultSet row) -> {
					violations
						.add(new Violation(invariant, row.getLong(1), List.of((String[]) row.getArray(2).getArray())));
				});
		}
		return violations;
	}

	record Violation(Invariant invariant, long count, List<String> examples) {
	}

}
