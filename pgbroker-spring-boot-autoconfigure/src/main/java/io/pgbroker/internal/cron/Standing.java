package io.pgbroker.internal.cron;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;

import io.pgbroker.internal.jdbc.Columns;
import org.jspecify.annotations.Nullable;

/**
 * What decides a stored schedule's next firing.
 *
 * @param planned whether {@code nextAt} is a firing, rather than where to look on from
 * @param lastAt its last firing
 * @param lastJobUnfinished whether a fixed delay's last job has yet to end
 * @param lastJobFinishedAt when that job ended, unless it has been deleted or pruned
 * @param foundAt the database's time at which this was read
 */
record Standing(Timing timing, Bounds bounds, Instant nextAt, boolean planned, @Nullable Instant lastAt,
		boolean lastJobUnfinished, @Nullable Instant lastJobFinishedAt, Instant foundAt) {

	static Standing read(ResultSet row) throws SQLException {
		return new Standing(Timing.read(row), Bounds.read(row), Columns.instant(row, "next_at"),
				row.getBoolean("planned"), Columns.optionalInstant(row, row.findColumn("last_at")),
				row.getObject("unfinished_id") != null, Columns.optionalInstant(row, row.findColumn("finished_at")),
				Columns.instant(row, "found_at"));
	}

	/**
	 * Return the next firing, which may be past the end. For a fixed delay whose last job
	 * is unfinished, this is only a time that the firing cannot come before.
	 * @throws IllegalArgumentException if the expression or zone cannot be read
	 */
	Instant nextFiring() {
		Duration delay = this.timing.fixedDelay();
		if (delay == null) {
			Timetable timetable = Timetable.of(this.timing);
			return this.planned ? this.nextAt : this.bounds.first(timetable, this.nextAt);
		}
		if (this.planned || this.lastAt == null) {
			return this.bounds.notBeforeStart(this.nextAt);
		}
		// An end that is unknown, or that a step back of the clock has left in the
		// future, counts as now. So the firing is never early.
		Instant finished = this.lastJobFinishedAt;
		Instant due = ((finished != null && finished.isBefore(this.foundAt)) ? finished : this.foundAt).plus(delay);
		return this.bounds.notBeforeStart(due.isAfter(this.nextAt) ? due : this.nextAt);
	}

}
