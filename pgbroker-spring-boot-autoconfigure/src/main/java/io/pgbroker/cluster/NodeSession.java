package io.pgbroker.cluster;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;

import org.postgresql.PGNotification;
import org.postgresql.core.BaseConnection;

import org.springframework.beans.DirectFieldAccessor;

import io.pgbroker.store.Database;
import io.pgbroker.store.DedicatedConnections;
import io.pgbroker.store.NodeStore;
import io.pgbroker.store.NotificationStore;
import io.pgbroker.store.Sql;

/**
 * A node's own connection, from opening to loss. It is outside the pool, so handlers that
 * hold every pooled connection cannot silence the heartbeat.
 */
public final class NodeSession {

	static final String NEXT_LINGER = "pgStream.nextStreamAvailableCheckTime";

	private final Connection connection;

	private final BaseConnection driver;

	private final Sql sql;

	private final NodeStore store;

	private final boolean direct;

	private NodeSession(Connection connection, Database database, UUID node, boolean saidToBeDirect)
			throws SQLException {
		this.connection = connection;
		this.driver = connection.unwrap(BaseConnection.class);
		this.sql = database.committingOn(connection);
		this.store = new NodeStore(this.sql, node);
		// A pooler makes up the process id that it gives its clients.
		this.direct = saidToBeDirect || this.store.backendPid() == this.driver.getBackendPID();
		if (this.direct) {
			new NotificationStore(this.sql, database.schema()).listen();
			stopLingering(this.driver);
		}
	}

	/**
	 * After each notification, the driver waits a millisecond for another before it hands
	 * over any. That is a third of a job's way to another node, and a dense stream of
	 * them would hold up the heartbeat. The driver has no setting for it, and one that
	 * lacks this field is only slower.
	 */
	private static void stopLingering(BaseConnection driver) {
		DirectFieldAccessor executor = new DirectFieldAccessor(driver.getQueryExecutor());
		if (executor.getPropertyType(NEXT_LINGER) == long.class) {
			executor.setPropertyValue(NEXT_LINGER, Long.MAX_VALUE);
		}
	}

	static NodeSession open(DedicatedConnections connections, Database database, UUID node, Duration networkTimeout)
			throws SQLException {
		Connection connection = connections.open();
		try {
			connection.setNetworkTimeout(Runnable::run, (int) networkTimeout.toMillis());
			return new NodeSession(connection, database, node, connections.hasDirectUrl());
		}
		catch (SQLException | RuntimeException ex) {
			DedicatedConnections.discard(connection);
			throw ex;
		}
	}

	public Sql sql() {
		return this.sql;
	}

	public NodeStore store() {
		return this.store;
	}

	/**
	 * Whether the server session is this connection's alone, and so can listen and hold
	 * locks.
	 */
	boolean isDirect() {
		return this.direct;
	}

	void awaitNotifications(int millis, Consumer<String> messages) throws SQLException {
		PGNotification[] notifications = this.driver.getNotifications(millis);
		if (notifications != null) {
			for (PGNotification notification : notifications) {
				messages.accept(notification.getParameter());
			}
		}
	}

	void close() {
		DedicatedConnections.discard(this.connection);
	}

}
