package io.pgbroker.internal.jdbc;

/**
 * What tells pgbroker's tables in one database from any others.
 *
 * @param tables the identifiers of the cluster, the database and the tables, which a
 * physical copy shares
 * @param started when the server was started, which tells such a copy apart
 * @param replica whether the server only replays what another has written
 */
public record Fingerprint(String tables, String started, boolean replica) {

	/**
	 * It raises no error where the tables are missing.
	 */
	public static Fingerprint read(Sql sql, String schema) {
		return sql.queryOne("""
				SELECT pg_catalog.concat_ws(' ', system_identifier,
				    (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()),
				    ARRAY(SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
				          WHERE nspname = ? AND relname IN ('job', 'ready') ORDER BY relname)),
				    pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::numeric::text,
				    pg_catalog.pg_is_in_recovery()
				FROM pg_catalog.pg_control_system()""",
				(row, index) -> new Fingerprint(row.getString(1), row.getString(2), row.getBoolean(3)), schema);
	}

}
