package io.pgbroker.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * Runs each statement in a {@code READ COMMITTED} transaction of its own, on a connection
 * that has none open. The connection's auto-commit mode is left as it was.
 */
record SelfCommittingSql(Statements statements, Connection connection) implements Sql {

	@Override
	public <T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args) {
		return run(sql,
				() -> Statements.read(this.connection, null, this.statements.selfCommitting(sql), reader, args));
	}

	@Override
	public <T> T atomically(Function<Sql, T> work) {
		return run(null, () -> {
			send(this.statements.begin());
			T result = work.apply(new JoinedSql(this.statements, this.connection, null, ""));
			send("COMMIT");
			return result;
		});
	}

	private <T> T run(@Nullable String sql, Transaction<T> transaction) {
		try {
			// With auto-commit off, the driver would put a BEGIN of its own before ours.
			boolean autoCommit = this.connection.getAutoCommit();
			this.connection.setAutoCommit(true);
			try {
				T result = transaction.run();
				this.connection.setAutoCommit(autoCommit);
				return result;
			}
			catch (SQLException | RuntimeException | Error ex) {
				rollBack(autoCommit, ex);
				throw ex;
			}
		}
		catch (SQLException ex) {
			throw Statements.translate(sql, ex);
		}
	}

	private void rollBack(boolean autoCommit, Throwable cause) {
		try {
			send("ROLLBACK");
			this.connection.setAutoCommit(autoCommit);
		}
		catch (SQLException ex) {
			cause.addSuppressed(ex);
		}
	}

	private void send(String command) throws SQLException {
		try (Statement statement = this.connection.createStatement()) {
			statement.execute(command);
		}
	}

	private interface Transaction<T> {

		T run() throws SQLException;

	}

}
