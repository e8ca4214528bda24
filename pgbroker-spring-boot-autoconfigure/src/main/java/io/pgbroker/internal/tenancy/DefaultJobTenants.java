package io.pgbroker.internal.tenancy;

import java.util.function.Supplier;

import io.pgbroker.JobTenants;
import org.jspecify.annotations.Nullable;

/**
 * The application's view of {@link Tenants}. It is a bean of its own, so that a test can
 * replace it while pgbroker keeps the real one.
 */
public final class DefaultJobTenants implements JobTenants {

	private final Tenants tenants;

	public DefaultJobTenants(Tenants tenants) {
		this.tenants = tenants;
	}

	@Override
	public @Nullable String current() {
		return this.tenants.current();
	}

	@Override
	public <T> T callAs(String tenant, Supplier<T> work) {
		return this.tenants.callAs(tenant, work);
	}

	@Override
	public <T> T callAsOperator(Supplier<T> work) {
		return this.tenants.callAsOperator(work);
	}

}
