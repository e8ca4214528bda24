package io.pgbroker.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * Knows where the connections of a routing data source lead. The workers' threads have no
 * routing key, so their database, called home here, is where it leads without one. Each
 * physical connection is asked once.
 */
final class Routing {

	private final DedicatedConnections dedicated;

	private final Function<Connection, Fingerprint> reader;

	private final Map<Connection, Destination> known = Collections.synchronizedMap(new WeakHashMap<>());

	private volatile @Nullable Fingerprint home;

	Routing(DedicatedConnections dedicated, Function<Connection, Fingerprint> reader) {
		this.dedicated = dedicated;
		this.reader = reader;
	}

	Destination destination(Connection connection) {
		Destination destination = physical(connection).map(this.known::get).orElse(null);
		return (destination != null) ? destination : ask(connection);
	}

	/**
	 * As {@link #destination}, but no refusal rests on an old answer: a failover may have
	 * made that server the primary.
	 */
	Destination destinationOfWrite(Connection connection) {
		boolean atHome = physical(connection).map(this.known::get).orElse(null) == Destination.HOME;
		return atHome ? Destination.HOME : ask(connection);
	}

	private Destination ask(Connection connection) {
		Connection physical = physical(connection).orElse(null);
		if (physical == null) {
			return Destination.ELSEWHERE;
		}
		Fingerprint theirs = this.reader.apply(connection);
		Fingerprint home = this.home;
		// Home's fingerprint changes when its server restarts or fails over.
		Destination destination = (home != null && compare(theirs, home) != Destination.ELSEWHERE)
				? compare(theirs, home) : compare(theirs, readHome());
		this.known.put(physical, destination);
		return destination;
	}

	private static Destination compare(Fingerprint theirs, Fingerprint home) {
		if (theirs.equals(home)) {
			return Destination.HOME;
		}
		return (theirs.replica() && theirs.tables().equals(home.tables())) ? Destination.REPLICA
				: Destination.ELSEWHERE;
	}

	/**
	 * Past the pool, whose last connection the caller may be holding.
	 */
	Fingerprint readHome() {
		try (Connection connection = openWithoutKey(this.dedicated.source())) {
			Fingerprint home = this.reader.apply(connection);
			this.home = home;
			return home;
		}
		catch (SQLException ex) {
			throw Statements.translate(null, ex);
		}
	}

	/**
	 * Only the application knows where it keeps the routing key, so the one way to be rid
	 * of it is to ask from a new thread that inherits nothing.
	 */
	static Connection openWithoutKey(DedicatedConnections.Source source) throws SQLException {
		CompletableFuture<Connection> opened = new CompletableFuture<>();
		Thread thread = new Thread(null, () -> open(source, opened), "pgbroker-connect", 0, false);
		thread.setDaemon(true);
		thread.start();
		try {
			return opened.get();
		}
		catch (InterruptedException ex) {
			CompletableFuture<Void> unused = opened.thenAccept(JdbcUtils::closeConnection);
			Thread.currentThread().interrupt();
			throw new SQLException("Interrupted while waiting for a connection", ex);
		}
		catch (ExecutionException ex) {
			throw (ex.getCause() instanceof SQLException cause) ? cause : new SQLException(ex.getCause());
		}
	}

	private static void open(DedicatedConnections.Source source, CompletableFuture<Connection> opened) {
		Connection connection = null;
		try {
			connection = source.open();
			// A lazy proxy chooses its target only now.
			PgDriver.physical(connection);
			opened.complete(connection);
		}
		catch (Throwable ex) {
			JdbcUtils.closeConnection(connection);
			opened.completeExceptionally(ex);
		}
	}

	private static Optional<Connection> physical(Connection connection) {
		try {
			return connection.isWrapperFor(PGConnection.class) ? Optional.of(PgDriver.physical(connection))
					: Optional.empty();
		}
		catch (SQLException ex) {
			throw Statements.translate(null, ex);
		}
	}

	enum Destination {

		HOME, REPLICA, ELSEWHERE;

		InvalidDataAccessApiUsageException refusal() {
			return new InvalidDataAccessApiUsageException((this == REPLICA)
					? "pgbroker wrote nothing, since its DataSource has routed this transaction to a replica. "
							+ "Route the transaction to the primary."
					: "pgbroker wrote nothing, since its DataSource has routed this thread to another database than "
							+ "the one that the workers use, where none of them would look. Use a routing key that leads "
							+ "to that database, or none. Or give pgbroker its own pool with @PgBrokerDataSource, "
							+ "and call it outside the transaction.");
		}

	}

}
