package io.pgbroker.internal.claim;

import io.pgbroker.internal.job.Claimable;
import io.pgbroker.internal.job.Lane;

/**
 * Who takes a turn: a tenant, or a limited type for all of its tenants.
 */
sealed interface Party {

	static Party of(Claimable jobs) {
		return (jobs instanceof Lane lane) ? new Tenant(lane.tenant()) : new AllTenantsOf(jobs.type());
	}

	record Tenant(String name) implements Party {
	}

	record AllTenantsOf(String type) implements Party {
	}

}
