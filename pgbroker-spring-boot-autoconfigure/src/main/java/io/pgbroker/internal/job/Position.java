package io.pgbroker.internal.job;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;

import io.pgbroker.internal.jdbc.Columns;

/**
 * A place in a {@link Lane}: higher priority first, then the longest due.
 *
 * @param rank {@code ~priority}
 */
public record Position(int rank, Instant runAt, long id) implements Comparable<Position> {

	/**
	 * Before every job.
	 */
	public static final Position HEAD = new Position(Integer.MIN_VALUE, Instant.EPOCH, 0);

	public static Position read(ResultSet row) throws SQLException {
		return new Position(row.getInt("rank"), Columns.instant(row, "run_at"), row.getLong("id"));
	}

	public Position next() {
		return new Position(this.rank, this.runAt, this.id + 1);
	}

	@Override
	public int compareTo(Position other) {
		if (this.rank != other.rank) {
			return Integer.compare(this.rank, other.rank);
		}
		int byTime = this.runAt.compareTo(other.runAt);
		return (byTime != 0) ? byTime : Long.compare(this.id, other.id);
	}

}
