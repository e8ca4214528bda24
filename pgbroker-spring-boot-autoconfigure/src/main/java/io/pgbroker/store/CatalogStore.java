package io.pgbroker.store;

import java.util.List;
import java.util.Optional;

/**
 * What PostgreSQL's catalog says about the server, its roles and the application's
 * routines.
 */
public final class CatalogStore {

	private final Sql sql;

	public CatalogStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * It raises no error where the tables are missing.
	 */
	public Fingerprint fingerprint(String schema) {
		return this.sql.queryOne("""
				SELECT pg_catalog.concat_ws(' ', system_identifier,
				    (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()),
				    ARRAY(SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
				          WHERE nspname = ? AND relname IN ('job', 'ready') ORDER BY relname)),
				    pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::numeric::text,
				    pg_catalog.pg_is_in_recovery()
				FROM pg_catalog.pg_control_system()""",
				(row, index) -> new Fingerprint(row.getString(1), row.getString(2), row.getBoolean(3)), schema);
	}

	public Optional<Role> role(String name) {
		return this.sql.queryFirst("""
				SELECT pg_catalog.pg_has_role(session_user, oid, 'MEMBER'), rolsuper OR rolbypassrls
				FROM pg_catalog.pg_roles WHERE rolname = ?""",
				(row, index) -> new Role(row.getBoolean(1), row.getBoolean(2)), name);
	}

	/**
	 * Return a statement that calls it, for each function or procedure of this name that
	 * can take a payload.
	 * @param name as it is written in SQL
	 */
	public List<Routine> routines(String name) {
		return this.sql.query(
				"""
						SELECT format('%s %I.%I(?::%s)', CASE WHEN prokind = 'p' THEN 'CALL' ELSE 'SELECT' END, nspname, proname,
						              proargtypes[0]::regtype), proargtypes[0] = 'bytea'::regtype
						FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace, pg_catalog.parse_ident(?) AS name
						WHERE (name = ARRAY[nspname, proname]::text[] COLLATE "C"
						       OR (name = ARRAY[proname]::text[] COLLATE "C" AND pg_catalog.pg_function_is_visible(p.oid)))
						  AND prokind IN ('f', 'p') AND pronargs > 0 AND pronargs - pronargdefaults <= 1
						  AND proargtypes[0] = ANY ('{json,jsonb,text,bytea}'::regtype[])""",
				(row, index) -> new Routine(row.getString(1), row.getBoolean(2)), name);
	}

	/**
	 * A role.
	 *
	 * @param canBeTaken whether the application's user is a member
	 */
	public record Role(boolean canBeTaken, boolean bypassesRowLevelSecurity) {
	}

	/**
	 * A statement whose one parameter is the payload.
	 */
	public record Routine(String call, boolean takesBytes) {
	}

}
