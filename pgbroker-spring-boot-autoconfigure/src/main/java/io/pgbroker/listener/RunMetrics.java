package io.pgbroker.listener;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import org.jspecify.annotations.Nullable;

import io.pgbroker.store.Outcome;

/**
 * Times runs, if the application has a registry. Only handlers' names become tags, so
 * their number is bounded.
 */
public final class RunMetrics {

	private final @Nullable MeterRegistry registry;

	private final Map<Key, Timer> timers = new ConcurrentHashMap<>();

	public RunMetrics(@Nullable MeterRegistry registry) {
		this.registry = registry;
	}

	void record(JobEndpoint endpoint, Outcome.Kind outcome, long nanos) {
		MeterRegistry registry = this.registry;
		if (registry != null) {
			this.timers
				.computeIfAbsent(new Key(endpoint.type(), outcome),
						(key) -> Timer.builder("pgbroker.job.run")
							.description("Time that handlers took, by how the run ended")
							.tag("type", endpoint.type())
							.tag("queue", endpoint.queue())
							.tag("outcome", outcome.name().toLowerCase(Locale.ROOT))
							.register(registry))
				.record(nanos, TimeUnit.NANOSECONDS);
		}
	}

	private record Key(String type, Outcome.Kind outcome) {
	}

}
