package io.pgbroker.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

import org.jspecify.annotations.Nullable;

/**
 * Finds and claims ready jobs.
 */
public final class ClaimStore {

	/**
	 * Larger payloads are read one at a time, as their jobs start. The heap then holds no
	 * more of them than there are workers.
	 */
	private static final int MAX_PREFETCHED_PAYLOAD_BYTES = 16 << 10;

	private final Sql sql;

	public ClaimStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Find what every hint so far would have said about these types.
	 */
	public Hints poll(Collection<String> types) {
		Hints hints = new Hints();
		this.sql.query("SELECT type, rank, run_at, id, tenant FROM pgbroker.poll(?::text[])",
				(row, index) -> Columns.addHint(row, hints), (Object) types.toArray(String[]::new));
		return hints;
	}

	public List<Waiting> peek(List<Range> ranges) {
		return this.sql.query(
				"SELECT type, rank, run_at, id, tenant FROM pgbroker.peek(?::text[], ?, ?::timestamptz[], ?, ?, ?::text[])",
				(row, index) -> new Waiting(Columns.lane(row), Columns.position(row)),
				Columns.texts(ranges, (range) -> range.lane().type()), ranks(ranges),
				Columns.texts(ranges, (range) -> range.from().runAt()), ids(ranges), counts(ranges), tenants(ranges));
	}

	/**
	 * The claim commits before the jobs are read. A large reply can stall on a node that
	 * has frozen, and must not keep its rows locked meanwhile.
	 */
	public Claim claim(UUID node, long lease, List<Range> ranges) {
		List<ClaimedJob> jobs = new ArrayList<>();
		Map<String, Gate> gates = new HashMap<>();
		@Nullable String[] types = Columns.texts(ranges, (range) -> range.lane().type());
		List<Instant> times = this.sql.query("""
				SELECT pgbroker.claim(?, ?, ?::text[], ?, ?::timestamptz[], ?, ?, ?::text[], ?::text[]);
				COMMIT AND CHAIN;
				SELECT type, rank, run_at, id, tenant, token, attempt, rescues, scheduled_for, key, headers, payload
				FROM pgbroker.leased_jobs(?, ?, ?, ?::text[])""", (row, index) -> add(row, jobs, gates), node, lease,
				types, ranks(ranges), Columns.texts(ranges, (range) -> range.from().runAt()), ids(ranges),
				counts(ranges), Columns.texts(ranges, Range::queue), tenants(ranges), node, lease,
				MAX_PREFETCHED_PAYLOAD_BYTES, types);
		return new Claim(jobs, gates, times.get(times.size() - 1));
	}

	/**
	 * Return the time, which only the last row has.
	 */
	private static Instant add(ResultSet row, List<ClaimedJob> jobs, Map<String, Gate> gates) throws SQLException {
		if (row.getLong(4) != 0) {
			jobs.add(claimedJob(row));
		}
		else if (row.getString(1) != null) {
			int millis = row.getInt(2);
			Gate gate = new Gate(row.wasNull() ? null : Duration.ofMillis(millis));
			gates.put(row.getString(1), gate);
		}
		else {
			return Columns.instant(row, 3);
		}
		return Instant.EPOCH;
	}

	private static ClaimedJob claimedJob(ResultSet row) throws SQLException {
		Position position = Columns.position(row);
		return new ClaimedJob(Columns.lane(row), position, new Run(position.id(), row.getInt(6)), row.getInt(7) + 1,
				row.getInt(8), Columns.instant(row, 9), row.getString(10), row.getString(11), row.getBytes(12));
	}

	/**
	 * Return a claimed job's payload, unless the job has been cancelled since.
	 */
	public Optional<byte[]> payload(ClaimedJob job) {
		return (job.payload() != null) ? Optional.of(job.payload()) : this.sql.queryOne("SELECT pgbroker.payload(?)",
				(row, index) -> Optional.ofNullable(row.getBytes(1)), job.run().id());
	}

	private static @Nullable String[] tenants(List<Range> ranges) {
		return Columns.texts(ranges, (range) -> range.lane().tenant());
	}

	private static int[] ranks(List<Range> ranges) {
		return ranges.stream().mapToInt((range) -> range.from().rank()).toArray();
	}

	private static long[] ids(List<Range> ranges) {
		return ranges.stream().mapToLong((range) -> range.from().id()).toArray();
	}

	private static int[] counts(List<Range> ranges) {
		return ranges.stream().mapToInt(Range::count).toArray();
	}

	/**
	 * The next {@code count} ready jobs of a lane, from a position on.
	 */
	public record Range(Lane lane, String queue, Position from, int count) {
	}

	/**
	 * The jobs that a claim got, and which of the types that it asked for have limits.
	 */
	public record Claim(List<ClaimedJob> jobs, Map<String, Gate> gates, Instant at) {

		public static final Claim NOTHING = new Claim(List.of(), Map.of(), Instant.EPOCH);

	}

	/**
	 * A type's limits after a claim.
	 *
	 * @param opensIn when time alone lets another job through, if it does
	 */
	public record Gate(@Nullable Duration opensIn) {
	}

	/**
	 * A ready job.
	 */
	public record Waiting(Lane lane, Position position) {
	}

}
