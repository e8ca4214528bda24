package io.pgbroker.internal.handler;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

import io.pgbroker.JobHandler;
import io.pgbroker.internal.enqueue.JobEncoder;
import io.pgbroker.internal.support.SettingsByName;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanExpressionException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;
import org.springframework.util.function.SingletonSupplier;

/**
 * Finds the {@link JobHandler} methods, and the routines that are configured as handlers.
 * It looks at the types of beans, so a lazy bean is created only if it has one.
 */
public final class EndpointScanner {

	private final ConfigurableListableBeanFactory beans;

	private final SettingsByName<HandlerSettings> settings;

	private final HandlerTransactions transactions;

	private final JobEncoder encoder;

	private final StringValueResolver expressions;

	private final Supplier<List<JobEndpoint>> endpoints = SingletonSupplier.of(this::scan);

	public EndpointScanner(ConfigurableListableBeanFactory beans, Map<String, HandlerSettings> settings,
			HandlerTransactions transactions, JobEncoder encoder) {
		this.encoder = encoder;
		this.expressions = new EmbeddedValueResolver(beans);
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

	private List<JobEndpoint> scan() {
		List<JobEndpoint> endpoints = new ArrayList<>();
		for (String name : this.beans.getBeanNamesForType(Object.class)) {
			Class<?> beanClass = ScopedProxyUtils.isScopedTarget(name) ? null : targetClass(name);
			if (beanClass != null && !beanClass.getName().startsWith("org.springframework.")) {
				handlerMethods(beanClass).forEach((method, handler) -> endpoints
					.add(endpoint(new HandlerMethod(beanClass, method), HandlerBean.named(name, this.beans), handler)));
			}
		}
		this.settings.entries().forEach((type, settings) -> {
			if (StringUtils.hasText(settings.routine())) {
				SqlRoutine routine = SqlRoutine.find(type, settings.routine(), this.transactions.database());
				endpoints.add(endpoint(routine.method(), HandlerBean.of(routine),
						AnnotationUtils.synthesizeAnnotation(Map.of("value", type), JobHandler.class, null)));
			}
		});
		refuseDuplicates(endpoints);
		this.settings.checkAgainst(endpoints.stream().map(JobEndpoint::type).toList());
		return endpoints;
	}

	private @Nullable Class<?> targetClass(String name) {
		Class<?> type = AutoProxyUtils.determineTargetClass(this.beans, name);
		if (type != null && ScopedObject.class.isAssignableFrom(type)) {
			type = AutoProxyUtils.determineTargetClass(this.beans, ScopedProxyUtils.getTargetBeanName(name));
		}
		return (type != null) ? ClassUtils.getUserClass(type) : null;
	}

	private static Map<Method, JobHandler> handlerMethods(Class<?> beanClass) {
		MethodIntrospector.MetadataLookup<JobHandler> lookup = (method) -> AnnotatedElementUtils
			.findMergedAnnotation(method, JobHandler.class);
		try {
			return MethodIntrospector.selectMethods(beanClass, lookup);
		}
		catch (IllegalStateException | LinkageError ex) {
			// A library's bean may mention an optional class that is absent.
			HandlerClassFiles.refuseHandlersOf(beanClass, ex);
			return Map.of();
		}
	}

	private JobEndpoint endpoint(HandlerMethod method, HandlerBean bean, JobHandler handler) {
		JobEndpoint endpoint = new EndpointReader(method, bean, handler, this::resolve).read(this.settings,
				this.transactions, this.encoder.payloads());
		if (endpoint.payloadType() != null) {
			endpoint.types().forEach((type) -> this.encoder.handledAs(type, endpoint.payloadType()));
		}
		return endpoint;
	}

	/**
	 * Fill in the placeholders and expressions of an annotation's attribute.
	 * @throws IllegalArgumentException if one has no value
	 */
	public String resolve(String text) {
		try {
			return Objects.requireNonNullElse(this.expressions.resolveStringValue(text), "");
		}
		catch (BeanExpressionException ex) {
			throw new IllegalArgumentException(
					"'" + text + "' cannot be evaluated: " + ex.getMostSpecificCause().getMessage(), ex);
		}
	}

	private static void refuseDuplicates(List<JobEndpoint> endpoints) {
		Map<String, HandlerMethod> handlers = new HashMap<>();
		for (JobEndpoint endpoint : endpoints) {
			for (String type : endpoint.types()) {
				HandlerMethod other = handlers.put(type, endpoint.method());
				if (other != null) {
					throw endpoint.method()
						.refusal("handles job type '" + type + "', and so does " + other + ".",
								"Keep one handler for each type.");
				}
			}
		}
	}

}
