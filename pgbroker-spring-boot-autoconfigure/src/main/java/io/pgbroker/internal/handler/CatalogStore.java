package io.pgbroker.internal.handler;

import java.util.List;
import java.util.Optional;

import io.pgbroker.internal.jdbc.Sql;

/**
 * What PostgreSQL's catalog says about roles and the application's routines.
 */
final class CatalogStore {

	private final Sql sql;

	CatalogStore(Sql sql) {
		this.sql = sql;
	}

	Optional<Role> role(String name) {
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
	List<Routine> routines(String name) {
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
	record Role(boolean canBeTaken, boolean bypassesRowLevelSecurity) {
	}

	/**
	 * A statement whose one parameter is the payload.
	 */
	record Routine(String call, boolean takesBytes) {
	}

}
