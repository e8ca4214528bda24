package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The ready jobs of one type and tenant.
 *
 * @param tenant empty for no tenant, as in the tables
 */
public record Lane(String type, String tenant) {

	public static Lane of(String type) {
		return new Lane(type, "");
	}

	public static Lane read(ResultSet row) throws SQLException {
		return new Lane(row.getString("type"), row.getString("tenant"));
	}

}
