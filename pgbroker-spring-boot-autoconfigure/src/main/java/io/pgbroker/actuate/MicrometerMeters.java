package io.pgbroker.actuate;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.pgbroker.cluster.Meters;
import io.pgbroker.store.Outcome;

/**
 * Counts what this node does. Producers can name any number of types, so only the first
 * few hundred become tags.
 */
public final class MicrometerMeters implements Meters {

	private static final int MAX_ENQUEUED_TYPES = 300;

	private final MeterRegistry registry;

	private final Map<String, Counter> enqueued = new ConcurrentHashMap<>();

	private final Map<String, Timer> waits = new ConcurrentHashMap<>();

	private final Map<Run, Timer> runs = new ConcurrentHashMap<>();

	private final Counter rescued;

	private final Counter fired;

	public MicrometerMeters(MeterRegistry registry, boolean outbox) {
		this.registry = registry;
		this.rescued = counter("pgbroker.job.rescued", "Jobs that were sent back since nobody was working on them");
		this.fired = counter("pgbroker.cron.fired", "Jobs that schedules enqueued");
		if (outbox) {
			published(0);
			Stream.of(true, false).forEach(this::recoveries);
		}
	}

	@Override
	public void enqueued(String type) {
		String tag = (this.enqueued.size() < MAX_ENQUEUED_TYPES || this.enqueued.containsKey(type)) ? type
				: Gauges.OTHER;
		this.enqueued
			.computeIfAbsent(tag,
					(key) -> counter("pgbroker.job.enqueued",
							"Jobs that JobTemplate made, whether or not they then committed", "type", key))
			.increment();
	}

	@Override
	public void waited(String type, long nanos) {
		this.waits
			.computeIfAbsent(type,
					(key) -> Timer.builder("pgbroker.job.wait")
						.description("Time from when a job was due until it was claimed")
						.tag("type", key)
						.register(this.registry))
			.record(nanos, TimeUnit.NANOSECONDS);
	}

	@Override
	public void ran(String type, String queue, Outcome.Kind outcome, long nanos) {
		this.runs
			.computeIfAbsent(new Run(type, outcome),
					(key) -> Timer.builder("pgbroker.job.run")
						.description("Time that handlers took, by how the run ended")
						.tags("type", type, "queue", queue, "outcome", outcome.name().toLowerCase(Locale.ROOT))
						.register(this.registry))
			.record(nanos, TimeUnit.NANOSECONDS);
	}

	@Override
	public void rescued(int jobs) {
		this.rescued.increment(jobs);
	}

	@Override
	public void fired(int firings) {
		this.fired.increment(firings);
	}

	@Override
	public void published(int messages) {
		counter("pgbroker.outbox.published", "Messages that Kafka has acknowledged").increment(messages);
	}

	@Override
	public void recovered(boolean committed) {
		recoveries(committed).increment();
	}

	private Counter recoveries(boolean committed) {
		return counter("pgbroker.outbox.recoveries", "Batches that were in doubt, by what Kafka had done", "outcome",
				committed ? "committed" : "aborted");
	}

	private Counter counter(String name, String description, String... tags) {
		return Counter.builder(name).description(description).tags(tags).register(this.registry);
	}

	private record Run(String type, Outcome.Kind outcome) {
	}

}
