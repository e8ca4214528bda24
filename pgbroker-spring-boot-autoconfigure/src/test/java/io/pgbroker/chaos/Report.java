package io.pgbroker.chaos;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

import io.pgbroker.chaos.Invariant.Violation;

import org.springframework.jdbc.core.JdbcTemplate;

/**
 * What a run did, and what it found.
 *
 * @param figures counts, by what they count
 */
record Report(long seed, String server, Duration took, Map<String, Long> figures, List<Fault> faults,
		List<Violation> violations) {

	/**
	 * A run is repeated if it is neither a job's first nor follows a planned failure.
	 */
	private static final String FIGURES = """
			SELECT (SELECT count(*) FROM ledger.enqueued) AS "jobs committed",
			       (SELECT count(*) FROM ledger.enqueued WHERE serial < 0) AS "  by handlers",
			       (SELECT count(*) FROM pgbroker.history WHERE NOT cancelled AND type !~ '^(tick|flow)-') AS "  succeeded",
			       (SELECT count(*) FROM pgbroker.history WHERE cancelled) AS "  cancelled",
			       ?::bigint AS "jobs rolled back",
			       (SELECT count(*) FROM ledger.effect) AS "transactional effects",
			       (SELECT count(*) FROM ledger.firing) AS "schedule firings",
			       (SELECT sum(missed + overlapped)::bigint FROM pgbroker.schedule) AS "  left out, and counted",
			       (SELECT count(*) FROM ledger.flow) AS "workflows",
			       (SELECT count(*) FROM ledger.durable) AS "durable workflows",
			       (SELECT count(*) FROM ledger.durable_step) AS "  transactional steps",
			       (SELECT count(*) FROM ledger.signal) AS "  signals committed",
			       (SELECT coalesce(max(serial), 0) - count(*) FROM ledger.signal) AS "  signals rolled back",
			       (SELECT count(*) FROM ledger.durable_step WHERE name = 'timed' AND serial IS NULL) AS "  waits timed out",
			       count(*) FILTER (WHERE thrown) AS "planned failures",
			       coalesce(sum(greatest(starts - 1 - thrown::integer, 0)), 0)::bigint AS "repeated runs"
			FROM (SELECT count(*) FILTER (WHERE event = 'STARTED') AS starts, bool_or(event = 'THROWN') AS thrown
			      FROM ledger.run GROUP BY job_id) runs""";

	static Map<String, Long> figures(JdbcTemplate jdbc, long rolledBack) {
		Map<String, Long> figures = new LinkedHashMap<>();
		jdbc.queryForMap(FIGURES, rolledBack).forEach((name, count) -> figures.put(name, (Long) count));
		return figures;
	}

	String text() {
		StringBuilder text = new StringBuilder(
				"Seed " + this.seed + ", PostgreSQL " + this.server + ", " + this.took.toSeconds() + " s\n");
		this.figures.forEach((name, count) -> text.append(line(name, count)));
		text.append(line("faults", this.faults.size()));
		EnumSet.copyOf(this.faults)
			.forEach((kind) -> text.append(line("  " + kind, Collections.frequency(this.faults, kind))));
		text.append(line("violations", this.violations.stream().mapToLong(Violation::count).sum()));
		for (Violation violation : this.violations) {
			text.append(line("  " + violation.invariant(), violation.count()));
			violation.examples().forEach((example) -> text.append("    ").append(example).append('\n'));
		}
		return text.toString();
	}

	private static String line(String name, long count) {
		return String.format(Locale.ROOT, "%-32s %,10d\n", name, count);
	}

}
