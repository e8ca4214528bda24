package io.pgbroker.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

import org.springframework.jdbc.support.JdbcUtils;

/**
 * Opens connections that are never shared, and so may carry session state.
 *
 * @param source where they come from, which is outside the pool wherever possible
 * @param hasDirectUrl whether the user vouches that they pass no transaction pooler
 */
public record DedicatedConnections(Source source, boolean hasDirectUrl) {

	public Connection open() throws SQLException {
		return this.source.open();
	}

	/**
	 * Close the connection for good. If a pool lent it, the pool will find it broken.
	 */
	public static void discard(Connection connection) {
		try {
			PgDriver.physical(connection).close();
		}
		catch (SQLException ex) {
			// Already closed.
		}
		JdbcUtils.closeConnection(connection);
	}

	/**
	 * Opens one connection.
	 */
	public interface Source {

		Connection open() throws SQLException;

	}

}
