package io.pgbroker.internal.schema;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;

import javax.sql.DataSource;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * A transaction on a borrowed connection, which goes back as it came. What has not been
 * committed by then is rolled back.
 */
final class OwnTransaction implements AutoCloseable {

	private final Connection connection;

	private final boolean autoCommit;

	OwnTransaction(DataSource dataSource) throws SQLException {
		this.connection = dataSource.getConnection();
		try {
			this.autoCommit = this.connection.getAutoCommit();
			// Without auto-commit, a pool leaves its own set-up of a new connection
			// uncommitted. Our rollback must not undo that.
			this.connection.setAutoCommit(true);
			this.connection.setAutoCommit(false);
		}
		catch (SQLException ex) {
			JdbcUtils.closeConnection(this.connection);
			throw ex;
		}
	}

	static <T> T commit(DataSource dataSource, Function<JdbcTemplate, T> work) throws SQLException {
		try (OwnTransaction transaction = new OwnTransaction(dataSource)) {
			T result = work.apply(new JdbcTemplate(new SingleConnectionDataSource(transaction.connection, true)));
			transaction.connection.commit();
			return result;
		}
		catch (DataAccessException ex) {
			throw new SQLException(NestedExceptionUtils.getMostSpecificCause(ex).getMessage(), ex);
		}
	}

	Connection connection() {
		return this.connection;
	}

	@Override
	public void close() throws SQLException {
		try (Connection borrowed = this.connection) {
			if (!borrowed.isClosed()) {
				borrowed.rollback();
				borrowed.setAutoCommit(this.autoCommit);
			}
		}
	}

}
