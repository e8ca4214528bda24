package io.pgbroker.internal.enqueue;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.pgbroker.JobContext;
import io.pgbroker.JobInterceptor;

import org.springframework.util.function.SingletonSupplier;

/**
 * Carries a trace from where work is stored to where it is done, in headers.
 */
public final class Traces implements JobInterceptor {

	private final Supplier<ObservationRegistry> registry;

	public Traces(Supplier<ObservationRegistry> registry) {
		this.registry = SingletonSupplier.of(registry)::obtain;
	}

	/**
	 * Store something in an observation.
	 * @param target the type or topic
	 * @param work takes the headers to store with it
	 */
	public <T> T sending(String name, String target, Function<Map<String, String>, T> work) {
		if (this.registry.get().isNoop()) {
			return work.apply(Map.of());
		}
		Map<String, String> headers = new LinkedHashMap<>();
		SenderContext<Map<String, String>> context = new SenderContext<>(
				(carrier, header, value) -> headers.put(header, value));
		context.setCarrier(headers);
		return Observation.createNotStarted(name, () -> context, this.registry.get())
			.contextualName(target + " send")
			.observe(() -> work.apply(headers));
	}

	@Override
	public void intercept(JobContext job, Invocation handler) throws Throwable {
		if (this.registry.get().isNoop()) {
			handler.proceed();
			return;
		}
		ReceiverContext<Map<String, String>> context = new ReceiverContext<>(Map::get);
		context.setCarrier(job.headers());
		Observation.createNotStarted("pgbroker.job.process", () -> context, this.registry.get())
			.contextualName(job.type() + " process")
			.lowCardinalityKeyValue("type", job.type())
			.highCardinalityKeyValue("job.id", String.valueOf(job.id()))
			.highCardinalityKeyValue("job.attempt", String.valueOf(job.attempt()))
			.observeChecked(handler::proceed);
	}

}
