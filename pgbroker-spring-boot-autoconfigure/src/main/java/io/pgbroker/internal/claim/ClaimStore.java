package io.pgbroker.internal.claim;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

import io.pgbroker.internal.cluster.Leases.Lease;
import io.pgbroker.internal.execution.ClaimedJob;
import io.pgbroker.internal.execution.PayloadBudget;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Results;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import io.pgbroker.internal.job.Span;
import org.jspecify.annotations.Nullable;

/**
 * Finds and claims ready jobs.
 */
final class ClaimStore {

	/**
	 * A limit is asked again after this long, in case the database's clock has jumped.
	 */
	private static final int MAX_CLOSED_SECONDS = 60;

	private final Sql sql;

	ClaimStore(Sql sql) {
		this.sql = sql;
	}

	/**
	 * Read from the tables where these types have work, in case hints were lost.
	 */
	Hints poll(Collection<String> types) {
		Hints hints = new Hints();
		this.sql.query("SELECT kind, type, tenant, rank, run_at, id FROM pgbroker.poll(?::text[])",
				(row, index) -> hints.add(row), (Object) types.toArray(String[]::new));
		return hints;
	}

	/**
	 * Free the permits of ended runs, for those of these types that have limits.
	 */
	void refreshLimits(Collection<String> types) {
		this.sql.execute("SELECT pgbroker.refresh_limits(?::text[], '{}')", (Object) types.toArray(String[]::new));
	}

	List<Waiting> peek(List<Range> ranges) {
		@Nullable String[] types = Columns.texts(ranges, Range::type);
		List<Span> spans = spans(ranges);
		return this.sql.query("""
				SELECT pgbroker.refresh_limits(?::text[], ?::text[]);
				COMMIT AND CHAIN;
				SELECT type, tenant, rank, run_at, id
				FROM pgbroker.peek(?::text[], ?, ?::timestamptz[], ?, ?, ?::text[], ?, ?)""",
				(row, index) -> new Waiting(Lane.read(row), Position.read(row)), types, tenants(ranges), types,
				ranks(spans), runAts(spans), ids(spans), counts(ranges), tenants(ranges), lastRanks(spans),
				lastSpans(ranges));
	}

	/**
	 * The claim commits before the jobs are read. A large reply can stall on a node that
	 * has frozen, and must not keep its rows locked meanwhile.
	 */
	Claim claim(UUID node, Lease lease, List<Range> ranges, long maxPayloadBytes) {
		@Nullable String[] types = Columns.texts(ranges, Range::type);
		List<Span> spans = spans(ranges);
		return this.sql.read(
				"""
						SELECT pgbroker.claim(?, ?, ?::text[], ?, ?::timestamptz[], ?, ?, ?::text[], ?::text[], ?, ?), pgbroker.now() AS claimed_at;
						COMMIT AND CHAIN;
						SELECT type, limited_as, opens_in, has_refunds, tenants FROM pgbroker.limits_of(?::text[]);
						SELECT type, tenant, rank, run_at, id, token, attempt, rescues, scheduled_for, key, headers, payload_size, payload
						FROM pgbroker.leased_jobs(?, ?, ?, ?)""",
				(results) -> claim(results, lease), node, lease.number(), types, ranks(spans), runAts(spans),
				ids(spans), counts(ranges), Columns.texts(ranges, Range::queue), tenants(ranges), lastRanks(spans),
				lastSpans(ranges), types, node, lease.number(), maxPayloadBytes, PayloadBudget.LARGEST_IN_A_CLAIM);
	}

	private static Claim claim(Results results, Lease lease) throws SQLException {
		Map<String, TypeLimit> limits = results.beforeLast(1, (row, index) -> limit(row))
			.stream()
			.collect(Collectors.toMap(TypeLimit::type, (limit) -> limit));
		List<ClaimedJob> jobs = results.last(new ClaimedJobMapper(results, lease, limits));
		jobs.sort(Comparator.comparing(ClaimedJob::position));
		return new Claim(jobs, limits,
				results.beforeLast(2, (row, index) -> Columns.instant(row, "claimed_at")).get(0));
	}

	private static TypeLimit limit(ResultSet row) throws SQLException {
		double seconds = Math.max(0, Math.min(row.getDouble("opens_in"), MAX_CLOSED_SECONDS));
		Duration opensIn = row.wasNull() ? null : Duration.ofMillis((long) Math.ceil(seconds * 1000));
		return new TypeLimit(row.getString("type"), row.getString("limited_as"), opensIn, row.getBoolean("has_refunds"),
				List.of((String[]) row.getArray("tenants").getArray()));
	}

	private static @Nullable String[] tenants(List<Range> ranges) {
		return Columns.texts(ranges, (range) -> range.lane().tenant());
	}

	private static List<Span> spans(List<Range> ranges) {
		return ranges.stream().flatMap((range) -> range.spans().list().stream()).toList();
	}

	/**
	 * Return the number of each range's last span among those of all ranges, from 1.
	 */
	private static int[] lastSpans(List<Range> ranges) {
		int[] lastSpans = new int[ranges.size()];
		int spans = 0;
		for (int i = 0; i < lastSpans.length; i++) {
			spans += ranges.get(i).spans().list().size();
			lastSpans[i] = spans;
		}
		return lastSpans;
	}

	private static int[] ranks(List<Span> spans) {
		return spans.stream().mapToInt((span) -> span.from().rank()).toArray();
	}

	private static @Nullable String[] runAts(List<Span> spans) {
		return Columns.texts(spans, (span) -> span.from().runAt());
	}

	private static long[] ids(List<Span> spans) {
		return spans.stream().mapToLong((span) -> span.from().id()).toArray();
	}

	private static int[] lastRanks(List<Span> spans) {
		return spans.stream().mapToInt(Span::lastRank).toArray();
	}

	private static int[] counts(List<Range> ranges) {
		return ranges.stream().mapToInt(Range::count).toArray();
	}

}
