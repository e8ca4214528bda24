package io.pgbroker.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.function.Function;

import javax.sql.DataSource;

import io.pgbroker.internal.jdbc.Routing.Destination;
import org.jspecify.annotations.Nullable;

import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The application's data source and pgbroker's schema in it. As a {@link Sql}, it borrows
 * a connection for each call and commits by itself, whatever transaction the thread has.
 * Such a transaction has the worker's identity, sees all tenants, and is on the workers'
 * database whatever routing key the thread has.
 */
public final class Database implements Sql {

	private static final String READ_ONLY_TRANSACTION = "25006";

	private final DataSource dataSource;

	private final String schema;

	private final Statements statements;

	private final Duration networkTimeout;

	private final @Nullable Routing routing;

	public Database(DataSource dataSource, String schema, boolean rowLevelSecurity) {
		this(transactionKey(dataSource), schema, new Statements(schema, rowLevelSecurity), Duration.ZERO, null);
	}

	private Database(DataSource dataSource, String schema, Statements statements, Duration networkTimeout,
			@Nullable Routing routing) {
		this.routing = routing;
		this.dataSource = dataSource;
		this.schema = schema;
		this.statements = statements;
		this.networkTimeout = networkTimeout;
	}

	/**
	 * Transaction managers bind their connection to this proxy's target, and to every
	 * other wrapper as it is.
	 */
	private static DataSource transactionKey(DataSource dataSource) {
		DataSource target = (dataSource instanceof TransactionAwareDataSourceProxy proxy) ? proxy.getTargetDataSource()
				: null;
		return (target != null) ? target : dataSource;
	}

	public DataSource dataSource() {
		return this.dataSource;
	}

	public String schema() {
		return this.schema;
	}

	/**
	 * For the test kit: have this application's statements see the time this far ahead.
	 */
	public void moveClock(Duration offset) {
		this.statements.moveClock(offset);
	}

	/**
	 * For background work, which must not hang on a socket that has gone silent.
	 */
	public Database withNetworkTimeout(Duration timeout) {
		return new Database(this.dataSource, this.schema, this.statements, timeout, this.routing);
	}

	/**
	 * For a data source that may lead to several databases: check where each connection
	 * leads.
	 */
	public Database routed(DedicatedConnections dedicated) {
		Routing routing = new Routing(dedicated, (connection) -> Fingerprint.read(on(connection), this.schema));
		// Now, while no caller holds a connection that this may have to wait for.
		routing.readHome();
		return new Database(this.dataSource, this.schema, this.statements, this.networkTimeout, routing);
	}

	/**
	 * Whether this connection of our data source leads to the workers' database.
	 */
	public boolean isWritableThrough(Connection connection) {
		return this.routing == null || this.routing.destination(connection) == Destination.HOME;
	}

	/**
	 * As {@link #isWritableThrough}, but a replica will do.
	 */
	public boolean isReadableThrough(Connection connection) {
		return this.routing == null || this.routing.destination(connection) != Destination.ELSEWHERE;
	}

	/**
	 * Refuse this connection of our data source unless it leads to the workers' database.
	 */
	public void requireWritableThrough(Connection connection) {
		Destination destination = (this.routing != null) ? this.routing.destinationOfWrite(connection)
				: Destination.HOME;
		if (destination != Destination.HOME) {
			throw destination.refusal();
		}
	}

