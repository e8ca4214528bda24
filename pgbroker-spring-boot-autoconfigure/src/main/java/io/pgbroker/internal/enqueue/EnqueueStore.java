package io.pgbroker.internal.enqueue;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.InvalidJobException;
import io.pgbroker.Uniqueness;
import io.pgbroker.internal.enqueue.NewJob.Links;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;
import io.pgbroker.internal.job.Hints;
import io.pgbroker.internal.job.Lane;
import io.pgbroker.internal.job.Position;
import org.jspecify.annotations.Nullable;

/**
 * Stores new jobs, in as few statements as their size and options allow. Jobs without
 * keys or links take the plain one, and pay for neither.
 */
final class EnqueueStore {

	private static final int MAX_JOBS_PER_STATEMENT = 5_000;

	private static final int MAX_BYTES_PER_STATEMENT = 8 << 20;

	private final Sql sql;

	private final Hints hints;

	/**
	 * Create a store.
	 * @param hints takes what is to be published once the jobs have committed
	 */
	EnqueueStore(Sql sql, Hints hints) {
		this.sql = sql;
		this.hints = hints;
	}

	/**
	 * Store jobs, all or none.
	 * @param adder the job whose handler is calling, or 0
	 */
	List<EnqueuedJob> enqueue(List<NewJob> jobs, long adder) {
		if (jobs.size() == 1 && jobs.get(0).uniqueness() == null && jobs.get(0).links() == null) {
			return insertOne(jobs.get(0));
		}
		List<NewJob> keyed = jobs.stream().filter((job) -> job.uniqueness() != null).toList();
		if (keyed.size() <= 1 && jobs.stream().allMatch((job) -> job.links() == null)
				&& chunkEnd(jobs, 0) == jobs.size()) {
			return insert(this.sql, jobs);
		}
		return this.sql.atomically((transaction) -> {
			// Keys come before groups: whoever has a key may be about to seal the group.
			JobKeyStore keys = new JobKeyStore(transaction);
			keys.lock(keyed);
			if (keyed.stream().anyMatch((job) -> job.links() != null)) {
				return keys.withoutRepeats(jobs, (fresh) -> checkAndInsert(transaction, fresh, adder));
			}
			return checkAndInsert(transaction, jobs, adder);
		});
	}

	private List<EnqueuedJob> checkAndInsert(Sql transaction, List<NewJob> jobs, long adder) {
		jobs.stream()
			.filter((job) -> job.links() != null)
			.collect(Collectors.groupingBy(NewJob::tenant, TreeMap::new,
					Collectors.mapping(NewJob::links, Collectors.toList())))
			.forEach((tenant, links) -> checkLinks(transaction, tenant, links, adder));
		List<EnqueuedJob> enqueued = new ArrayList<>(jobs.size());
		while (enqueued.size() < jobs.size()) {
			int start = enqueued.size();
			enqueued.addAll(insert(transaction, jobs.subList(start, chunkEnd(jobs, start))));
		}
		return enqueued;
	}

	/**
	 * A query rather than a SQL error, which would abort the caller's transaction.
	 */
	private static void checkLinks(Sql sql, String tenant, List<Links> links, long adder) {
		Long[] parents = links.stream()
			.flatMap((link) -> Stream.concat(link.mustSucceed().stream(), link.mustEnd().stream()))
			.distinct()
			.toArray(Long[]::new);
		Long[] groups = links.stream()
			.map(Links::group)
			.filter(Objects::nonNull)
			.distinct()
			.sorted()
			.toArray(Long[]::new);
		sql.queryOne("SELECT pgbroker.check_links(?, ?, ?, ?)", (row, index) -> Optional.ofNullable(row.getString(1)),
				parents, groups, tenant, adder)
			.ifPresent((problem) -> {
				throw new InvalidJobException(problem);
			});
	}

	/**
	 * Wake the workers when this transaction commits, for one whose commit nobody will
	 * report.
	 */
	void wakeOnCommit() {
		this.sql.execute("SELECT pgbroker.wake_workers()");
	}

	private static int chunkEnd(List<NewJob> jobs, int start) {
		int end = start;
		long bytes = 0;
		boolean keyed = false;
		boolean linked = false;
		while (end < jobs.size() && end - start < MAX_JOBS_PER_STATEMENT && bytes < MAX_BYTES_PER_STATEMENT) {
			NewJob job = jobs.get(end);
			keyed |= job.uniqueness() != null;
			linked |= job.links() != null;
			if (keyed && linked) {
				break;
			}
			bytes += job.payload().length;
			end++;
		}
		return end;
	}

