package io.pgbroker.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;

import javax.sql.DataSource;

import org.jspecify.annotations.Nullable;

import org.springframework.jdbc.core.RowMapper;

/**
 * Runs statements in a transaction that someone else began, and will end.
 */
record JoinedSql(Statements statements, Connection connection, @Nullable DataSource timedBy) implements Sql {

	@Override
	public <T> List<T> query(String sql, RowMapper<T> mapper, @Nullable Object... args) {
		try {
			return Statements.query(this.connection, this.timedBy, this.statements.joining(sql), mapper, args);
		}
		catch (SQLException ex) {
			throw Statements.translate(sql, ex);
		}
	}

	@Override
	public <T> T atomically(Function<Sql, T> work) {
		return work.apply(this);
	}

}
