package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;

import io.pgbroker.internal.jdbc.Columns;
import org.jspecify.annotations.Nullable;

/**
 * A schedule's start and end. It may fire at both.
 */
record Bounds(@Nullable Instant start, @Nullable Instant end) {

	static Bounds read(ResultSet row) throws SQLException {
		return new Bounds(Columns.optionalInstant(row, row.findColumn("starts_at")),
				Columns.optionalInstant(row, row.findColumn("ends_at")));
	}

	/**
	 * Return the first firing at or after both the given instant and the start.
	 */
	Instant first(Timetable timetable, Instant from) {
		if (this.start != null && from.isAfter(this.start) && timetable instanceof Timetable.FixedRate fixed) {
			long passed = Duration.between(this.start, from).minusNanos(1).dividedBy(fixed.rate());
			return this.start.plus(fixed.rate().multipliedBy(passed + 1));
		}
		return timetable.first(notBeforeStart(from));
	}

	Instant notBeforeStart(Instant time) {
		return (this.start != null && time.isBefore(this.start)) ? this.start : time;
	}

	boolean endsBefore(Instant time) {
		return this.end != null && this.end.isBefore(time);
	}

}
