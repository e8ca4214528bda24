package io.pgbroker.internal.schema;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

import io.pgbroker.fixture.TestDatabase;

import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Freezes what {@link Version1Application} wrote into SQL, and loads that again. Times
 * are kept relative to the moment of freezing, so the rows do not age.
 */
final class Version1Rows {

	private static final String TOPIC = "<topic>";

	private Version1Rows() {
	}

	static void load(TestDatabase database, String topic) throws IOException {
		String rows = new ClassPathResource("io/pgbroker/schema/version-1/rows.sql")
			.getContentAsString(StandardCharsets.UTF_8);
		database.jdbc().execute(rows.replace(TOPIC, topic));
		// Saves waiting until the killed node counts as dead.
		database.jdbc().execute("UPDATE pgbroker.node SET lease = '1 ms'");
	}

	static String freeze(TestDatabase database, String topic) {
		JdbcTemplate jdbc = database.jdbc();
		String now = jdbc.queryForObject("SELECT now()::text", String.class);
		StringBuilder sql = new StringBuilder(
				"""
						-- What Version1Application left behind on the released jar. ReleasedJarChecks writes this file. Do not edit it.
						DELETE FROM pgbroker.installation;
						DELETE FROM pgbroker.history_slot;
						DELETE FROM pgbroker.outbox_relay;
						""");
		for (String table : tables(jdbc)) {
			List<String> rows = jdbc
				.queryForList("SELECT concat_ws(', ', " + literals(jdbc, table, now) + ") FROM " + table, String.class);
			if (!rows.isEmpty()) {
				sql.append("INSERT INTO " + table + " VALUES\n    (" + String.join("),\n    (", rows) + ");\n");
			}
		}
		jdbc.queryForList("""
				SELECT format('SELECT setval(''pgbroker.%s'', %s);', sequencename, last_value) FROM pg_sequences
				WHERE schemaname = 'pgbroker' AND last_value IS NOT NULL ORDER BY 1""", String.class)
			.forEach((statement) -> sql.append(statement).append('\n'));
		return sql.toString().replace(topic, TOPIC);
	}

	static List<String> tables(JdbcTemplate jdbc) {
		return jdbc.queryForList("SELECT 'pgbroker.' || unnest(pgbroker.own_tables()) UNION ALL SELECT 'written'",
				String.class);
	}

	/**
	 * Return an expression for each column that gives its value as SQL. The epoch and
	 * infinity are markers, and stay as they are.
	 */
	private static String literals(JdbcTemplate jdbc, String table, String now) {
		return jdbc.queryForObject(
				"""
						SELECT string_agg(format(CASE WHEN atttypid <> 'timestamptz'::regtype THEN 'quote_nullable(%1$I)' ELSE $$
						    CASE WHEN %1$I > '2000-01-01' AND isfinite(%1$I)
						         THEN 'now() + ' || quote_literal(extract(epoch FROM %1$I - %2$L)::numeric(20, 6) || ' s')
						         ELSE quote_nullable(%1$I) END $$ END, attname, ?), ', ' ORDER BY attnum)
						FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0""",
				String.class, now, table);
	}

}
