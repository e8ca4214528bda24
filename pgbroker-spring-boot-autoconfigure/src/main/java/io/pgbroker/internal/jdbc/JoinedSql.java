package io.pgbroker.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;

import javax.sql.DataSource;

import org.jspecify.annotations.Nullable;

/**
 * Runs statements in a transaction that someone else began, and will end.
 *
 * @param ending what to send after them
 */
record JoinedSql(Statements statements, Connection connection, @Nullable DataSource timedBy,
		String ending) implements Sql {

	@Override
	public <T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args) {
		try {
			return Statements.read(this.connection, this.timedBy,
					this.statements.joining(this.ending.isEmpty() ? sql : sql + this.ending), reader, args);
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
