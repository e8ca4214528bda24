package io.pgbroker;

import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * Says on whose behalf pgbroker's other beans act, in place of the
 * {@link TenantResolver}. It applies to the calling thread, and changes neither the
 * application's own context nor its transaction's settings.
 */
public interface JobTenants {

	/**
	 * Return the tenant that this thread's calls are confined to.
	 * @return the tenant's name, or {@code null} if there is none
	 */
	@Nullable String current();

	/**
	 * Do some work as a tenant.
	 * @param <T> the result's type
	 * @param tenant the tenant's name
	 * @param work the work
	 * @return its result
	 */
	<T> T callAs(String tenant, Supplier<T> work);

	/**
	 * Do some work as an operator, who has no tenant and sees those of all, even under
	 * row-level security.
	 * @param <T> the result's type
	 * @param work the work
	 * @return its result
	 */
	<T> T callAsOperator(Supplier<T> work);

}
