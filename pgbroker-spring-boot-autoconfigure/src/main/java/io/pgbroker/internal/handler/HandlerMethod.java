package io.pgbroker.internal.handler;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobContext;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.support.AopUtils;
import org.springframework.context.event.EventListener;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * A {@code @JobHandler} method whose signature and annotations allow it to run jobs.
 */
final class HandlerMethod {

	private final String name;

	private final Class<?> beanClass;

	private final Method method;

	private final int payloadIndex;

	HandlerMethod(Class<?> beanClass, Method method) {
		this(beanClass.getName() + "." + method.getName(), beanClass, method);
	}

	/**
	 * Check a method.
	 * @param name what errors call it
	 */
	HandlerMethod(String name, Class<?> beanClass, Method method) {
		this.name = name;
		this.beanClass = beanClass;
		this.method = method;
		refuseUnreachable();
		refuseAsynchronous();
		refuseOtherCallers();
		this.payloadIndex = findPayloadIndex();
	}

	private void refuseUnreachable() {
		int modifiers = this.method.getModifiers();
		if (Modifier.isPrivate(modifiers) || Modifier.isStatic(modifiers)) {
			throw refusal(
					"is " + (Modifier.isPrivate(modifiers) ? "private" : "static") + ", so no proxy can reach it.",
					"Make it a public or package-private instance method.");
		}
	}

	private void refuseAsynchronous() {
		Class<?> result = this.method.getReturnType();
		if (AnnotatedElementUtils.hasAnnotation(this.method, Async.class)
				|| AnnotatedElementUtils.hasAnnotation(this.beanClass, Async.class)) {
			throw refusal("is @Async, so its job would complete before it ran.", "Remove @Async.");
		}
		if (Future.class.isAssignableFrom(result) || CompletionStage.class.isAssignableFrom(result)
				|| ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null) {
			throw refusal("returns a " + result.getSimpleName() + ", so its job would complete before its work.",
					"Wait for the result inside the method.");
		}
	}

	private void refuseOtherCallers() {
		MergedAnnotations annotations = MergedAnnotations.from(this.method,
				MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
		if (annotations.isPresent(Scheduled.class)) {
			throw refusal("is also @Scheduled, so Spring would call it on every node, and not as a job.",
					"Replace @Scheduled with @ScheduledJob.");
		}
		if (annotations.isPresent(EventListener.class)) {
			throw refusal(
					"is also an @" + annotations.get(EventListener.class).getRoot().getType().getSimpleName()
							+ ", so Spring would call it directly, and not as a job.",
					"Move that annotation to a method that enqueues the job.");
		}
	}

	private int findPayloadIndex() {
		Class<?>[] parameters = this.method.getParameterTypes();
		int index = -1;
		for (int i = 0; i < parameters.length; i++) {
			if (parameters[i] != JobContext.class) {
				if (index >= 0) {
					throw refusal("has more than one payload parameter.", "Take the payload, a JobContext, or both.");
				}
				index = i;
			}
		}
		return index;
	}

	boolean isImplementationOf(Method called) {
		return this.method.equals(called) || this.method.equals(AopUtils.getMostSpecificMethod(called, this.beanClass));
	}

	Class<?> beanClass() {
		return this.beanClass;
	}

	Method method() {
		return this.method;
	}

	@Nullable Type payloadType() {
		return (this.payloadIndex < 0) ? null : GenericTypeResolver
			.resolveType(this.method.getGenericParameterTypes()[this.payloadIndex], this.beanClass);
	}

	Type resultType() {
		return GenericTypeResolver.resolveType(this.method.getGenericReturnType(), this.beanClass);
	}

	boolean takesContext() {
		return this.method.getParameterCount() > ((this.payloadIndex < 0) ? 0 : 1);
	}

	@Nullable Object[] arguments(@Nullable Object payload, JobContext context) {
		@Nullable Object[] arguments = new Object[this.method.getParameterCount()];
		Arrays.fill(arguments, context);
		if (this.payloadIndex >= 0) {
			arguments[this.payloadIndex] = payload;
		}
		return arguments;
	}

	InvalidSetupException refusal(String problem, String remedy) {
		return new InvalidSetupException("The @JobHandler method " + this + " " + problem, remedy);
	}

	@Override
	public String toString() {
		return this.name;
	}

}