	private List<EnqueuedJob> insertOne(NewJob job) {
		return this.sql.query("""
				SELECT id, run_at, is_ready
				FROM pgbroker.enqueue_one(?, ?, ?, ?::interval, ?::timestamptz, ?, ?::json, ?)""",
				(row, index) -> job(row, job.lane(), job.priority(), true), job.type(), job.payload(), job.priority(),
				Objects.toString(job.delay(), null), Objects.toString(job.runAt(), null), job.key(),
				Columns.json(job.headers()), job.tenant());
	}

	private List<EnqueuedJob> insert(Sql sql, List<NewJob> jobs) {
		if (jobs.stream().anyMatch((job) -> job.uniqueness() != null)) {
			return sql.query("""
					SELECT id, run_at, is_ready, effect, priority, recheck
					FROM pgbroker.enqueue_keyed(?::text[], ?, ?, ?::interval[], ?::timestamptz[], ?::text[], ?::json[],
					                            ?::text[], ?::text[], ?::text[], ?::interval[])""",
					(row, index) -> keyedJob(row, jobs.get(index)), arguments(jobs, keyColumn(jobs, Uniqueness::kind),
							keyColumn(jobs, Uniqueness::key), keyColumn(jobs, Uniqueness::period)));
		}
		if (jobs.stream().anyMatch((job) -> job.links() != null)) {
			List<Links> links = jobs.stream()
				.map((job) -> Objects.requireNonNullElse(job.links(), Links.NONE))
				.toList();
			return sql.query("""
					SELECT id, run_at, is_ready, is_blocked
					FROM pgbroker.enqueue_linked(?::text[], ?, ?, ?::interval[], ?::timestamptz[], ?::text[], ?::json[],
					                             ?::text[], ?::bigint[], ?::text[], ?::text[])""",
					(row, index) -> linkedJob(row, jobs.get(index)),
					arguments(jobs, Columns.texts(links, Links::group),
							Columns.texts(links, (link) -> Columns.array(link.mustSucceed())),
							Columns.texts(links, (link) -> Columns.array(link.mustEnd()))));
		}
		return sql
			.query("""
					SELECT id, run_at, is_ready
					FROM pgbroker.enqueue_all(?::text[], ?, ?, ?::interval[], ?::timestamptz[], ?::text[], ?::json[], ?::text[])""",
					(row, index) -> job(row, jobs.get(index).lane(), jobs.get(index).priority(), true),
					arguments(jobs));
	}

	private static Object[] arguments(List<NewJob> jobs, Object... more) {
		return Stream.concat(
				Stream.of(Columns.texts(jobs, NewJob::type), jobs.stream().map(NewJob::payload).toArray(byte[][]::new),
						jobs.stream().mapToInt(NewJob::priority).toArray(), Columns.texts(jobs, NewJob::delay),
						Columns.texts(jobs, NewJob::runAt), Columns.texts(jobs, NewJob::key),
						Columns.texts(jobs, (job) -> Columns.json(job.headers())), Columns.texts(jobs, NewJob::tenant)),
				Arrays.stream(more))
			.toArray();
	}

	private static @Nullable String[] keyColumn(List<NewJob> jobs, Function<Uniqueness, Object> column) {
		return Columns.texts(jobs, (job) -> (job.uniqueness() != null) ? column.apply(job.uniqueness()) : null);
	}

	private EnqueuedJob keyedJob(ResultSet row, NewJob job) throws SQLException {
		if (row.getBoolean("recheck")) {
			this.hints.add(Hints.Event.RECHECK);
		}
		String effect = row.getString("effect");
		return effect.equals("UNCHANGED") ? new EnqueuedJob(row.getLong("id"), false)
				: job(row, job.lane(), row.getInt("priority"), effect.equals("CREATED"));
	}

	private EnqueuedJob linkedJob(ResultSet row, NewJob job) throws SQLException {
		if (!row.getBoolean("is_blocked")) {
			return job(row, job.lane(), job.priority(), true);
		}
		this.hints.add(Hints.Event.RECHECK);
		return new EnqueuedJob(row.getLong("id"), true);
	}

	private EnqueuedJob job(ResultSet row, Lane lane, int priority, boolean created) throws SQLException {
		long id = row.getLong("id");
		Instant runAt = Columns.instant(row, "run_at");
		if (row.getBoolean("is_ready")) {
			this.hints.addReady(lane, new Position(~priority, runAt, id));
		}
		else {
			this.hints.addScheduled(runAt);
		}
		return new EnqueuedJob(id, created);
	}

}
