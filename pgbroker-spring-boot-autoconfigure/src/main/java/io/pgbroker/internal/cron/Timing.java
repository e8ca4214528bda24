package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;

import org.jspecify.annotations.Nullable;

/**
 * When a schedule fires, as stored: an expression and its zone, or a rate.
 */
record Timing(@Nullable String cron, @Nullable String zone, @Nullable Duration fixedRate) {

	/**
	 * Read three columns, of which the last is the rate in milliseconds.
	 */
	static Timing read(ResultSet row, int first) throws SQLException {
		long millis = row.getLong(first + 2);
		return new Timing(row.getString(first), row.getString(first + 1),
				(millis > 0) ? Duration.ofMillis(millis) : null);
	}

}
