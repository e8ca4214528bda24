package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The ready jobs of one type and tenant.
 *
 * @param tenant empty for no tenant, as in the tables
 */
public record Lane(String type, String tenant) implements Claimable {

	public static Lane of(String type) {
		return new Lane(type, "");
	}

	public static Lane read(ResultSet row) throws SQLException {
		return new Lane(row.getString("type"), row.getString("tenant"));
	}

	/**
	 * Return what to claim in place of this lane, if its jobs count against the limits of
	 * the given type. Without tenants, that type still competes with the others by
	 * priority.
	 */
	public Claimable limitedAs(String limitedType) {
		return this.tenant.isEmpty() ? of(limitedType) : new LimitedType(limitedType);
	}

}
