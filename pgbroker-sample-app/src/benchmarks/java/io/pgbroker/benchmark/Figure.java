package io.pgbroker.benchmark;

import java.util.Locale;

/**
 * A number that a workload measures.
 */
enum Figure {

	DRAIN(Workload.DRAIN, "Drain no-op jobs", "%,.0f/s"),

	SNAPSHOT_DRAIN(Workload.SNAPSHOT, "Drain with an old snapshot open", "%,.0f/s"),

	SNAPSHOT_PICKUP(Workload.SNAPSHOT, "Pickup after that drain, p50", "%.2f ms"),

	BULK(Workload.BULK, "Bulk enqueue, 1,000 a call", "%,.0f/s"),

	TRANSACTION(Workload.TRANSACTION, "Business insert plus one enqueue", "%,.0f tx/s"),

	WRITE(Workload.WRITE, "Handler writes a row", "%,.0f/s"),

	PICKUP_P50(Workload.PICKUP, "Pickup in one process, p50", "%.2f ms"),

	PICKUP_P99(Workload.PICKUP, "Pickup in one process, p99", "%.2f ms"),

	REMOTE_PICKUP_P50(Workload.REMOTE_PICKUP, "Pickup across two processes, p50", "%.2f ms"),

	REMOTE_PICKUP_P99(Workload.REMOTE_PICKUP, "Pickup across two processes, p99", "%.2f ms"),

	WAL(Workload.WAL, "WAL per job", "%,.0f B"),

	SCHEDULES(Workload.SCHEDULES, "Fire schedules that are due at once", "%,.0f/s"),

	UNIQUE_KEYS(Workload.UNIQUE_KEYS, "Drain jobs with unique keys", "%,.0f/s"),

	GROUP(Workload.GROUP, "Drain a group, to its callback", "%,.0f/s"),

	FAIL_ONCE(Workload.FAIL_ONCE, "Drain jobs that each fail once", "%,.0f/s"),

	ORDERED_KEYS(Workload.ORDERED_KEYS, "Drain 1,000 ordered keys", "%,.0f/s"),

	CLUSTER_LIMIT(Workload.CLUSTER_LIMIT, "Drain under a limit of 100", "%,.0f/s"),

	TENANTS(Workload.TENANTS, "Drain 1,000 tenants under row-level security", "%,.0f/s"),

	CHAIN(Workload.CHAIN, "One link of a chain", "%.2f ms"),

	OUTBOX(Workload.OUTBOX, "Outbox relay", "%,.0f/s"),

	BARE_PRODUCER(Workload.OUTBOX, "Bare transactional KafkaProducer", "%,.0f/s"),

	PAGE_WITH_FEW(Workload.PAGES, "The page that slows most, 5,000 jobs stored", "%.2f ms"),

	PAGE_WITH_MANY(Workload.PAGES, "That page, 5,000,000 jobs stored", "%.2f ms"),

	BATCH_WRITE(Workload.BATCH_WRITE, "Batch handler writes rows", "%,.0f/s");

	private final Workload workload;

	private final String title;

	private final String pattern;

	Figure(Workload workload, String title, String pattern) {
		this.workload = workload;
		this.title = title;
		this.pattern = pattern;
	}

	Workload workload() {
		return this.workload;
	}

	String title() {
		return this.title;
	}

	String format(double value) {
		return String.format(Locale.ROOT, this.pattern, value);
	}

}
