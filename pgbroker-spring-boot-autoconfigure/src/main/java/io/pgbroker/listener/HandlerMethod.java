package io.pgbroker.listener;

import java.lang.reflect.InvocationTargetException;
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
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/**
 * A {@code @JobHandler} method that can be called through its bean's proxy.
 */
final class HandlerMethod {

	private final Object bean;

	private final Class<?> beanClass;

	private final Method method;

	private final Method invocable;

	private final int payloadIndex;

	private final @Nullable Type payloadType;

	HandlerMethod(Object bean, Class<?> beanClass, Method method) {
		this.bean = bean;
		this.beanClass = beanClass;
		this.method = method;
		refuseAsynchronous();
		this.invocable = findInvocable();
		this.payloadIndex = findPayloadIndex();
		this.payloadType = (this.payloadIndex < 0) ? null
				: GenericTypeResolver.resolveType(method.getGenericParameterTypes()[this.payloadIndex], beanClass);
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

	private Method findInvocable() {
		int modifiers = this.method.getModifiers();
		if (Modifier.isPrivate(modifiers) || Modifier.isStatic(modifiers)) {
			throw refusal(
					"is " + (Modifier.isPrivate(modifiers) ? "private" : "static") + ", so no proxy can reach it.",
					"Make it a public or package-private instance method.");
		}
		if (Modifier.isFinal(modifiers) && AopUtils.isCglibProxy(this.bean)) {
			throw refusal("is final, so its bean's proxy cannot pass the call on.", "Remove 'final'.");
		}
		Method invocable = this.method.getDeclaringClass().isInstance(this.bean) ? this.method : findInInterfaces();
		ReflectionUtils.makeAccessible(invocable);
		return invocable;
	}

	/**
	 * By what each one resolves to, since a generic interface's parameter types differ.
	 */
	private Method findInInterfaces() {
		return Arrays.stream(this.bean.getClass().getInterfaces())
			.flatMap((type) -> Arrays.stream(type.getMethods()))
			.filter(this::isImplementationOf)
			.findFirst()
			.orElseThrow(() -> refusal("is in none of the interfaces that its bean's proxy has.",
					"Declare it in an interface, or set spring.aop.proxy-target-class=true."));
	}

	boolean isImplementationOf(Method called) {
		return this.method.equals(AopUtils.getMostSpecificMethod(called, this.beanClass));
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

	Object bean() {
		return this.bean;
	}

	Class<?> beanClass() {
		return this.beanClass;
	}

	Method method() {
		return this.method;
	}

	@Nullable Type payloadType() {
		return this.payloadType;
	}

	@Nullable Object invoke(@Nullable Object payload, JobContext context) throws Throwable {
		@Nullable Object[] arguments = new Object[this.invocable.getParameterCount()];
		Arrays.fill(arguments, context);
		if (this.payloadIndex >= 0) {
			arguments[this.payloadIndex] = payload;
		}
		try {
			return this.invocable.invoke(this.bean, arguments);
		}
		catch (InvocationTargetException ex) {
			throw ex.getTargetException();
		}
	}

	InvalidSetupException refusal(String problem, String remedy) {
		return new InvalidSetupException("The @JobHandler method " + this + " " + problem, remedy);
	}

	@Override
	public String toString() {
		return (this.bean instanceof SqlRoutine sql) ? sql.routine().call()
				: this.beanClass.getName() + "." + this.method.getName();
	}

}
