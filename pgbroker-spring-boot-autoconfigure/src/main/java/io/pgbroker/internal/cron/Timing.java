package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;

import org.jspecify.annotations.Nullable;

/**
 * When a schedule fires, as stored: an expression and its zone, a rate, or a delay.
 */
record Timing(@Nullable String cron, @Nullable String zone, @Nullable Duration fixedRate,
		@Nullable Duration fixedDelay) {

	static Timing read(ResultSet row) throws SQLException {
		return new Timing(row.getString("cron"), row.getString("zone"), duration(row.getLong("rate_millis")),
				duration(row.getLong("delay_millis")));
	}

	private static @Nullable Duration duration(long millis) {
		return (millis > 0) ? Duration.ofMillis(millis) : null;
	}

}
