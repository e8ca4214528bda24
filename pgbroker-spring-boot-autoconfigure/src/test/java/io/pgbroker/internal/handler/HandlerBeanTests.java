package io.pgbroker.internal.handler;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

import io.pgbroker.InvalidSetupException;
import io.pgbroker.JobHandler;
import io.pgbroker.JobInterceptor;
import io.pgbroker.JobListenerContainerRegistry;
import io.pgbroker.JobSchedules;
import io.pgbroker.JobState;
import io.pgbroker.ScheduledJob;
import io.pgbroker.fixture.TestCluster;
import io.pgbroker.fixture.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.CustomScopeConfigurer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.core.OverridingClassLoader;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * A handler's bean and annotations mean what they mean elsewhere in Spring.
 */
class HandlerBeanTests {

	private static final List<Object> instances = new CopyOnWriteArrayList<>();

	@RegisterExtension
	final TestCluster cluster = new TestCluster();

	@ParameterizedTest
	@ValueSource(classes = { Prototype.class, ScopedProxy.class, Tenanted.class })
	void eachRunGetsTheInstanceThatTheScopeGivesThen(Class<?> handler) {
		instances.clear();
		TestNode node = this.cluster.node(handler, Scopes.class).start();
		for (int i = 0; i < 3; i++) {
			node.awaitState(node.enqueue("work"), JobState.SUCCEEDED);
		}
		assertThat(instances).hasSize(3).doesNotHaveDuplicates();
	}

	@Test
	void expressionsAreEvaluated() {
		TestNode node = this.cluster.node(Expressions.class).start();
		node.awaitState(node.enqueue("mail.send"), JobState.SUCCEEDED);
		assertThat(node.bean(JobListenerContainerRegistry.class).getContainer("mail")).isPresent();
		assertThat(node.bean(JobSchedules.class).find("nightly").orElseThrow().cron()).isEqualTo("0 0 3 * * *");
	}

	static Stream<Arguments> refused() {
		return Stream.of(Arguments.of(AlsoScheduled.class, "is also @Scheduled"),
				Arguments.of(TwiceScheduled.class, "is also @Scheduled"),
				Arguments.of(AlsoListener.class, "is also an @EventListener"),
				Arguments.of(AlsoTransactionalListener.class, "is also an @TransactionalEventListener"),
				Arguments.of(BadExpression.class, "'#{@absent}' cannot be evaluated"),
				Arguments.of(RoleWithoutTransaction.class, "role 'clerk', but no transaction"),
				Arguments.of(RoleThatOnlySupportsOne.class, "role 'clerk', but no transaction"));
	}

	@ParameterizedTest
	@MethodSource("refused")
	void methodThatWouldNotRunAsItReadsIsRefusedByName(Class<?> handler, String problem) {
		assertThatExceptionOfType(InvalidSetupException.class).isThrownBy(() -> this.cluster.node(handler).start())
			.withMessageContainingAll(handler.getSimpleName() + ".handle", problem);
	}

	@Test
	void beanWhoseMethodsCannotBeListedIsRefusedOnlyIfItHasAHandler() throws Exception {
		this.cluster.node().withBean(withoutAbsentClass(Unlistable.class)).start();
		Object handler = withoutAbsentClass(UnlistableHandler.class);
		assertThatExceptionOfType(InvalidSetupException.class)
			.isThrownBy(() -> this.cluster.node().withBean(handler).start())
			.withMessageContainingAll("UnlistableHandler.handle", "Absent");
	}

	private Object withoutAbsentClass(Class<?> type) throws Exception {
		ClassLoader loader = new OverridingClassLoader(getClass().getClassLoader()) {
			@Override
			protected boolean isEligibleForOverriding(String name) {
				return name.equals(type.getName()) || name.equals(Absent.class.getName());
			}

			@Override
			protected Class<?> loadClassForOverriding(String name) throws ClassNotFoundException {
				if (name.equals(Absent.class.getName())) {
					throw new ClassNotFoundException(name);
				}
				return super.loadClassForOverriding(name);
			}
		};
		return loader.loadClass(type.getName()).getConstructor().newInstance();
	}

	@Scope("prototype")
	static class Prototype {

		@JobHandler("work")
		void handle() {
			instances.add(this);
		}

	}

	@Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
	static class ScopedProxy extends Prototype {

	}

	@Scope(scopeName = "run", proxyMode = ScopedProxyMode.TARGET_CLASS)
	@Transactional
	static class Tenanted {

		@JobHandler("work")
		public void handle() {
			instances.add(this);
		}

	}

	/**
	 * A scope that is open only while an interceptor says so.
	 */
	static class Scopes {

		private static final ThreadLocal<SimpleThreadScope> open = new ThreadLocal<>();

		@Bean
		static CustomScopeConfigurer scopes() {
			CustomScopeConfigurer scopes = new CustomScopeConfigurer();
			scopes.addScope("run", new SimpleThreadScope() {
				@Override
				public Object get(String name, ObjectFactory<?> factory) {
					return open.get().get(name, factory);
				}
			});
			return scopes;
		}

		@Bean
		JobInterceptor openingTheScope() {
			return (job, handler) -> {
				open.set(new SimpleThreadScope());
				handler.proceed();
			};
		}

	}

	static class Expressions {

		@Bean
		static String mailType() {
			return "mail.send";
		}

		@Bean
		static String nightly() {
			return "0 0 3 * * *";
		}

		@JobHandler(value = "#{@mailType}", queue = "#{@mailType.substring(0, 4)}", timeout = "#{${absent:2} * 3}m")
		void send() {
		}

		@ScheduledJob(name = "nightly", cron = "#{@nightly}", zone = "#{'UTC'}")
		void report() {
		}

	}

	static class BadExpression {

		@JobHandler("#{@absent}")
		void handle() {
		}

	}

	static class AlsoScheduled {

		@JobHandler("work")
		@Scheduled(cron = "@daily")
		void handle() {
		}

	}

	static class TwiceScheduled {

		@ScheduledJob(name = "work", cron = "@daily")
		@Scheduled(cron = "@daily")
		@Scheduled(cron = "@hourly")
		void handle() {
		}

	}

	static class AlsoListener {

		@JobHandler("work")
		@EventListener
		void handle(String event) {
		}

	}

	static class AlsoTransactionalListener {

		@JobHandler("work")
		@TransactionalEventListener
		void handle(String event) {
		}

	}

	static class RoleWithoutTransaction {

		@JobHandler(value = "work", role = "clerk")
		void handle(String payload) {
		}

	}

	static class RoleThatOnlySupportsOne {

		@JobHandler(value = "work", role = "clerk")
		@Transactional(propagation = Propagation.SUPPORTS)
		void handle() {
		}

	}

	public static class Absent {

	}

	public static class Unlistable {

		public void use(Absent absent) {
		}

	}

	public static class UnlistableHandler {

		@JobHandler("work")
		public void handle() {
		}

		public void use(Absent absent) {
		}

	}

}
