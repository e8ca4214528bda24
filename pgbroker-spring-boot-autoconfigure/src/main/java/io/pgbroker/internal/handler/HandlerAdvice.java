package io.pgbroker.internal.handler;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import io.pgbroker.internal.handler.HandlerCall.Work;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.BeanUtils;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * Brings a {@link HandlerCall} to its place in a bean's proxy. For every call but the one
 * that a worker makes, the proxy behaves as it did.
 */
final class HandlerAdvice implements MethodInterceptor {

	private static final ThreadLocal<@Nullable Awaited> AWAITED = new ThreadLocal<>();

	/**
	 * The calls that are on their way to a completing transaction, by one of their
	 * arguments. It is new for each run, and so tells that call on any thread.
	 */
	private static final Map<Argument, HandlerMethod> UNDER_WAY = new ConcurrentHashMap<>();

	/**
	 * The transaction advice whose place this has, or {@code null} if this comes last.
	 */
	private final @Nullable TransactionInterceptor replaced;

	private HandlerAdvice(@Nullable TransactionInterceptor replaced) {
		this.replaced = replaced;
	}

	/**
	 * Return the transaction advice that the bean's proxies apply to a method.
	 */
	static Optional<TransactionInterceptor> transactionAdvice(Object bean, HandlerMethod method) {
		return proxies(bean).flatMap((proxy) -> Arrays.stream(proxy.getAdvisors()))
			.map((advisor) -> transactionAdvice(advisor, method))
			.filter(Objects::nonNull)
			.findFirst();
	}

	private static @Nullable TransactionInterceptor transactionAdvice(Advisor advisor, HandlerMethod method) {
		if (!(advisor instanceof PointcutAdvisor pointed)) {
			return null;
		}
		Advice advice = (advisor.getAdvice() instanceof HandlerAdvice ours) ? ours.replaced : advisor.getAdvice();
		return (advice instanceof TransactionInterceptor transactions
				&& pointed.getPointcut().getMethodMatcher().matches(method.method(), method.beanClass())) ? transactions
						: null;
	}

	/**
	 * Return the bean's proxies, outermost first.
	 */
	static Stream<Advised> proxies(Object bean) {
		return Stream.iterate(bean, Advised.class::isInstance, AopProxyUtils::getSingletonTarget)
			.map(Advised.class::cast);
	}

	/**
	 * Take the place of the method's transaction advice, unless that is done.
	 * @return whether there is such advice, in a proxy that can be changed
	 */
	static boolean replaceTransactionAdvice(Object bean, HandlerMethod method) {
		return proxies(bean).filter((proxy) -> !proxy.isFrozen()).anyMatch((proxy) -> replaceIn(proxy, method));
	}

	private static boolean replaceIn(Advised proxy, HandlerMethod method) {
		synchronized (proxy) {
			for (Advisor advisor : proxy.getAdvisors()) {
				TransactionInterceptor transactions = transactionAdvice(advisor, method);
				if (transactions != null) {
					if (!(advisor.getAdvice() instanceof HandlerAdvice)) {
						// Added first, so that no call on another thread finds neither.
						proxy.addAdvisor(proxy.indexOf(advisor), new DefaultPointcutAdvisor(
								((PointcutAdvisor) advisor).getPointcut(), new HandlerAdvice(transactions)));
						proxy.removeAdvisor(advisor);
					}
					return true;
				}
			}
			return false;
		}
	}

	/**
	 * Go after all other advice, unless that is done.
	 * @return whether the bean has a proxy that can be changed
	 */
	static boolean addLast(Object bean) {
		Advised proxy = proxies(bean).reduce((outer, inner) -> inner).orElse(null);
		if (proxy == null || proxy.isFrozen()) {
			return false;
		}
		synchronized (proxy) {
			if (Arrays.stream(proxy.getAdvisors())
				.noneMatch((advisor) -> advisor.getAdvice() instanceof HandlerAdvice ours && ours.replaced == null)) {
				proxy.addAdvice(new HandlerAdvice(null));
			}
			return true;
		}
	}

	/**
	 * Call a proxy, whose advice is then to hand over to the given call.
	 */
	static @Nullable Object calling(HandlerMethod method, @Nullable Object[] arguments, Place place, HandlerCall call,
			Work proxy) throws Throwable {
		Argument first = (place == Place.TRANSACTION_ADVICE) ? Argument.telling(arguments) : null;
		if (first == null) {
			return awaiting(new Awaited(method, place, call), proxy);
		}
		UNDER_WAY.put(first, method);
		try {
			return awaiting(new Awaited(method, place, (work) -> {
				UNDER_WAY.remove(first);
				return call.around(work);
			}), proxy);
		}
		finally {
			UNDER_WAY.remove(first);
		}
	}

	@Override
	public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
		Awaited awaited = AWAITED.get();
		if (awaited != null && awaited.place() == ((this.replaced != null) ? Place.TRANSACTION_ADVICE : Place.LAST)
				&& awaited.method().isImplementationOf(invocation.getMethod())) {
			// If the method calls itself through the proxy, that is an ordinary call.
			return awaiting(null, () -> awaited.call().around(invocation::proceed));
		}
		if (this.replaced == null) {
			return invocation.proceed();
		}
		refuseOnAnotherThread(invocation);
		return this.replaced.invoke(invocation);
	}

	private static void refuseOnAnotherThread(MethodInvocation invocation) {
		Argument first = UNDER_WAY.isEmpty() ? null : Argument.telling(invocation.getArguments());
		HandlerMethod handler = (first != null) ? UNDER_WAY.get(first) : null;
		if (handler != null && handler.isImplementationOf(invocation.getMethod())) {
			throw handler.refusal(
					"was moved to another thread by its bean's advice, where its writes could not commit with its job.",
					"Remove that advice, or set @JobHandler(atomic = false) and make the writes safe to repeat.");
		}
	}

	private static @Nullable Object awaiting(@Nullable Awaited awaited, Work work) throws Throwable {
		Awaited outer = AWAITED.get();
		AWAITED.set(awaited);
		try {
			return work.run();
		}
		finally {
			AWAITED.set(outer);
		}
	}

	/**
	 * Where a {@link HandlerCall} takes over.
	 */
	enum Place {

		TRANSACTION_ADVICE, LAST, AROUND_THE_BEAN

	}

	/**
	 * An argument, by its identity.
	 */
	private record Argument(Object value) {

		/**
		 * Return one that no other call can have, which a constant or a small number is
		 * not.
		 */
		static @Nullable Argument telling(@Nullable Object[] arguments) {
			for (Object argument : arguments) {
				if (argument != null && !BeanUtils.isSimpleValueType(argument.getClass())) {
					return new Argument(argument);
				}
			}
			return null;
		}

		@Override
		@SuppressWarnings("ReferenceEquality")
		public boolean equals(@Nullable Object other) {
			return other instanceof Argument argument && argument.value == this.value;
		}

		@Override
		public int hashCode() {
			return System.identityHashCode(this.value);
		}

	}

	private record Awaited(HandlerMethod method, Place place, HandlerCall call) {
	}

}
