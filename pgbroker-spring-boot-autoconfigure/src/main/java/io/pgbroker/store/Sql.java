package io.pgbroker.store;

import java.util.List;
import java.util.function.Function;

import org.springframework.jdbc.core.RowMapper;

/**
 * Runs statements. Which connection and which transaction is the implementation's affair,
 * so one store class serves a worker's own transaction and a caller's alike. Statements
 * are written for the schema {@code pgbroker}, and run against the configured one.
 */
public interface Sql {

	<T> List<T> query(String sql, RowMapper<T> mapper, Object... args);

	/**
	 * Run several statements in one transaction.
	 */
	<T> T atomically(Function<Sql, T> work);

	default <T> T queryOne(String sql, RowMapper<T> mapper, Object... args) {
		return query(sql, mapper, args).get(0);
	}

	default void execute(String sql, Object... args) {
		query(sql, (row, index) -> index, args);
	}

}
