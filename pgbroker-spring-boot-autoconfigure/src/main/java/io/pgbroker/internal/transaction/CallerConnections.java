package io.pgbroker.internal.transaction;

import java.sql.Connection;
import java.sql.SQLException;

import io.pgbroker.internal.jdbc.Database;
import io.pgbroker.internal.jdbc.DedicatedConnections;
import io.pgbroker.internal.jdbc.Fingerprint;
import io.pgbroker.internal.jdbc.Sql;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.InvalidDataAccessApiUsageException;

/**
 * Makes sure that a connection that a caller passes leads to pgbroker's own tables,
 * however its URL is spelt.
 */
public final class CallerConnections {

	private final Database database;

	private final DedicatedConnections connections;

	private volatile @Nullable Fingerprint ours;

	public CallerConnections(Database database, DedicatedConnections connections) {
		this.database = database;
		this.connections = connections;
	}

	public Sql verified(Connection connection) {
		try {
			if (!connection.isWrapperFor(PGConnection.class)) {
				throw refusal("is not to PostgreSQL");
			}
			if (connection.isReadOnly()) {
				throw refusal("is read-only");
			}
			Fingerprint theirs = fingerprint(connection);
			// Ours changes when the server restarts.
			if (!theirs.equals(this.ours) && !theirs.equals(readOurs())) {
				throw refusal(
						"leads to another database than pgbroker's DataSource, or to a copy, where no worker would find the job");
			}
			return this.database.on(connection);
		}
		catch (SQLException ex) {
			throw new DataAccessResourceFailureException("The connection could not be checked", ex);
		}
	}

	/**
	 * Past the pool, whose last connection the caller may be holding.
	 */
	private Fingerprint readOurs() throws SQLException {
		try (Connection own = this.database.openUnrouted(this.connections)) {
			Fingerprint fingerprint = Fingerprint.read(this.database.committingOn(own), this.database.schema());
			this.ours = fingerprint;
			return fingerprint;
		}
	}

	private Fingerprint fingerprint(Connection connection) {
		return Fingerprint.read(this.database.on(connection), this.database.schema());
	}

	private static InvalidDataAccessApiUsageException refusal(String reason) {
		return new InvalidDataAccessApiUsageException("No job was enqueued, since the connection " + reason + ".");
	}

}
