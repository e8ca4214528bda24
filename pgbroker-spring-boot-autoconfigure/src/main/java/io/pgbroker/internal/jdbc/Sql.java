package io.pgbroker.internal.jdbc;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import org.springframework.jdbc.core.RowMapper;

/**
 * Runs statements. Which connection and which transaction is the implementation's affair,
 * so one store class serves a worker's own transaction and a caller's alike. Statements
 * are written for the schema {@code pgbroker}, and run against the configured one.
 */
public interface Sql {

	/**
	 * Send one or more statements in one round trip.
	 */
	<T> T read(String sql, Results.Reader<T> reader, @Nullable Object... args);

	/**
	 * Run several statements in one transaction.
	 */
	<T> T atomically(Function<Sql, T> work);

	/**
	 * Return the tenant that the caller is confined to, or {@code null} if it is not.
	 */
	default @Nullable String scope() {
		return null;
	}

	/**
	 * Return the rows of the last statement in the text that gives any.
	 */
	default <T> List<T> query(String sql, RowMapper<T> mapper, @Nullable Object... args) {
		return read(sql, (results) -> results.last(mapper), args);
	}

	default <T> T queryOne(String sql, RowMapper<T> mapper, @Nullable Object... args) {
		return query(sql, mapper, args).get(0);
	}

	default <T> Optional<T> queryFirst(String sql, RowMapper<T> mapper, @Nullable Object... args) {
		return query(sql, mapper, args).stream().findFirst();
	}

	default void execute(String sql, @Nullable Object... args) {
		query(sql, (row, index) -> index, args);
	}

}
