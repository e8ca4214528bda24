package io.pgbroker.internal.handler;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.List;

import io.pgbroker.internal.handler.HandlerCall.Work;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationEventPublisherAware;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.DelegatingTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.CollectionUtils;

/**
 * The transaction that a handler declares, run by Spring's own advice. It differs in two
 * ways: every exception rolls it back, and it begins where the method would demand or
 * nest in one.
 */
public final class HandlerTransaction {

	private final Method method;

	private final boolean suspendsOthers;

	private final TransactionInterceptor advice;

	private final PlatformTransactionManager manager;

	HandlerTransaction(PlatformTransactionManager manager, TransactionAttribute declared, Method method, String name,
			ApplicationEventPublisher events) {
		this.method = method;
		this.manager = manager;
		this.suspendsOthers = declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW;
		TransactionAttribute attribute = new DelegatingTransactionAttribute(declared) {

			@Override
			public int getPropagationBehavior() {
				return suspendsOthers() ? PROPAGATION_REQUIRES_NEW : PROPAGATION_REQUIRED;
			}

			@Override
			public boolean rollbackOn(Throwable ex) {
				return true;
			}

			@Override
			public String getName() {
				return name;
			}

		};
		this.advice = new TransactionInterceptor((TransactionManager) manager, (called, type) -> attribute);
		// Not in every release of Spring 7.
		if ((Object) this.advice instanceof ApplicationEventPublisherAware aware) {
			aware.setApplicationEventPublisher(events);
		}
	}

	boolean suspendsOthers() {
		return this.suspendsOthers;
	}

	/**
	 * Whether nothing but {@code Connection.commit()} follows this listener's
	 * {@code beforeCommit}. JPA flushes after it, and a subclass may do anything.
	 */
	public boolean commitsRightAfter(TransactionExecutionListener listener) {
		Class<?> type = this.manager.getClass();
		return (type == JdbcTransactionManager.class || type == DataSourceTransactionManager.class)
				&& ((ConfigurableTransactionManager) this.manager)
					.getTransactionExecutionListeners() instanceof List<TransactionExecutionListener> listeners
				&& listener.equals(CollectionUtils.lastElement(listeners));
	}

	public @Nullable Object execute(Work work) throws Throwable {
		return this.advice.invoke(new Invocation(this.method, work));
	}

	private record Invocation(Method getMethod, Work work) implements MethodInvocation {

		@Override
		public @Nullable Object proceed() throws Throwable {
			return this.work.run();
		}

		@Override
		public Object[] getArguments() {
			return new Object[0];
		}

		@Override
		public @Nullable Object getThis() {
			return null;
		}

		@Override
		public AccessibleObject getStaticPart() {
			return this.getMethod;
		}

	}

}
