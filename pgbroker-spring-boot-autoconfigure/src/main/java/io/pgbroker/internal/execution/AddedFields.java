package io.pgbroker.internal.execution;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

import io.pgbroker.internal.cluster.Leases.Lease;

import org.springframework.util.function.SingletonSupplier;

/**
 * Tells a field that a newer release has added from one that was removed, or that nobody
 * reads.
 */
final class AddedFields {

	/**
	 * The jobs of one claim share an answer for each type. An answer from before the
	 * claim could miss the node that has just joined and enqueued them.
	 */
	private final Map<Lease, Map<String, SingletonSupplier<Set<String>>>> readByNewerWorkers = Collections
		.synchronizedMap(new WeakHashMap<>());

	private final StartStore store;

	private final UUID node;

	AddedFields(StartStore store, UUID node) {
		this.store = store;
		this.node = node;
	}

	/**
	 * Whether a newer node reads one of the fields that this one drops from a job.
	 */
	boolean areAmong(Set<String> dropped, ClaimedJob job) {
		String type = job.type();
		Set<String> read = this.readByNewerWorkers.computeIfAbsent(job.lease(), (lease) -> new ConcurrentHashMap<>())
			.computeIfAbsent(type, (key) -> SingletonSupplier.of(() -> this.store.fieldsOfNewerWorkers(this.node, key)))
			.obtain();
		return !Collections.disjoint(read, dropped);
	}

}
