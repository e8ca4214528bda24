package io.pgbroker.internal.handler;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

import io.pgbroker.JobHandler;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.payload.PayloadFields;
import io.pgbroker.internal.support.SettingsByName;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes endpoints of the {@link JobHandler} methods, and of the routines that are
 * configured as handlers. A lazy bean is created only if it has such a method.
 */
public final class EndpointScanner {

	private final ConfigurableListableBeanFactory beans;

	private final SettingsByName<HandlerSettings> settings;

	private final HandlerTransactions transactions;

	private final JobEncoder encoder;

	private final HandlerFinder finder;

	private final Supplier<List<JobEndpoint>> endpoints = SingletonSupplier.of(this::scan);

	public EndpointScanner(ConfigurableListableBeanFactory beans, Map<String, HandlerSettings> settings,
			HandlerTransactions transactions, JobEncoder encoder) {
		this.encoder = encoder;
		this.finder = new HandlerFinder(beans);
		this.beans = beans;
		this.settings = new SettingsByName<>("pgbroker.handlers", settings);
		this.transactions = transactions;
	}

	/**
	 * Return the endpoints. Ask only once all singletons exist.
	 */
	public List<JobEndpoint> endpoints() {
		return this.endpoints.get();
	}

	/**
	 * Return each handler method with its job type.
	 */
	public List<Map.Entry<Method, String>> typesByMethod() {
		return endpoints().stream().map((endpoint) -> Map.entry(endpoint.method().method(), endpoint.type())).toList();
	}

	/**
	 * Return the fields that the handlers read, by job type and by alias.
	 */
	public Map<String, PayloadFields> payloadFields() {
		Map<String, PayloadFields> byType = new LinkedHashMap<>();
		for (JobEndpoint endpoint : endpoints()) {
			PayloadFields fields = this.encoder.payloads().fieldsOf(endpoint.payloadType());
			endpoint.types().forEach((type) -> byType.put(type, fields));
		}
		return byType;
	}

	private List<JobEndpoint> scan() {
		Map<DeclaredHandler, HandlerBean> handlers = new LinkedHashMap<>();
		this.finder.forEach(JobHandler.class,
				(name, handler) -> handlers.put(handler, HandlerBean.named(name, this.beans)));
		this.settings.entries().forEach((type, settings) -> {
			if (StringUtils.hasText(settings.routine())) {
				SqlRoutine routine = SqlRoutine.find(type, settings.routine(), this.transactions.database());
				JobHandler handler = AnnotationUtils.synthesizeAnnotation(Map.of("value", type), JobHandler.class,
						null);
				handlers.put(new DeclaredHandler(routine.method(), handler, this::resolve), HandlerBean.of(routine));
			}
		});
		List<JobEndpoint> endpoints = new ArrayList<>();
		handlers.forEach((handler, bean) -> endpoints
			.add(handler.checked(() -> new EndpointReader(handler, bean).read(this.settings, this.transactions))));
		handlers.keySet().forEach((handler) -> handler.declareTo(this.encoder));
		DeclaredHandler.refuseDuplicates(handlers.keySet());
		this.settings.checkAgainst(endpoints.stream().map(JobEndpoint::type).toList());
		return endpoints;
	}

	/**
	 * Fill in the placeholders and expressions of an annotation's attribute.
	 * @throws IllegalArgumentException if one has no value
	 */
	public String resolve(String text) {
		return this.finder.resolve(text);
	}

}
