package io.pgbroker.internal.enqueue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

import io.pgbroker.EnqueuedJob;
import io.pgbroker.internal.jdbc.Columns;
import io.pgbroker.internal.jdbc.Sql;

/**
 * Takes the unique and idempotency keys of new jobs, for the rest of a transaction.
 */
final class JobKeyStore {

	private final Sql transaction;

	JobKeyStore(Sql transaction) {
		this.transaction = transaction;
	}

	/**
	 * All of them first and in one order, or two calls could deadlock.
	 */
	void lock(List<NewJob> keyed) {
		if (keyed.size() > 1) {
			List<Key> keys = keyed.stream().map(Key::of).toList();
			this.transaction.execute("SELECT pgbroker.lock_keys(?::text[], ?::text[], ?::boolean[], ?::text[])",
					Columns.texts(keys, Key::type), Columns.texts(keys, Key::tenant),
					Columns.texts(keys, Key::idempotent), Columns.texts(keys, Key::name));
		}
	}

	/**
	 * Answer each job whose idempotency key is in use, and have the others stored. So the
	 * parents and group of a repeat, which may be gone by now, are never looked at.
	 * @param store is given no job that has an idempotency key
	 */
	List<EnqueuedJob> withoutRepeats(List<NewJob> jobs, Function<List<NewJob>, List<EnqueuedJob>> store) {
		Map<Key, Long> ids = take(jobs.stream().filter(NewJob::isIdempotent).map(Key::of).distinct().toList());
		Set<Key> used = new HashSet<>(ids.keySet());
		List<NewJob> fresh = new ArrayList<>();
		for (NewJob job : jobs) {
			if (!job.isIdempotent() || used.add(Key.of(job))) {
				fresh.add(job.isIdempotent() ? job.withoutUniqueness() : job);
			}
		}
		Iterator<EnqueuedJob> stored = store.apply(fresh).iterator();
		List<EnqueuedJob> answers = new ArrayList<>(jobs.size());
		List<NewJob> firsts = new ArrayList<>();
		for (NewJob job : jobs) {
			Long earlier = job.isIdempotent() ? ids.get(Key.of(job)) : null;
			EnqueuedJob answer = (earlier != null) ? new EnqueuedJob(earlier, false) : stored.next();
			if (job.isIdempotent() && earlier == null) {
				ids.put(Key.of(job), answer.id());
				firsts.add(job);
			}
			answers.add(answer);
		}
		keep(firsts, ids);
		return answers;
	}

	/**
	 * Return the jobs of those keys that are in use.
	 */
	private Map<Key, Long> take(List<Key> keys) {
		Map<Key, Long> ids = new HashMap<>();
		this.transaction.query("""
				SELECT pgbroker.take_idempotency_key(type, tenant, name)
				FROM unnest(?::text[], ?::text[], ?::text[]) AS given (type, tenant, name)""", (row, index) -> {
			Long id = row.getObject(1, Long.class);
			if (id != null) {
				ids.put(keys.get(index), id);
			}
			return index;
		}, Columns.texts(keys, Key::type), Columns.texts(keys, Key::tenant), Columns.texts(keys, Key::name));
		return ids;
	}

	private void keep(List<NewJob> jobs, Map<Key, Long> ids) {
		if (!jobs.isEmpty()) {
			List<Key> keys = jobs.stream().map(Key::of).toList();
			this.transaction.execute("""
					SELECT pgbroker.keep_idempotency_key(type, tenant, name, id, period)
					FROM unnest(?::text[], ?::text[], ?::text[], ?::bigint[], ?::interval[])
					    AS given (type, tenant, name, id, period)""", Columns.texts(keys, Key::type),
					Columns.texts(keys, Key::tenant), Columns.texts(keys, Key::name), Columns.texts(keys, ids::get),
					Columns.texts(jobs, (job) -> Objects.requireNonNull(job.uniqueness()).period()));
		}
	}

	private record Key(String type, String tenant, boolean idempotent, String name) {

		static Key of(NewJob job) {
			return new Key(job.type(), job.tenant(), job.isIdempotent(),
					Objects.requireNonNull(job.uniqueness()).key());
		}

	}

}