	/**
	 * As this, but refuse a thread that is routed to another database. The application
	 * that writes there expects its jobs beside its data.
	 */
	public Sql unlessRoutedElsewhere() {
		return (this.routing == null) ? this : new Sql() {

			@Override
			public <T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args) {
				return borrowing(true, (session) -> session.read(sql, reader, args));
			}

			@Override
			public <T> T atomically(Function<Sql, T> work) {
				return borrowing(true, (session) -> session.atomically(work));
			}

		};
	}

	/**
	 * Open a connection as a thread without a routing key would.
	 */
	public Connection openUnrouted(DedicatedConnections connections) throws SQLException {
		return (this.routing != null) ? Routing.openWithoutKey(connections.source()) : connections.open();
	}

	/**
	 * Run in the Spring transaction that owns the given connection.
	 */
	public Sql joining(Connection connection) {
		return new JoinedSql(this.statements, connection, this.dataSource, "");
	}

	/**
	 * As {@link #joining}, for the transaction's last statement. If that succeeds, the
	 * transaction commits in the same round trip.
	 */
	public Sql ending(Connection connection) {
		return new JoinedSql(this.statements, connection, this.dataSource, ";\nCOMMIT");
	}

	/**
	 * Run in the transaction that the given connection has open. If it has none and is in
	 * auto-commit mode, each call commits.
	 */
	public Sql on(Connection connection) {
		try {
			boolean idle = PgDriver.isIdle(connection);
			return (idle && connection.getAutoCommit()) ? committingOn(connection)
					: new JoinedSql(this.statements, connection, null, "");
		}
		catch (SQLException ex) {
			throw Statements.translate(null, ex);
		}
	}

	/**
	 * Run and commit on the given connection, which has no transaction open.
	 */
	public Sql committingOn(Connection connection) {
		return new SelfCommittingSql(this.statements, connection);
	}

	/**
	 * For a statement that PostgreSQL refuses in a transaction. It is sent as it is.
	 */
	public void executeOutsideTransaction(String sql) {
		try (Connection connection = borrow(false); Statement statement = connection.createStatement()) {
			boolean autoCommit = connection.getAutoCommit();
			int poolTimeout = connection.getNetworkTimeout();
			connection.setAutoCommit(true);
			limitWaits(connection, (int) this.networkTimeout.toMillis());
			try {
				statement.execute(sql);
			}
			finally {
				limitWaits(connection, poolTimeout);
				connection.setAutoCommit(autoCommit);
			}
		}
		catch (SQLException ex) {
			throw Statements.translate(sql, ex);
		}
	}

	@Override
	public <T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args) {
		return borrowing(false, (session) -> session.read(sql, reader, args));
	}

	@Override
	public <T> T atomically(Function<Sql, T> work) {
		return borrowing(false, (session) -> session.atomically(work));
	}

	private <T> T borrowing(boolean refuseElsewhere, Function<Sql, T> work) {
		try (Connection connection = borrow(refuseElsewhere)) {
			int poolTimeout = connection.getNetworkTimeout();
			limitWaits(connection, (int) this.networkTimeout.toMillis());
			try {
				return work.apply(committingOn(connection));
			}
			catch (DataAccessException ex) {
				if (ex.getCause() instanceof SQLException cause && READ_ONLY_TRANSACTION.equals(cause.getSQLState())) {
					// After a failover the pool would keep it for as long as it answers.
					PgDriver.physical(connection).close();
				}
				throw ex;
			}
			finally {
				limitWaits(connection, poolTimeout);
			}
		}
		catch (SQLException ex) {
			throw Statements.translate(null, ex);
		}
	}

	private Connection borrow(boolean refuseElsewhere) throws SQLException {
		Connection connection = this.dataSource.getConnection();
		if (this.routing == null) {
			return connection;
		}
		try {
			if (refuseElsewhere && !isReadableThrough(connection)) {
				requireWritableThrough(connection);
			}
			if (isWritableThrough(connection)) {
				return connection;
			}
		}
		catch (RuntimeException ex) {
			JdbcUtils.closeConnection(connection);
			throw ex;
		}
		connection.close();
		return Routing.openWithoutKey(this.dataSource::getConnection);
	}

	private void limitWaits(Connection connection, int millis) throws SQLException {
		if (!this.networkTimeout.isZero() && !connection.isClosed()) {
			connection.setNetworkTimeout(Runnable::run, millis);
		}
	}

}
