package io.pgbroker.store;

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

	<T> List<T> query(String sql, RowMapper<T> mapper, @Nullable Object... args);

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
