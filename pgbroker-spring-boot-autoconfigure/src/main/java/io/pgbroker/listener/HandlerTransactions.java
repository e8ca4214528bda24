package io.pgbroker.listener;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

import io.pgbroker.enqueue.CallerTransactions;
import io.pgbroker.enqueue.JobEncoder;
import io.pgbroker.store.CatalogStore;
import io.pgbroker.store.CatalogStore.Role;
import io.pgbroker.store.Database;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.config.TransactionManagementConfigUtils;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/**
 * Works out which transaction completes a handler's jobs. It asks the advice that will
 * run the method, so it agrees with Spring however the transaction is declared.
 */
public final class HandlerTransactions {

	private final BeanFactory beans;

	private final Database database;

	private final CallerTransactions callers;

	private final JobEncoder encoder;

	private final Map<PlatformTransactionManager, Boolean> usable = new ConcurrentHashMap<>();

	private final Supplier<CompletingTransaction> onRequest = SingletonSupplier.of(this::createOnRequest);

	public HandlerTransactions(BeanFactory beans, Database database, CallerTransactions callers, JobEncoder encoder) {
		this.encoder = encoder;
		this.beans = beans;
		this.database = database;
		this.callers = callers;
	}

	Database database() {
		return this.database;
	}

	/**
	 * Return the role, if a handler's transactions can take it.
	 */
	String checkRole(String name) {
		Role role = new CatalogStore(this.database).role(name).filter(Role::canBeTaken).orElse(null);
		Assert.isTrue(role != null,
				() -> "role '" + name + "' does not exist, or the application's user is not a member of it.");
		Assert.isTrue(!role.bypassesRowLevelSecurity() || !this.callers.tenants().settings().rls(),
				() -> "role '" + name + "' is a superuser or has BYPASSRLS, and so would see every tenant.");
		return name;
	}

	/**
	 * The transaction of {@code JobContext.completeInTransaction}.
	 */
	CompletingTransaction onRequest() {
		return this.onRequest.get();
	}

	private CompletingTransaction createOnRequest() {
		ObjectProvider<PlatformTransactionManager> managers = this.beans
			.getBeanProvider(PlatformTransactionManager.class);
		PlatformTransactionManager manager = Stream.concat(Stream.ofNullable(managers.getIfUnique()), managers.stream())
			.filter(this::isOnOurDataSource)
			.findFirst()
			.orElseGet(() -> new JdbcTransactionManager(this.database.dataSource()));
		return new CompletingTransaction(manager, TransactionDefinition.withDefaults(), this.encoder, this.callers);
	}

	/**
	 * Return the transaction that the method declares, if it can write in one.
	 */
	@Nullable CompletingTransaction declaredBy(HandlerMethod handler) {
		TransactionAspectSupport advice = advice(handler).orElse(null);
		TransactionAttribute attribute = (advice != null) ? attribute(advice, handler) : null;
		if (advice == null || attribute == null || attribute.isReadOnly() || !beginsTransaction(attribute)) {
			return null;
		}
		if (!(new ManagerLookup(advice, this.beans).find(attribute,
				handler.beanClass()) instanceof PlatformTransactionManager manager) || !isOnOurDataSource(manager)) {
			throw handler.refusal(
					"is transactional, but not on pgbroker's DataSource, so its writes cannot commit with its job.",
					"Use that DataSource's transaction manager. Or set @JobHandler(atomic = false), "
							+ "and make the writes safe to repeat.");
		}
		CompletingTransaction transaction = new CompletingTransaction(manager, attribute, this.encoder, this.callers);
		if (transaction.isBegunByProxy()) {
			if (!(handler.bean() instanceof Advised proxy) || proxy.isFrozen() || proxyAdvice(handler).isEmpty()) {
				throw handler.refusal("has propagation REQUIRES_NEW, which pgbroker cannot join on this kind of bean.",
						"Use the default propagation: each job gets a new transaction anyway.");
			}
			proxy.addAdvisor(new DefaultPointcutAdvisor(transaction.insideProxy(handler)));
		}
		return transaction;
	}

	boolean isTransactional(HandlerMethod handler) {
		return advice(handler).map((advice) -> attribute(advice, handler))
			.filter(HandlerTransactions::beginsTransaction)
			.isPresent();
	}

	private static boolean beginsTransaction(TransactionAttribute attribute) {
		return switch (attribute.getPropagationBehavior()) {
			case TransactionDefinition.PROPAGATION_SUPPORTS, TransactionDefinition.PROPAGATION_NOT_SUPPORTED,
					TransactionDefinition.PROPAGATION_NEVER ->
				false;
			default -> true;
		};
	}

	/**
	 * The advice is not on the bean's own proxy if that is a scoped one, or if AspectJ
	 * has woven it in.
	 */
	private Optional<TransactionAspectSupport> advice(HandlerMethod handler) {
		return proxyAdvice(handler)
			.or(() -> Stream.of("transactionInterceptor", TransactionManagementConfigUtils.TRANSACTION_ASPECT_BEAN_NAME)
				.filter((name) -> this.beans.containsBean(name)
						&& this.beans.isTypeMatch(name, TransactionAspectSupport.class))
				.map((name) -> this.beans.getBean(name, TransactionAspectSupport.class))
				.findFirst());
	}

	private static Optional<TransactionAspectSupport> proxyAdvice(HandlerMethod handler) {
		if (!(handler.bean() instanceof Advised proxy)) {
			return Optional.empty();
		}
		return Arrays.stream(proxy.getAdvisors())
			.filter((advisor) -> !(advisor instanceof PointcutAdvisor pointed)
					|| pointed.getPointcut().getMethodMatcher().matches(handler.method(), handler.beanClass()))
			.map((advisor) -> advisor.getAdvice())
			.filter(TransactionAspectSupport.class::isInstance)
			.map(TransactionAspectSupport.class::cast)
			.findFirst();
	}

	private static @Nullable TransactionAttribute attribute(TransactionAspectSupport advice, HandlerMethod handler) {
		TransactionAttributeSource source = advice.getTransactionAttributeSource();
		return (source != null) ? source.getTransactionAttribute(handler.method(), handler.beanClass()) : null;
	}

	/**
	 * Tried out rather than inspected, so that it holds for any kind of manager.
	 */
	private boolean isOnOurDataSource(PlatformTransactionManager manager) {
		return this.usable.computeIfAbsent(manager, (key) -> {
			TransactionTemplate probe = new TransactionTemplate(manager);
			probe.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
			return Boolean.TRUE.equals(probe.execute((status) -> {
				status.setRollbackOnly();
				return TransactionSynchronizationManager.isSynchronizationActive()
						&& this.callers.currentConnection() != null;
			}));
		});
	}

	/**
	 * Reaches Spring's own rules for choosing a method's transaction manager.
	 */
	private static final class ManagerLookup extends TransactionAspectSupport {

		ManagerLookup(TransactionAspectSupport advice, BeanFactory beans) {
			setTransactionManager(advice.getTransactionManager());
			setBeanFactory(beans);
		}

		@Nullable TransactionManager find(TransactionAttribute attribute, Class<?> beanClass) {
			return determineTransactionManager(attribute, beanClass);
		}

	}

}
