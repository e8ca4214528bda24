package io.pgbroker.internal.admin;

import java.time.Instant;
import java.time.InstantSource;

import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;

/**
 * The clock by which jobs fall due, from which a node's own may differ. Each reading is a
 * query.
 */
public final class DatabaseClock implements InstantSource {

	private final Sql sql;

	public DatabaseClock(Sql sql) {
		this.sql = sql;
	}

	@Override
	public Instant instant() {
		return this.sql.queryOne("SELECT pgbroker.now()", (row, index) -> Columns.instant(row, 1));
	}

}
