package io.pgbroker.internal.handler;

import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Where a handler's instances come from.
 *
 * @param sample an instance whose proxies can be inspected at start-up, which a custom
 * scope cannot give
 * @param singleton whether that instance runs every job
 */
record HandlerBean(Supplier<Object> instances, @Nullable Object sample, boolean singleton) {

	static HandlerBean of(Object instance) {
		return new HandlerBean(() -> instance, instance, true);
	}

	/**
	 * A scoped proxy is looked through, since the advice is on each of its targets.
	 */
	static HandlerBean named(String name, ConfigurableListableBeanFactory beans) {
		String target = ScopedProxyUtils.getTargetBeanName(name);
		String source = beans.containsBean(target) ? target : name;
		if (beans.isSingleton(source)) {
			return of(beans.getBean(source));
		}
		return new HandlerBean(() -> beans.getBean(source), beans.isPrototype(source) ? beans.getBean(source) : null,
				false);
	}

}
