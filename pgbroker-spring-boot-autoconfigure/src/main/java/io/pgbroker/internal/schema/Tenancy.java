package io.pgbroker.internal.schema;

import java.util.Optional;

import org.springframework.jdbc.core.JdbcTemplate;

/**
 * What nodes and the schema must agree on about tenants.
 *
 * @param setting the one that holds a transaction's tenant
 * @param enforced whether row-level security is on
 */
public record Tenancy(String setting, boolean enforced) {

	public static final Tenancy DEFAULT = new Tenancy("app.tenant", false);

	/**
	 * Return the schema's, unless it is not installed.
	 */
	static Optional<Tenancy> read(JdbcTemplate jdbc, String schema) {
		if (jdbc.queryForList(
				"SELECT FROM pg_catalog.pg_proc WHERE proname = 'tenancy_enforced' AND pronamespace = pg_catalog.to_regnamespace(?)",
				'"' + schema + '"')
			.isEmpty()) {
			return Optional.empty();
		}
		return Optional.of(jdbc.queryForObject(
				"SELECT \"%s\".tenant_setting(), \"%s\".tenancy_enforced()".formatted(schema, schema),
				(row, index) -> new Tenancy(row.getString(1), row.getBoolean(2))));
	}

	/**
	 * Only a choice replaces a default. A node that merely lacks the properties must
	 * never undo one.
	 */
	boolean mayReplace(Tenancy installed) {
		return installed.equals(DEFAULT) || (this.enforced && this.setting.equals(installed.setting));
	}

	String statement(String schema) {
		return "SELECT \"" + schema + "\".configure_tenancy('" + this.setting + "', " + this.enforced + ")";
	}

	@Override
	public String toString() {
		return "setting=" + this.setting + " and rls=" + this.enforced;
	}

}
