package io.pgbroker.internal.execution;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tells a database that is away or overloaded from a fault that would stop the same job
 * every time.
 */
final class Outages {

	private static final int MAX_CAUSES = 32;

	/**
	 * Starts of the SQL states with which a working database refuses one request: bad
	 * data, no privilege, a limit, a statement's time-out, and corrupt rows.
	 */
	private static final List<String> REFUSALS = List.of("22", "42", "54", "57014", "XX");

	private Outages() {
	}

	static boolean explain(Throwable error) {
		List<Throwable> causes = Stream.iterate(error, (cause) -> cause != null, Throwable::getCause)
			.limit(MAX_CAUSES)
			.toList();
		// The driver reports its own lack of memory with the state of the server's.
		return causes.stream().noneMatch(OutOfMemoryError.class::isInstance)
				&& causes.stream().anyMatch((cause) -> cause instanceof SQLException sql && !isRefusal(sql));
	}

	private static boolean isRefusal(SQLException error) {
		// A pool that times out passes on the state of its last try to connect.
		String state = (error instanceof SQLTransientConnectionException) ? null : error.getSQLState();
		return state != null && REFUSALS.stream().anyMatch(state::startsWith);
	}

}
