package io.pgbroker.store;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The chores that any worker node may do, at the same time as any other.
 */
public final class UpkeepStore {

	private final Sql sql;

	public UpkeepStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Make scheduled jobs that are due ready, and return when the next one is due.
	 */
	public Optional<NextDue> promote(Instant since, int maxJobs, Hints hints) {
		return this.sql.query("SELECT type, rank, run_at, id, tenant, seconds FROM pgbroker.promote(?::timestamptz, ?)",
				(row, index) -> {
					if (row.getString(1) == null) {
						Duration wait = Duration.ofMillis((long) Math.ceil(row.getDouble(6) * 1000));
						return Optional.of(new NextDue(Columns.instant(row, 3), wait));
					}
					hints.addReady(Columns.lane(row), Columns.position(row));
					return Optional.<NextDue>empty();
				}, since.toString(), maxJobs)
			.stream()
			.flatMap(Optional::stream)
			.findFirst();
	}

	/**
	 * Bring the limits in line with what live nodes declare. Then remove dead nodes, and
	 * end the leases that nobody is working on, sending back the jobs that they still
	 * have.
	 * @param grace how long a node whose session has ended gets to reconnect
	 */
	public Rescue rescue(UUID node, Duration grace, LeaseNumbers leases, int maxLeases, Hints hints) {
		return this.sql.queryOne("""
				SELECT pgbroker.apply_limits();
				COMMIT AND CHAIN;
				SELECT dead_nodes, leases, jobs, first_due FROM pgbroker.rescue(?, ?::interval, ?, ?, ?)""",
				(row, index) -> {
					hints.addScheduled(Columns.optionalInstant(row, 4));
					return new Rescue(List.of((String[]) row.getArray(1).getArray()), row.getInt(2), row.getInt(3));
				}, node, grace.toString(), leases.held().toArray(Long[]::new), leases.latest(), maxLeases);
	}

	public void pruneHistory(Duration retention) {
		this.sql.execute("SELECT pgbroker.prune_history(?::interval)", retention.toString());
	}

	/**
	 * Return the most rows that one table lost.
	 */
	public int pruneLeftovers(Duration retention, int maxRows) {
		return this.sql.queryOne("SELECT pgbroker.prune_leftovers(?::interval, ?)", (row, index) -> row.getInt(1),
				retention.toString(), maxRows);
	}

	/**
	 * Return how many large payloads were looked at.
	 */
	public int prunePayloads(int maxRows) {
		return this.sql.queryOne("SELECT pgbroker.prune_payloads(?)", (row, index) -> row.getInt(1), maxRows);
	}

	public Hints resolve(int batchSize) {
		Hints hints = new Hints();
		// Merged here, since a large reply could stall on a frozen node that holds the
		// resolver's lock.
		this.sql.query("""
				SELECT type, min(rank), min(run_at), min(id), tenant FROM pgbroker.resolve(?)
				GROUP BY type, tenant, run_at IS NULL""", (row, index) -> Columns.addHint(row, hints), batchSize);
		return hints;
	}

	/**
	 * Tell SQL callers the limit.
	 */
	public void setMaxPayloadBytes(int bytes) {
		this.sql.execute("UPDATE pgbroker.installation SET max_payload_bytes = ? WHERE max_payload_bytes <> ?", bytes,
				bytes);
	}

	public List<String> unhandledTypes() {
		return this.sql.query("SELECT pgbroker.unhandled_types()", (row, index) -> row.getString(1));
	}

	/**
	 * When the next scheduled job is due, and how far away the database says that is.
	 */
	public record NextDue(Instant at, Duration in) {
	}

	/**
	 * The leases that a node holds at one moment, of those up to {@code latest}.
	 */
	public record LeaseNumbers(List<Long> held, long latest) {
	}

	/**
	 * The nodes that a rescue found dead, the leases it ended and the jobs it sent back.
	 */
	public record Rescue(List<String> deadNodes, int leases, int jobs) {
	}

}
